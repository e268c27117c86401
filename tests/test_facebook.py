"""fastText's models: training on from them, and writing them."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from support import assert_same_vectors, small_model, topic_accuracy

from word2vec_fast import FastText, load_facebook_model, load_vectors, save_facebook_model

needs_fasttext = pytest.mark.skipif(not shutil.which("fasttext"), reason="there is no fasttext")
OBJECTIVES = [{}, {"hs": 1, "negative": 0, "sg": 1}, {"softmax": 1}]


def fasttext(*arguments, text=""):
    command = ["fasttext", *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("options", OBJECTIVES, ids=str)
def test_a_round_trip_keeps_the_model(sentences, options):
    model = small_model(sentences, model_type=FastText, bucket=99, window=3, **options)
    save_facebook_model(model, file := io.BytesIO())
    loaded = load_facebook_model(io.BytesIO(file.getvalue()))
    assert_same_vectors(loaded, model)
    assert (loaded.window, loaded.sg, loaded.corpus_total_words) == (3, model.sg, 6000)
    assert loaded.evaluate_loss(sentences) == pytest.approx(model.evaluate_loss(sentences), 0.02)


def test_what_fasttext_cannot_hold(sentences):
    model = small_model(sentences, model_type=FastText, bucket=99, **OBJECTIVES[1])
    model.build_vocab([["new", "a1"]], update=True)
    with pytest.warns(UserWarning, match="output weights start again"):
        save_facebook_model(model, io.BytesIO())
    with pytest.raises(ValueError, match="and 7 is not"):
        save_facebook_model(small_model([[7, 8]], model_type=FastText, bucket=9), io.BytesIO())


@needs_fasttext
@pytest.mark.parametrize("options", [{}, {"max_n": 0}, OBJECTIVES[1]], ids=str)
def test_fasttext_reads_what_we_write(sentences, tmp_path, options):
    model = small_model([*sentences, ["é1", "</s>"]], model_type=FastText, bucket=99, **options)
    words = ["a1", "é1", "</s>", *["a123"] * bool(model.wv.bucket)]
    model.wv["b1"] = np.arange(12)
    model.wv.unit_normalize_all()
    save_facebook_model(model, tmp_path / "model.bin")
    lines = fasttext("print-word-vectors", tmp_path / "model.bin", text=" ".join([*words, "b1"]))
    printed = np.array([line.split()[1:] for line in lines.splitlines()], float)
    np.testing.assert_allclose(printed, model.wv[[*words, "b1"]], rtol=1e-4, atol=1e-5)


@needs_fasttext
@pytest.mark.parametrize("loss", ["ns", "hs"])
def test_training_goes_on_from_fasttexts_own(corpus, sentences, tmp_path, loss):
    flags = "-dim", 12, "-bucket", 99, "-t", 1, "-thread", 1, "-epoch", 20, "-loss", loss
    fasttext("skipgram", "-input", corpus, "-output", tmp_path / "model", *flags)
    model = load_facebook_model(tmp_path / "model.bin")
    assert model.sample == 0
    before = model.evaluate_loss(sentences)
    model.train(sentences)
    assert before < 1.1 * model.evaluate_loss(sentences) and topic_accuracy(model.wv) > 0.95
    save_facebook_model(load_facebook_model(tmp_path / "model.bin"), tmp_path / "again.bin")
    again, first = ((tmp_path / name).read_bytes() for name in ("again.bin", "model.bin"))
    assert again[28:] == first[28:]  # before that is the number of negatives, used or not


def test_a_classifiers_word_vectors(datapath):
    path = datapath("pang_lee_polarity_fasttext.bin")
    vectors, expected = (
        load_vectors(path),
        load_vectors(path.replace(".bin", ".vec"), None, "replace"),
    )
    np.testing.assert_allclose(vectors.vectors, expected.vectors, rtol=1e-4, atol=1e-6)
    assert "no such word" not in vectors
    with pytest.raises(NotImplementedError, match="is a classifier"):
        load_facebook_model(path)
