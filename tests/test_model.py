"""The life of a model: vocabulary, training, callbacks and storage."""

import copy
import os
import pickle
import threading

import numpy as np
import pytest
from support import (
    assert_same_vectors,
    posix_only,
    run_python,
    small_model,
    topic_accuracy,
    topic_sentences,
)

from word2vec_fast import RULE_DISCARD, RULE_KEEP, CallbackAny2Vec, FastText, StopTraining, Word2Vec
from word2vec_fast.training import measuring, shortcuts, tuning

OBJECTIVES = [{}, {"hs": 1, "negative": 0}, {"hs": 1}, {"softmax": True}]


class AtEpochEnd(CallbackAny2Vec):
    def __init__(self, action):
        self.on_epoch_end = action


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("exact", [False, True])
def test_it_learns_and_repeats_bit_for_bit(sentences, objective, sg, exact):
    options = {"sg": sg, "exact": exact, "epochs": 4, "compute_loss": True, **objective}
    model = small_model(sentences, **options)
    assert topic_accuracy(model.wv) > 0.95
    assert model.loss_history[-1] < 0.9 * model.loss_history[0]
    assert model.get_latest_training_loss() == pytest.approx(sum(model.loss_history))
    assert model.wv.vectors.shape == (60, 12) and model.wv.vectors.flags.c_contiguous
    assert_same_vectors(small_model(sentences, **options | {"compute_loss": False}), model)
    assert not np.allclose(small_model(sentences, seed=2, **options).wv.vectors, model.wv.vectors)


def test_the_learning_rate_falls_linearly_to_its_floor(sentences):
    model, seen = small_model(sg=1, epochs=4), []
    model.build_vocab(sentences)
    model.train(sentences, report=lambda share, _, alpha: seen.append((share, alpha)))
    shares, alphas = np.transpose(seen)
    np.testing.assert_allclose(alphas, 0.025 * (1 - shares * (1 - 1e-4)))
    assert alphas[-1] == pytest.approx(0.025e-4)
    assert Word2Vec().alpha == 0.05


@pytest.mark.parametrize("exact", [True, False])
def test_every_word_starts_as_in_the_c_tool(exact):
    model = small_model(vector_size=200, exact=exact)
    model.build_vocab_from_freq({"common": 10**6, "rare": 50})
    assert np.abs(model.wv.vectors).max(axis=1) == pytest.approx([0.5 / 200] * 2, rel=0.03)
    assert not model.syn1neg.any()


@pytest.mark.parametrize("objective", OBJECTIVES[:3], ids=str)
@pytest.mark.parametrize("options", [{}, {"sg": 1, "vector_size": 16}, {"model_type": FastText}])
def test_a_short_run_on_a_few_rows_equals_one_on_all(sentences, monkeypatch, objective, options):
    bucket = {"bucket": 99} if "model_type" in options else {}
    paged = small_model(sentences, **objective, **options, **bucket)
    paged.wv.vectors_lockf = np.linspace(0, 1, len(paged.wv))
    whole, before = copy.deepcopy(paged), paged.wv.vectors.copy()
    losses = []
    for model in (paged, whole):
        for module in (shortcuts, measuring):
            monkeypatch.setattr(module, "is_short_run", lambda *_, on=model is paged: on)
        model.train(sentences[:2])
        losses.append(model.evaluate_loss(sentences[:2]))
    assert_same_vectors(paged, whole)
    np.testing.assert_array_equal(paged.syn1neg, whole.syn1neg)
    np.testing.assert_array_equal(paged.syn1, whole.syn1)
    assert losses[0] == losses[1] and (paged.wv.vectors != before).any()


def test_a_short_run_that_diverges_leaves_the_model_as_it_was(sentences):
    model = small_model(sentences)
    before = copy.deepcopy(model)
    with pytest.raises(FloatingPointError):
        model.train(sentences[:2], epochs=1, start_alpha=1e9)
    assert_same_vectors(model, before)


def test_changed_counts_and_keys_reach_the_next_run(sentences):
    used = small_model(sentences)
    fresh = copy.deepcopy(used)
    for model in (used, fresh):
        model.wv.expandos["count"][-5:] *= 100
        model.wv.sort_by_descending_frequency()
        model.train(sentences)
    assert_same_vectors(used, fresh)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "workers must be positive"),
        ({"workers": 10**6}, "workers must be from"),
        ({"window": 0}, "window must be from 1"),
        ({"window": 10**7}, "to 1,000,000"),
        ({"negative": 10**6}, "to 10,000"),
        ({"vector_size": 10**6}, "to 100,000"),
        ({"vector_size": "8"}, "whole number"),
        ({"epochs": 0}, "epochs must be at least 1"),
        ({"alpha": float("nan")}, "alpha must be finite"),
        ({"sg": 2}, "sg must be from 0 to 1"),
        ({"negative": 0}, "train nothing"),
        ({"size": 8}, "use vector_size="),
        ({"iter": 8}, "use epochs="),
        ({"mincount": 8}, "try min_count="),
        ({"freeze": True}, "needs pretrained"),
    ],
    ids=str,
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Word2Vec(**options)


