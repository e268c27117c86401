"""A run keeps its work and its schedule, whenever and however it is stored or stopped."""

import copy
import io
import pickle
import signal
import threading

import numpy as np
import pytest
from support import assert_same_vectors, run_python, small_model

from word2vec_fast import CallbackAny2Vec, FastText, KeyedVectors, Word2Vec
from word2vec_fast.training import crew

WALKS = np.random.default_rng(0).integers(300, size=(10_000, 20))
KINDS = [{}, {"vector_size": 16, "hs": 1}, {"model_type": FastText, "bucket": 99}, {"softmax": 1}]


@pytest.fixture(autouse=True)
def frequent_polls(monkeypatch):
    monkeypatch.setattr(crew, "POLL_SECONDS", 1e-4)


def saved(model):
    model.save(file := io.BytesIO())
    return Word2Vec.load(io.BytesIO(file.getvalue()))


def in_a_signal_handler(action):
    previous = signal.signal(signal.SIGTERM, lambda *_: action())
    signal.raise_signal(signal.SIGTERM)
    signal.signal(signal.SIGTERM, previous)


def in_another_thread(action):
    (thread := threading.Thread(target=action)).start()
    thread.join()


@pytest.mark.parametrize("options", KINDS, ids=str)
@pytest.mark.parametrize(
    ("store", "interject"),
    [
        (saved, in_a_signal_handler),
        (lambda model: pickle.loads(pickle.dumps(model)), in_another_thread),
        (copy.deepcopy, in_a_signal_handler),
    ],
    ids=["save", "pickle", "deepcopy"],
)
def test_a_model_stored_during_training_resumes_to_the_same_bits(options, store, interject):
    model, copies = small_model(sg=1, compute_loss=True, **options), []
    model.build_vocab(WALKS)

    def report(share, *_):
        if share > 0.1 + 0.3 * len(copies):
            interject(lambda: copies.append(store(model)))

    model.train(WALKS, report=report)
    assert any(each._schedule.position.n_pieces_done for each in copies)
    for each in copies:
        each.finish_training(WALKS)
        assert_same_vectors(each, model)
        assert each.loss_history == pytest.approx(model.loss_history)


def test_vectors_read_or_written_during_training_are_current(tmp_path):
    model, seen = small_model(sg=1, epochs=1), []
    model.build_vocab(WALKS)

    def report(share, *_):
        if share == 1:
            model.wv.save_word2vec_format(tmp_path / "text")
            model.wv.save(tmp_path / "native")
            seen.append(copy.deepcopy(model.wv))
            with pytest.raises(RuntimeError, match="only a callback may assign"):
                model.wv.vectors = model.wv.vectors + 1

    model.train(WALKS, report=report)
    assert_same_vectors(seen[-1], model)
    assert_same_vectors(KeyedVectors.load(tmp_path / "native"), model)
    assert (KeyedVectors.load_word2vec_format(tmp_path / "text")["7"] == model.wv[7]).all()


def test_two_threads_pause_for_a_checkpoint_inside_a_round(tmp_path, many_cpus):
    model, places = small_model(sg=1, epochs=1, workers=2, negative=50), set()
    model.build_vocab(WALKS)

    def report(share, *_):
        if (tmp_path / "run").exists():
            places.add(Word2Vec.load(tmp_path / "run")._schedule.position.n_pieces_done)

    n_words, _ = model.train(
        WALKS, checkpoint=tmp_path / "run", checkpoint_seconds=0, report=report
    )
    assert len(places) > 1 and n_words == WALKS.size


def test_an_interrupted_run_goes_on_from_its_last_whole_chunk():
    model = small_model(sg=1, epochs=1, negative=50)
    model.build_vocab(WALKS)
    shares = []
    with pytest.raises(ZeroDivisionError):
        model.train(WALKS, report=lambda share, *_: 1 / (share < 0.3))
    model.finish_training(WALKS, report=lambda share, *_: shares.append(share))
    assert shares[0] >= 0.29 and shares[-1] == 1


def test_start_alpha_becomes_the_models_alpha(sentences):
    class Decay(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.alpha *= 0.9

    model, rates = small_model(sentences), []
    options = {"callbacks": [Decay()], "report": lambda *now: rates.append(now[2])}
    model.train(sentences, epochs=3, start_alpha=0.001, end_alpha=0.0005, **options)
    assert max(rates) <= 0.001 and rates[-1] == pytest.approx(0.0005)
    assert (model.alpha, model.min_alpha) == (pytest.approx(0.001 * 0.9**3), 0.0005)


class Documents:
    """Its length is not its number of sentences."""

    def __init__(self, sentences):
        self.sentences = sentences

    def __len__(self):
        return 2

    def __iter__(self):
        return iter(self.sentences)


def shares_of(model, corpus, **options):
    shares = []
    model.train(corpus, epochs=2, report=lambda share, *_: shares.append(share), **options)
    return shares


@pytest.mark.filterwarnings("error")
def test_the_schedule_follows_what_was_counted(sentences):
    model = small_model(corpus := Documents(sentences))
    corpus.sentences = sentences[:60]
    assert {0.5, 1} <= set(shares_of(model, corpus))
    with pytest.warns(UserWarning, match="10% of the expected size") as caught:
        shares = shares_of(model, corpus, total_examples=600)
    assert len(caught) == 1 and shares[-1] == 1


def test_a_thread_may_outlive_the_main_thread(tmp_path):
    code = """
        import threading, numpy as np
        def job():
            threading.main_thread().join()
            from word2vec_fast import Cooccurrence, FastText, KeyedVectors, Phrases, Word2Vec
            kv = KeyedVectors.from_arrays(map(hex, range(50000)), np.ones((50000, 100), "f"))
            kv.most_similar("0x1")
            kv.save_word2vec_format("x.bin.gz", binary=True)
            KeyedVectors.load_word2vec_format("x.bin.gz").wmdistance(["0x1"], ["0x2"])
            text = [["a", "b", "c"]] * 50
            Word2Vec(text, sample=0, progress=True).save("model")
            FastText(text, sample=0, bucket=9), Phrases(text), Cooccurrence(text).factorize(1)
            print("done")
        import word2vec_fast
        threading.Thread(target=job).start()
    """
    result = run_python(code, cwd=tmp_path)
    assert result.stdout == "done\n", result.stderr


@pytest.mark.parametrize("as_array", [False, True])
def test_a_corpus_that_a_callback_changes_is_read_again(as_array):
    class Swap(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.wv[3].copy())
            for sentence in corpus:
                sentence[:] = [3, 4]

    corpus, seen, model = np.array([[1, 2]] * 99), [], small_model(epochs=2)
    corpus = corpus if as_array else corpus.tolist()
    model.build_vocab([[1, 2, 3, 4]] * 9)
    start = model.wv[3].copy()
    model.train(corpus, callbacks=[Swap()])
    assert (seen[0] == start).all() and (seen[1] != start).all()


def test_added_attributes_and_the_setting_are_saved(sentences):
    model = small_model(sentences)
    model.source, model.wv.language, model.parser = {"files": ["a"]}, "en", object()
    with pytest.warns(UserWarning, match="'parser' is not plain data"):
        loaded = saved(model)
    assert (loaded.source, loaded.wv.language) == ({"files": ["a"]}, "en")
    assert loaded.trained_with == model.trained_with and model.trained_with["workers"] == 1
