"""Phrases, with gensim as the oracle."""

import pickle

import pytest
from support import pipe_of

from word2vec_fast import ENGLISH_CONNECTOR_WORDS, LineSentence, Phrases, Word2Vec
from word2vec_fast.system import text

gensim = pytest.importorskip("gensim")


@pytest.mark.parametrize(
    "options",
    [{}, {"connector_words": ENGLISH_CONNECTOR_WORDS}, {"scoring": "npmi", "threshold": 0.4}],
    ids=["default", "connectors", "npmi"],
)
@pytest.mark.parametrize("block_bytes", [300, 1 << 20])
def test_two_passes_match_gensim(datapath, monkeypatch, options, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    corpus = LineSentence(datapath("lee_background.cor"))
    for _ in range(2):
        ours, theirs = Phrases(corpus, **options), gensim.models.Phrases(corpus, **options)
        assert dict(zip(ours.vocab, ours.vocab.tally.table.counts, strict=True)) == theirs.vocab
        assert ours.corpus_word_count == theirs.corpus_word_count
        assert ours.find_phrases(corpus) == pytest.approx(theirs.find_phrases(corpus))
        expected = list(theirs[corpus])
        assert list(ours[corpus]) == list(ours.freeze()[corpus]) == expected
        corpus = expected


def test_freezing_keeps_phrases_whose_parts_hold_the_delimiter(tmp_path):
    sentences = [["a_b", "c"]] * 9 + [["a"]] * 99 + [["b_c"]] * 99
    live = Phrases(sentences, min_count=1, threshold=0.1)
    live.save(tmp_path / "live")
    live.freeze().save(tmp_path / "frozen")
    assert "a_b_c" in live.export_phrases()
    stored = Phrases.load(tmp_path / "live"), Phrases.load(tmp_path / "frozen")
    for phrases in (live, live.freeze(), *stored, pickle.loads(pickle.dumps(live))):
        assert phrases[["a_b", "c"]] == ["a_b_c"]
        assert phrases[["a", "b_c"]] == ["a", "b_c"]


def test_more_text_and_a_new_threshold_take_effect(corpus, sentences):
    phrases = Phrases(corpus_file=corpus)
    assert phrases[["new", "york"]] == ["new", "york"]
    phrases.add_vocab([["new", "york"]] * 20)
    assert phrases[["new", "york"]] == ["new_york"]
    assert "new_york" in Word2Vec(phrases[iter(sentences + [["new", "york", "a1"]] * 9)]).wv
    phrases.threshold = 1e6
    assert phrases[["new", "york"]] == ["new", "york"]


def test_bad_input():
    with pytest.raises(TypeError, match="made of text"):
        Phrases([["a", 1]])
    with pytest.raises(TypeError, match="not the string"):
        Phrases([["a"]])["new york"]


def test_joining_a_pipe(corpus, sentences, tmp_path):
    reader = LineSentence(pipe_of(tmp_path / "pipe", corpus.read_bytes()))
    assert list(Phrases()[reader]) == sentences