def test_options_are_checked_attributes(sentences):
    model = small_model(sentences)
    model.alpha -= 0.01
    assert model.options.alpha == pytest.approx(0.04)
    with pytest.raises(ValueError, match="window"):
        model.window = 0
    with pytest.raises(AttributeError, match="use key_to_index"):
        _ = model.wv.vocab
    with pytest.raises(TypeError, match=r"use model\.wv"):
        model["a1"]


@pytest.mark.parametrize(
    "options",
    [{"window": 500}, {"ns_exponent": -0.5}, {"min_count": 0}, {"seed": None}, {"workers": -1}],
    ids=str,
)
@pytest.mark.parametrize("sg", [0, 1])
def test_unusual_options_that_clients_use(options, sg):
    sentences = topic_sentences(150, length=120)
    assert topic_accuracy(small_model(sentences, sg=sg, **options).wv) > 0.95


@pytest.mark.parametrize(
    "options", [{"sg": 0}, {"sg": 1}, {"vector_size": 16}, {"softmax": 1}], ids=str
)
def test_divergence_names_alpha(options):
    with pytest.raises(FloatingPointError, match="lower alpha"):
        small_model(topic_sentences(n_topics=2, words_per_topic=3), alpha=5, **options)


def test_a_tree_needs_two_words():
    with pytest.raises(ValueError, match="at least two words"):
        small_model([["a", "a"]], hs=1)


def test_a_model_too_large_is_refused_before_allocation():
    model = Word2Vec(vector_size=100_000, min_count=1, hs=1)
    with pytest.raises(MemoryError, match=r"needs 1,200\.2 GB.*vector_size.*min_count"):
        model.build_vocab(np.arange(10**6).reshape(-1, 10))


def test_vocabulary_choices():
    text = [["rare", "b", "a", "a", "c", "c", "c", "b"]]

    def keys(**options):
        return small_model(text, **options).wv.index_to_key

    assert keys() == ["c", "b", "a", "rare"]
    assert keys(sorted_vocab=0) == ["rare", "b", "a", "c"]
    assert keys(max_final_vocab=3) == ["c", "b", "a"]
    assert keys(max_final_vocab=2) == ["c"]
    verdicts = {"c": RULE_DISCARD, "rare": RULE_KEEP}
    assert keys(min_count=2, trim_rule=lambda word, *_: verdicts.get(word)) == ["b", "a", "rare"]


def test_max_vocab_size_bounds_the_table_and_says_so(monkeypatch):
    monkeypatch.setattr("word2vec_fast.corpus.blocks.BLOCK_TOKENS", 50)
    model = small_model(max_vocab_size=20)
    with pytest.warns(UserWarning, match="counts are approximate"):
        model.build_vocab([["common", f"rare{i}"] for i in range(500)], keep_raw_vocab=True)
    assert len(model.raw_vocab) <= 20 and model.raw_vocab["common"] == 500


@pytest.mark.parametrize("objective", OBJECTIVES[:2], ids=str)
def test_growing_the_vocabulary_keeps_what_was_learnt(sentences, objective):
    model = small_model(**objective)
    model.build_vocab(sentences, update=True)
    model.train(sentences, epochs=5)
    old, more = copy.deepcopy(model), topic_sentences(n_topics=8, seed=1)
    model.build_vocab(more, update=True)
    assert model.wv.index_to_key[:60] == old.wv.index_to_key and len(model.wv) == 80
    np.testing.assert_array_equal(model.wv.vectors[:60], old.wv.vectors)
    assert model.wv.get_vecattr("a1", "count") == sum(s.count("a1") for s in sentences + more)
    if model.hs:
        assert np.isclose(model.score(sentences), old.score(sentences)).mean() > 0.85
    model.train(more, epochs=5)
    assert topic_accuracy(model.wv) > 0.95


def test_callbacks_see_and_change_the_true_arrays(sentences):
    snapshots = []

    def look_then_zero(model):
        snapshots.append(model.wv.vectors.copy())
        model.wv.vectors = np.zeros((60, 12))
        model.syn1neg[:] = 0

    model = small_model(sentences, callbacks=[AtEpochEnd(look_then_zero)])
    assert np.abs(snapshots[0]).max() > 0.1 and not snapshots[1].any()
    assert not model.wv.vectors.any()


