"""From raw text to tokens, phrases and features."""

import pickle

import numpy as np
import pytest
from support import assert_same_vectors, small_model

from word2vec_fast import (
    Cooccurrence,
    LineSentence,
    Phrases,
    Word2Vec,
    load_vectors,
    simple_preprocess,
)
from word2vec_fast.cli import toolbox, word2vec
from word2vec_fast.corpus.blocks import sentences_of
from word2vec_fast.corpus.sources import open_source
from word2vec_fast.models import joined

LINES = {
    "Hello, World! It's 3.5% (a+b).": "hello world it s 3 5 a b",
    "«ΟΔΟΣ» — Straße…İ": "οδος straße i̇",
    "नमस्ते, दुनिया।": "नमस्ते दुनिया",
    "你好，世界。مَرْحَبًا، يا": "你好 世界 مَرْحَبًا يا",
    "Cafe\u0301\u00a0soft\u00adly\u200bso ❤\ufe0f می\u200cشود": "cafe\u0301 softly so می\u200cشود",
    "ΟΔΟΣ.Α 👨\u200d👩\u200d👧 =\u0338\u0301 葛\U000e0100": "οδος α 葛",
    "!!!": "",
}
TOKENS = [line.split() for line in LINES.values() if line]


@pytest.mark.parametrize("block_bytes", [7, 1 << 19])
def test_normalising(file_of, monkeypatch, block_bytes):
    monkeypatch.setattr("word2vec_fast.system.text.BLOCK_BYTES", block_bytes)
    path, expected = file_of("\r\n".join(LINES)), small_model(TOKENS)
    assert list(LineSentence(path, normalize=True)) == TOKENS
    for corpus in ((None, path), (LineSentence(path), None), ([[line] for line in LINES], None)):
        assert_same_vectors(small_model(*corpus, normalize=True), expected)
    assert Cooccurrence(None, path, context="document", min_count=1, normalize=True).counts.shape[
        1
    ] == len(LINES)
    broken = small_model([["A", "b", "</s>", "c,d"]], normalize=True, sentence_break="</s>")
    assert_same_vectors(broken, small_model([["a", "b"], ["c", "d"]]))
    assert "hello_world" in Phrases(corpus_file=path, normalize=True).vocab
    with pytest.raises(TypeError, match="normalize is for text"):
        small_model([[1, 2]], normalize=True)
    with pytest.raises(ValueError, match="give it to the reader"):
        small_model(Phrases(TOKENS)[TOKENS], normalize=True)


def test_the_commands_normalise(run, file_of, tmp_path):
    path, output = file_of(b"Caf\xe9, TEA! " * 2000), tmp_path / "vectors.bin"
    assert run(word2vec.main, "-train", path, "-output", output, "-normalize", 1)[0] == 0
    assert list(load_vectors(output, None, "surrogateescape")) == ["</s>", "caf\udce9", "tea"]
    assert (
        run(toolbox.main, "demo", file_of("Café, TEA! " * 2000), "--output", output, "--normalize")[
            0
        ]
        == 0
    )
    assert list(load_vectors(output)) == ["café", "tea"]


@pytest.mark.parametrize("options", [{}, {"deacc": True}, {"min_len": 0, "max_len": 4}])
def test_simple_preprocess_matches_gensim(gensim, options):
    theirs = gensim.utils.simple_preprocess
    points = np.random.default_rng(0).integers(0x3000, size=20_000)
    for text in [
        *LINES,
        "_a b_c d2e x² " + "y" * 16,
        b"caf\xc3\xa9 \xff ok",
        "".join(map(chr, points)),
    ]:
        assert simple_preprocess(text, **options) == theirs(text, **options)


@pytest.mark.parametrize("connectors", [[], ["w1", "w3"]])
@pytest.mark.parametrize("delimiter", ["_", "", "é+"])
def test_compiled_joining_equals_joining_each_sentence(file_of, monkeypatch, connectors, delimiter):
    monkeypatch.setattr("word2vec_fast.system.text.BLOCK_BYTES", 50)
    random = np.random.default_rng(0)
    lines = [
        " ".join(f"w{n}" for n in random.zipf(1.4, n) % 12) for n in random.integers(30, size=300)
    ]
    corpus = LineSentence(file_of("\n".join(lines)))
    for _ in range(3):
        phrases = Phrases(corpus, 1, 0.02, None, delimiter, 1, "npmi", connectors)
        corpus = phrases[corpus]
        assert list(sentences_of(open_source(corpus, None).blocks())) == list(corpus)
    assert max(len(word) for words in corpus for word in words) > 6
    assert_same_vectors(model := small_model(corpus), small_model(list(corpus)))
    assert model.corpus_count == len(list(corpus))


def test_a_fixed_corpus_is_joined_once(sentences, monkeypatch):
    calls, derive = [], joined.JoinedCorpus._derive
    monkeypatch.setattr(joined.JoinedCorpus, "_derive", lambda *a: calls.append(1) or derive(*a))
    Word2Vec(Phrases(sentences)[sentences], epochs=3)
    assert len(calls) == 1


@pytest.fixture
def vectorizer():
    pytest.importorskip("sklearn")
    from word2vec_fast.sklearn import Word2VecVectorizer

    return Word2VecVectorizer(vector_size=8, sample=0, workers=1)


def test_the_vectorizer_takes_strings_or_tokens(vectorizer, sentences):
    raw = [",\n".join(words).upper() for words in sentences]
    features = vectorizer.fit_transform(iter([*raw, "", "\0?"]))
    np.testing.assert_allclose(
        features[:-2], vectorizer.fit(sentences).transform(sentences), atol=1e-6
    )
    assert not features[-2:].any() and len(vectorizer.get_feature_names_out()) == 8
    assert (pickle.loads(pickle.dumps(vectorizer)).transform(np.array(raw)) == features[:-2]).all()
    assert vectorizer.fit_transform(map(iter, sentences)).any(axis=1).all()
    with pytest.raises(TypeError, match="not a table"):
        vectorizer.transform(np.array(raw)[:, None])
    for bad, message in [("one", "one string"), (["a1", None], "document 1 is None")]:
        with pytest.raises(ValueError, match=message):
            vectorizer.transform(bad)


@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_the_vectorizer_is_a_scikit_learn_estimator(vectorizer, sentences):
    from sklearn import exceptions, linear_model, model_selection, pipeline
    from sklearn.utils import estimator_checks as checks

    checks.check_estimator(vectorizer)
    for name in (
        *("no_attributes_set_in_init", "parameters_default_constructible", "mixin_order"),
        *("get_params_invariance", "set_params", "estimator_repr", "valid_tag_types"),
    ):
        getattr(checks, f"check_{name}")("Word2VecVectorizer", vectorizer)
    with pytest.raises(exceptions.NotFittedError):
        vectorizer.transform(sentences)
    steps = pipeline.make_pipeline(vectorizer, linear_model.LogisticRegression())
    search = model_selection.GridSearchCV(steps, {"word2vecvectorizer__sg": [0, 1]}, cv=2, n_jobs=2)
    assert (
        search.fit([" ".join(s) for s in sentences], [s[0][0] for s in sentences]).best_score_ > 0.9
    )
