"""A model's keys, output rows, tree, n-grams and locks stay in step."""

import copy
import gc
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest
from support import run_python, small_model, topic_accuracy

from word2vec_fast import CallbackAny2Vec, FastText, KeyedVectors, Phrases, Word2Vec
from word2vec_fast.huffman import Tree

STORED = Path(__file__).parent / "stored"
KINDS = [{"hs": 1}, {"hs": 1, "model_type": FastText, "bucket": 300}]


@pytest.fixture(params=KINDS, ids=["words", "subwords"])
def model(request, sentences):
    """Unsorted, and with a different lock for each word."""
    model = small_model(sentences, sorted_vocab=0, **request.param)
    setattr(model.wv, lock_name(model), np.linspace(0.5, 1, 60, dtype=np.float32))
    return model


def lock_name(model):
    return "vectors_vocab_lockf" if isinstance(model, FastText) else "vectors_lockf"


def parts_by_key(model):
    wv = model.wv
    if isinstance(model, FastText):
        wv.adjust_vectors()
    columns = wv.vectors, model.syn1neg, getattr(wv, lock_name(model)), wv.expandos["count"]
    return {
        key: [part.tolist() for part in parts] for key, *parts in zip(wv, *columns, strict=True)
    }


def test_sorting_moves_every_part(model, sentences):
    before, scores = parts_by_key(model), model.score(sentences)
    model.wv.sort_by_descending_frequency()
    assert list(model.wv) != list(before) and parts_by_key(model) == before
    np.testing.assert_array_equal(model.score(sentences), scores)


def test_removing_takes_every_part(model, sentences, tmp_path):
    before, gone = parts_by_key(model), [key for key in model.wv if key[0] == "a" or key == "b3"]
    model.wv.remove(gone)
    assert parts_by_key(model) == {key: parts for key, parts in before.items() if key not in gone}
    model.save(tmp_path / "model")
    loaded = Word2Vec.load(tmp_path / "model")
    loaded.train(sentences)
    assert "b3" not in loaded.wv.key_to_index and topic_accuracy(loaded.wv) > 0.9


@pytest.mark.parametrize("seed", range(10))
def test_a_pruned_tree_keeps_each_turn_that_still_forks(seed):
    random = np.random.default_rng(seed)
    tree = Tree.build(random.integers(1, 99, 40))
    words = random.permutation(40)[: random.integers(2, 41)]
    pruned, nodes = tree.selected(words)
    pruned.check(len(words))
    (old_at, old), (new_at, new) = tree.paths(), pruned.paths()
    for i, word in enumerate(words):
        kept = [turn for turn in old[old_at[word] : old_at[word + 1]] if turn >> 1 in nodes]
        assert [2 * nodes[t >> 1] + t % 2 for t in new[new_at[i] : new_at[i + 1]]] == kept


def test_training_goes_on_after_adding_and_sorting(model, sentences):
    model.wv.add_vector("<pad>", np.zeros(12))
    model.wv.set_vecattr("<pad>", "count", 10**6)
    model.wv.sort_by_descending_frequency()
    model.wv["a1"] = given = np.arange(12)
    assert parts_by_key(model)["a1"][0] == given.tolist()
    model.train(sentences)
    assert model.wv.index_to_key[0] == "<pad>" and not model.wv["<pad>"].any()


def swap_keys(wv):
    keys = wv.index_to_key
    keys[0], keys[1] = keys[1], keys[0]
    wv.key_to_index = {key: row for row, key in enumerate(keys)}


@pytest.mark.parametrize("edit", [swap_keys, lambda wv: wv.key_to_index.pop("a1")])
def test_keys_that_move_by_hand_are_refused(model, sentences, tmp_path, edit):
    edit(model.wv)
    for use in (model.train, model.score, lambda _: model.save(tmp_path / "model")):
        with pytest.raises(ValueError, match=r"by hand.*wv\.remove"):
            use(sentences)


def test_a_key_deleted_by_hand_does_not_come_back(golden_vectors, tmp_path):
    del golden_vectors.key_to_index["king"]
    with pytest.raises(ValueError, match=r"remove\(\)"):
        golden_vectors.save(tmp_path / "vectors")


def test_keys_may_be_renamed_by_hand(sentences):
    model = small_model(sentences)
    row = model.wv.key_to_index["fox"] = model.wv.key_to_index.pop("a1")
    model.wv.index_to_key[row], before = "fox", model.wv["fox"].copy()
    model.train([["fox", "a2"]])
    assert (model.wv["fox"] != before).any()