def test_stopping_early_on_held_out_loss(sentences):
    held_out, losses = topic_sentences(seed=5), []

    def watch(model):
        losses.append(model.evaluate_loss(held_out))
        if len(losses) > 1 and losses[-1] > 0.99 * losses[-2]:
            raise StopTraining

    model = small_model(sentences, epochs=50, alpha=0.01, callbacks=[AtEpochEnd(watch)])
    assert 2 < len(losses) < 50 and losses[-1] < losses[0]
    assert model.evaluate_loss(held_out) == losses[-1]


@pytest.mark.parametrize("culprit", ["iterable", "callback"])
def test_an_error_in_epoch_two_reaches_the_caller(sentences, culprit):
    model, n_threads = small_model(workers=2), threading.active_count()
    model.build_vocab(sentences)

    def fail_later(*_):
        if model.n_epochs_trained:
            raise ZeroDivisionError

    class Failing:
        def __iter__(self):
            yield from sentences
            fail_later()

    with pytest.raises(ZeroDivisionError):
        if culprit == "iterable":
            model.train(Failing(), total_examples=600)
        else:
            model.train(sentences, callbacks=[AtEpochEnd(fail_later)])
    assert threading.active_count() == n_threads
    assert model.train(sentences) == (12000, 13200)


def test_ctrl_c_stops_the_workers_and_the_model_can_be_saved(tmp_path):
    result = run_python(
        """
        import os, signal, sys, threading, numpy as np
        from word2vec_fast import Word2Vec
        signal.signal(signal.SIGINT, signal.default_int_handler)
        walks = np.random.default_rng(0).integers(500, size=(300, 3000))
        model = Word2Vec(sg=1, window=3000, negative=200, epochs=1000, alpha=1e-4)
        model.build_vocab(walks)
        try:
            model.train(walks, report=lambda *_: signal.raise_signal(signal.SIGINT))
        except KeyboardInterrupt:
            model.save(sys.argv[1])
            print(threading.active_count(), model.syn1neg.any())
        """,
        tmp_path / "model",
    )
    assert result.stdout == "1 True\n", result.stderr
    assert len(Word2Vec.load(tmp_path / "model").wv) == 500


def test_two_threads_cannot_train_one_model(sentences):
    errors = []

    def intrude(model):
        for method in (model.train, model.build_vocab):
            with pytest.raises(RuntimeError, match="already training") as caught:
                method(sentences)
            errors.append(caught.value)

    def from_another_thread(model):
        (thread := threading.Thread(target=intrude, args=[model])).start()
        thread.join()

    small_model(sentences, epochs=1, callbacks=[AtEpochEnd(from_another_thread)])
    assert len(errors) == 2


@posix_only("fork")
def test_training_after_fork(sentences):
    model = small_model(sentences, workers=2)
    if (child := os.fork()) == 0:
        status = 1
        try:
            status = int(model.train(sentences)[0] != 12000)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("size", [12, 16])
