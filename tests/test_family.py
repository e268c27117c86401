"""The full softmax, subwords and co-occurrence counts."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_same_vectors, small_model, topic_accuracy, topic_sentences

from word2vec_fast import (
    FastText,
    KeyedVectors,
    Word2Vec,
    load_facebook_vectors,
    load_vectors,
)
from word2vec_fast.training.softmax import SoftmaxWorker
from word2vec_fast.training.weights import open_weights

UNSEEN = ["unseenword", "наказаниями", "é", "語語x", "the", ""]


@pytest.mark.parametrize("sg", [0, 1])
def test_softmax_steps_follow_finite_differences(sg):
    model = small_model([list("abcdefg")], softmax=True, sg=sg, cbow_mean=1)
    weights, random = (
        open_weights(model._data.inputs, model._data.outputs, model.options, False),
        np.random.default_rng(0),
    )
    weights.inputs, weights.word_outputs = random.normal(size=(2, 7, 4))
    words, windows = np.array([0, 1, 2, 1, 6]), np.array([[1, 0, 3], [3, 2, 5]])

    def loss(inputs, outputs):
        total = 0
        for centre, first, stop in windows:
            context = np.delete(words[first:stop], centre - first)
            scores = outputs @ (inputs[words[centre]] if sg else inputs[context].mean(axis=0))
            total -= (scores - np.log(np.exp(scores).sum()))[context if sg else words[centre]].sum()
        return total

    before = np.array([weights.inputs, weights.word_outputs])
    slopes = np.zeros_like(before)
    for index in np.ndindex(before.shape):
        nudge = np.zeros_like(before)
        nudge[index] = 1e-6
        slopes[index] = (loss(*(before + nudge)) - loss(*(before - nudge))) / 2e-6
    slopes[0] *= 1 if sg else 2  # each of a mean's two rows gets the whole error
    _, found = SoftmaxWorker(weights, model._data.plan(model.options)).step(
        words, windows, alpha=0.5
    )
    assert found == pytest.approx(loss(*before))
    np.testing.assert_allclose(
        [weights.inputs, weights.word_outputs], before - 0.5 * slopes, atol=1e-6
    )


def test_softmax_predicts_the_true_distribution(sentences):
    model = small_model(sentences, softmax=True, sg=1, epochs=8)
    predicted = dict(model.predict_output_word(["a1"], topn=None))
    assert sum(predicted.values()) == pytest.approx(1)
    assert [predicted[f"a{n}"] for n in range(10)] == pytest.approx([0.1] * 10, abs=0.04)


def test_softmax_refuses_a_large_vocabulary():
    with pytest.raises(ValueError, match="use negative sampling"):
        small_model(np.arange(60_000).reshape(-1, 10), softmax=True)


@pytest.mark.parametrize("options", [{}, {"sg": 1}, {"sg": 1, "hs": 1}, {"softmax": 1}], ids=str)
def test_subwords_place_misspelt_words(tmp_path, options):
    stems = dict(zip("abcdef", ["apple", "brick", "cloud", "drums", "eagle", "frost"], strict=True))
    sentences = [[stems[word[0]] + word[1] for word in words] for words in topic_sentences()]
    model = small_model(sentences, None, FastText, bucket=5000, epochs=4, **options)
    assert topic_accuracy(model.wv) > 0.95
    assert all(key.startswith("cloud") for key, _ in model.wv.most_similar("clouud"))

    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        KeyedVectors.load(tmp_path / "model")["clouud"], model.wv["clouud"]
    )
    others = FastText.load(tmp_path / "model", mmap="r"), copy.deepcopy(model)
    for each in (model, *others):
        each.build_vocab([["cloudy", "cloud1"]], update=True)
        each.train([["cloudy", "cloud1"]])
    for each in others:
        assert_same_vectors(each, model)
    assert model.wv.similarity("cloudy", "cloud2") > 0.8


def test_without_ngrams_there_are_no_unseen_words(sentences):
    model = small_model(sentences, None, FastText, max_n=0)
    assert "unseen" not in model.wv and topic_accuracy(model.wv) > 0.95
    with pytest.raises(TypeError, match="unknown option min_n"):
        Word2Vec(min_n=3)


def assert_matches_gensim(path):
    from gensim.models.fasttext import load_facebook_vectors as load_theirs

    ours, theirs = load_facebook_vectors(path), load_theirs(str(path))
    assert ours.index_to_key == theirs.index_to_key
    plain = [key for key in ours if key != "</s>" and "\\x" not in key]  # gensim errs on the rest
    np.testing.assert_allclose(ours[plain], theirs[plain], atol=1e-5)
    if ours.bucket:
        np.testing.assert_allclose(ours[UNSEEN], theirs[UNSEEN], atol=1e-5)
    assert_same_vectors(load_vectors(path), ours)


@pytest.mark.parametrize(
    "name",
    [
        *("lee_fasttext", "lee_fasttext_new", "non_ascii_fasttext", "cp852_fasttext"),
        *("crime-and-punishment", "toy-model", "toy-model-pretrained"),
    ],
)
def test_fasttext_files(datapath, name):
    assert_matches_gensim(datapath(f"{name}.bin"))


def test_finalfusions_fasttext_file(shared_formats, datapath):
    assert_matches_gensim(shared_formats / "fasttext.bin")


def test_bad_fasttext_files(datapath, file_of):
    with pytest.raises(ValueError, match="not a fastText model"):
        load_facebook_vectors(datapath("euclidean_vectors.bin"))
    with pytest.raises(ValueError, match="use load_facebook_vectors"):
        KeyedVectors.load_word2vec_format(datapath("toy-model.bin"))
    with open(datapath("toy-model.bin"), "rb") as whole, pytest.raises(EOFError, match="cut short"):
        load_facebook_vectors(file_of(whole.read(1500)))


def test_a_huge_window_takes_room_for_its_corpus_alone(monkeypatch):
    options = {"model_type": FastText, "bucket": 99, "window": 10**6, "epochs": 1}
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=10**8))
    assert small_model([["a" * 3000, "b", "c"]], **options).n_epochs_trained == 1
    with pytest.raises(MemoryError, match="lower window"):
        small_model([["a" * 3000, "b", "c"] * 1000], **options)