def test_keys_cannot_change_in_a_callback(sentences):
    class Sort(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.wv.sort_by_descending_frequency()

    with pytest.raises(RuntimeError, match="while the model is training"):
        small_model(sentences, callbacks=[Sort()])


def test_assigned_vectors_keep_the_outputs_only_with_the_same_keys(sentences):
    model = small_model(sentences, hs=1)
    scores = model.score(sentences)
    model.wv = copy.deepcopy(model.wv)
    np.testing.assert_array_equal(model.score(sentences), scores)
    model.wv = model.wv.vectors_for_all(model.wv.index_to_key[::-1])
    with pytest.raises(ValueError, match="no output weights"):
        model.train(sentences)


def test_vectors_do_not_keep_their_models_outputs_alive(sentences):
    model = small_model(sentences)
    wv, outputs = model.wv, weakref.ref(model.syn1neg)
    del model
    gc.collect()
    assert outputs() is None and len(wv) == 60


def test_a_second_vocabulary_needs_a_decision(sentences):
    model = small_model(sentences)
    for build in (model.build_vocab, lambda _: model.build_vocab_from_freq({"fox": 5})):
        with pytest.raises(ValueError, match=r"update=True.*update=False"):
            build([["fox", "stork"]])
    assert len(model.wv) == 60
    model.build_vocab([["fox", "stork"]], update=False)
    assert (list(model.wv), model.n_epochs_trained) == (["fox", "stork"], 0)


def test_pretrained_vectors_survive_a_cell_that_is_run_again(golden_vectors):
    corpus = [["king", "he", "zebra"]] * 50
    model = Word2Vec(pretrained=golden_vectors, freeze=True, sample=0)
    model.build_vocab(corpus)
    model.build_vocab(corpus)
    model.train(corpus)
    np.testing.assert_array_equal(model.wv["king"], golden_vectors["king"])
    with pytest.raises(ValueError, match="no longer holds its pretrained="):
        model.build_vocab(corpus, update=False)


@pytest.mark.parametrize("size", [12, 16])
@pytest.mark.parametrize("n_sentences", [2, 600])
def test_measuring_leaves_a_mapped_model_mapped(sentences, tmp_path, size, n_sentences):
    (saved := small_model(sentences, hs=1, vector_size=size)).save(tmp_path / "model")
    model, some = Word2Vec.load(tmp_path / "model", mmap="r"), sentences[:n_sentences]
    assert model.evaluate_loss(some) == saved.evaluate_loss(some) and model.score(some).all()
    assert not any(m.flags.writeable for m in (model.wv.vectors, model.syn1, model.syn1neg))


def test_a_generator_and_its_recording_go_after_training(sentences):
    corpus = (words for words in sentences)
    model, generator = small_model(corpus), weakref.ref(corpus)
    with pytest.raises(RuntimeError, match="used up"):
        model.train(corpus)
    del corpus
    gc.collect()
    assert generator() is None


@pytest.mark.parametrize(
    ("name", "opener", "found"),
    [
        ("vectors", "KeyedVectors.load", "KeyedVectors"),
        ("word2vec", "Word2Vec.load", "Word2Vec"),
        ("fasttext", "Word2Vec.load", "FastText"),
        ("fasttext", "KeyedVectors.load", "FastTextKeyedVectors"),
        ("fasttext", "load_vectors", "FastTextKeyedVectors"),
        ("phrases", "FrozenPhrases.load", "Phrases"),
        ("frozen-phrases", "Phrases.load", "FrozenPhrases"),
    ],
)
def test_every_stored_kind_opens_in_a_fresh_process(name, opener, found):
    code = f"import sys, word2vec_fast as w; print(type(w.{opener}(sys.argv[1])).__name__)"
    result = run_python(code, STORED / f"{name}-1.safetensors")
    assert result.stdout == f"{found}\n", result.stderr


def test_our_own_errors_are_not_called_damage(monkeypatch):
    monkeypatch.delattr("word2vec_fast.storage.Parameters.has_ngrams")
    with pytest.raises(AttributeError):
        KeyedVectors.load(STORED / "vectors-1.safetensors")


@pytest.mark.parametrize("name", ["word2vec", "fasttext"])
def test_an_interrupted_model_of_version_1_with_an_added_key_trains_on(name):
    pickled = pickle.loads((STORED / "models-1.pickle").read_bytes())
    assert isinstance(pickled["phrases"], Phrases) and "red_fox" in pickled["phrases"].vocab
    for model in (pickled[name], Word2Vec.load(STORED / f"{name}-with-added-key-1.safetensors")):
        assert (model.alpha, model.n_epochs_trained, len(model.syn1neg)) == (0.01, 1, 5)
        model.finish_training([["red", "fox", "runs"], ["red", "fox", "sleeps"]])
        assert model.n_epochs_trained == 3 and model.wv["<pad>"].tolist() == [1, 1]