@pytest.mark.parametrize("name", ["vectors", "syn1neg", "syn1"])
def test_assigned_arrays_are_converted_or_refused(sentences, name, size):
    start = small_model(sentences, hs=1, vector_size=size)

    def trained(change):
        model = copy.deepcopy(start)
        owner = model.wv if name == "vectors" else model
        setattr(owner, name, change(getattr(owner, name)))
        model.train(sentences)
        return model

    def read_only(array):
        return np.frombuffer(array.tobytes(), np.float32).reshape(array.shape)

    expected = trained(np.copy)
    for change in (np.float64, np.asfortranarray, read_only, lambda a: a.repeat(2, 1)[:, ::2]):
        assert_same_vectors(trained(change), expected)
    for change in (lambda a: a[:-1], lambda a: a[:, 1:], np.ravel, lambda a: a.astype(str), str):
        with pytest.raises(ValueError, match=name):
            trained(change)


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
def test_stored_models_train_on_like_the_original(sentences, tmp_path, objective):
    model = small_model(sentences, compute_loss=True, comment="ünï", **objective)
    model.save(path := tmp_path / "model")
    before = path.read_bytes()
    copies = [Word2Vec.load(path), Word2Vec.load(path, mmap="r")]
    copies += [copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    for each in (model, *copies):
        each.train(sentences)
    for each in copies:
        assert_same_vectors(each, model)
        assert (each.loss_history, each.comment) == (model.loss_history, "ünï")
    assert path.read_bytes() == before


@pytest.mark.parametrize("reread", [False, True])
@pytest.mark.parametrize("n_saves", [1, 4, 6])
def test_a_resumed_run_equals_the_unbroken_one(sentences, tmp_path, monkeypatch, n_saves, reread):
    monkeypatch.setattr(tuning, "ROUND_TOKENS", 2000)
    monkeypatch.setattr(tuning, "REREAD_ROUND_TOKENS", 1500)
    monkeypatch.setattr("word2vec_fast.corpus.blocks.BLOCK_TOKENS", 800)
    corpus = dict(enumerate(sentences)).values() if reread else sentences
    options = {"epochs": 3, "compute_loss": True, "sample": 0.01, "hs": 1}
    saves, checkpoint = [], tmp_path / "checkpoint"

    class Killed(Word2Vec):
        def save(self, path):
            super().save(path)
            saves.append(path)
            if len(saves) == n_saves:
                raise SystemExit

    with pytest.raises(SystemExit):
        small_model(corpus, None, Killed, checkpoint=checkpoint, checkpoint_seconds=0, **options)
    if not reread:
        with pytest.raises(ValueError, match="not the corpus"):
            Word2Vec.resume(checkpoint, sentences[::-1])
    resumed, unbroken = Word2Vec.resume(checkpoint, corpus), small_model(corpus, **options)
    assert_same_vectors(resumed, unbroken)
    assert resumed.loss_history == unbroken.loss_history
    assert_same_vectors(Word2Vec.resume(checkpoint, corpus), unbroken)


def test_a_missing_checkpoint_folder_is_reported_before_reading(tmp_path):
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        Word2Vec(iter(lambda: 1 / 0, None), checkpoint=tmp_path / "no" / "file")


@pytest.mark.parametrize("sg", [0, 1])
def test_starting_from_pretrained_vectors(sentences, tmp_path, sg):
    pretrained = small_model(topic_sentences(n_topics=3), vector_size=20).wv
    pretrained.save_word2vec_format(path := tmp_path / "vectors.txt")
    frozen = Word2Vec(sentences, sg=sg, sample=0, pretrained=path, freeze=True)
    np.testing.assert_array_equal(frozen.wv[pretrained.index_to_key], pretrained.vectors)
    assert topic_accuracy(frozen.wv) > 0.9
    tuned = Word2Vec(sentences, sg=sg, alpha=1e-3, pretrained=pretrained)
    assert 0 < np.abs(tuned.wv[pretrained.index_to_key] - pretrained.vectors).max() < 0.2
    with pytest.raises(ValueError, match="pass vector_size=20"):
        Word2Vec(sentences, vector_size=8, pretrained=pretrained)


@pytest.mark.parametrize("sg", [0, 1])
def test_scores_and_predictions_match_gensim(gensim, sentences, sg):
    ours = small_model(sentences, hs=1, sg=sg, alpha=0.005)
    theirs = gensim.models.Word2Vec(sentences, hs=1, sg=sg, vector_size=12, min_count=1, epochs=1)
    rows = [ours.wv.key_to_index[key] for key in theirs.wv.index_to_key]
    theirs.wv.vectors[:], theirs.syn1neg[:] = ours.wv.vectors[rows], ours.syn1neg[rows]
    theirs.syn1[:] = ours.syn1
    offsets, turns = ours._data.vocabulary.tree.paths()
    for key, row in ours.wv.key_to_index.items():
        path = turns[offsets[row] : offsets[row + 1]]
        theirs.wv.set_vecattr(key, "code", (path & 1).astype(np.uint8))
        theirs.wv.set_vecattr(key, "point", (path >> 1).astype(np.uint32))
    asked = [*sentences[:9], ["a1", "unknown", "b2"]]
    # gensim reads logarithms from a table that is about 2% low.
    np.testing.assert_allclose(ours.score(asked), theirs.score(asked, len(asked)), rtol=0.03)
    assert ours.score([[], ["unknown"]]).tolist() == [0, 0]
    expected = dict(theirs.predict_output_word(["a1", "a2"]))
    assert dict(ours.predict_output_word(["a1", "a2"])) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("wanted", "is_shown"), [(None, False), (True, True)])
def test_the_progress_bar_is_silent_in_logs(sentences, capsys, wanted, is_shown):
    small_model(sentences, progress=wanted)
    assert ("left" in (err := capsys.readouterr().err)) == ("words/s" in err) == is_shown


def test_overriding_a_gensim_hook_is_an_error(sentences):
    class Walker(Word2Vec):
        def _do_train_job(self, *_):
            pass

    with pytest.raises(TypeError, match="_do_train_job"):
        Walker(sentences)


def test_one_machine_use_imports_nothing_heavy(corpus):
    result = run_python(
        """
        import sys, word2vec_fast
        word2vec_fast.Word2Vec(corpus_file=sys.argv[1]).wv.most_similar("a1")
        print({"gensim", "matplotlib", "mpi4py", "scipy", "smart_open", "tqdm"} & set(sys.modules))
        """,
        corpus,
    )
    assert result.stdout == "set()\n", result.stderr


@pytest.mark.parametrize(
    "options", [{"hs": 1, "negative": 0, "alpha": 0.05}, {"alpha": 0.1}], ids=str
)
def test_runs_of_one_token_train_as_well_as_in_the_exact_mode(options):
    runs = np.repeat(topic_sentences(300, n_topics=20, words_per_topic=20), 10, axis=1).tolist()
    fast, exact = (
        topic_accuracy(small_model(runs, sg=1, window=10, vector_size=32, exact=on, **options).wv)
        for on in (False, True)
    )
    assert fast > exact - 0.03 > 0.8


def test_positional_arguments_are_in_gensims_order():
    assert Word2Vec(None, None, 8, 0.1, 2).window == 2
    assert (FastText(None, None, 1, 0, 8).sg, FastText(None, None, 1, 0, 8).vector_size) == (1, 8)


def test_a_batch_of_unknown_words_is_only_a_warning(sentences):
    with pytest.warns(UserWarning, match="no pair was trained"):
        assert small_model(sentences).train([["hello", "world"]], total_examples=1)[0] == 0


def test_checkpoints_guard_the_corpus(corpus, tmp_path):
    with pytest.raises(ValueError, match="also an input"):
        small_model(corpus_file=corpus, checkpoint=corpus)

    def stop(_):
        raise StopTraining

    small_model(corpus_file=corpus, checkpoint=tmp_path / "run", callbacks=[AtEpochEnd(stop)])
    assert Word2Vec.resume(tmp_path / "run", corpus_file=corpus).n_epochs_trained == 1
    corpus.write_text(corpus.read_text() + "new words\n")
    with pytest.raises(ValueError, match="not the corpus"):
        Word2Vec.resume(tmp_path / "run", corpus_file=corpus)


def test_a_callback_can_change_the_learning_rate(sentences):
    seen = []

    def halt(model):
        seen.append(model.wv.vectors.copy())
        model.alpha = model.min_alpha = 0

    small_model(sentences, callbacks=[AtEpochEnd(halt)])
    np.testing.assert_array_equal(*seen)


def test_a_key_added_by_hand_joins_the_model_at_the_next_update(sentences):
    model = small_model(sentences, hs=1)
    model.wv["<pad>"] = np.zeros(12)
    model.build_vocab(sentences, update=True)
    model.train(sentences)
    assert len(model.syn1neg) == 61 and not model.wv["<pad>"].any()


def test_a_model_without_counts_says_so(sentences):
    model = small_model(sentences)
    model.wv.expandos.clear()
    with pytest.raises(ValueError, match="a count for each key"):
        model.train(sentences)


@pytest.mark.parametrize("options", [{}, {"softmax": True}, {"model_type": FastText, "bucket": 9}])
@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("window", [(0, 1), (1, 0)])
def test_a_one_sided_window_learns_that_side_alone(options, sg, window, tmp_path):
    """Skip-gram predicts the window from its centre, and CBOW the centre from its window."""
    ring = [[(start + i) % 12 for i in range(6)] for start in range(12)] * 100
    ring = [[f"w{n}" for n in walk] for walk in ring]
    model = small_model(ring, window=window, sg=sg, epochs=10, **options)
    step = (window[1] - window[0]) * (1 if sg else -1)
    assert model.predict_output_word(["w5"], topn=1)[0][0] == f"w{5 + step}"
    model.save(tmp_path / "model")
    assert Word2Vec.load(tmp_path / "model").window == window


@pytest.mark.parametrize("options", [{}, {"hs": 1}, {"vector_size": 16}])
def test_training_without_a_second_copy_gives_the_same_model(sentences, options):
    direct, stepwise = small_model(sentences, **options), small_model(**options)
    stepwise.build_vocab(sentences)
    held = stepwise.wv.vectors
    stepwise.train(sentences)
    assert stepwise.wv.vectors is held and direct.wv.vectors.flags.c_contiguous
    assert_same_vectors(direct, stepwise)
    np.testing.assert_array_equal(direct.syn1neg, stepwise.syn1neg)
