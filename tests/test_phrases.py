"""Phrases, with gensim as the oracle."""

import pickle
from math import log
from pathlib import Path

import pytest
from support import pipe_of

from word2vec_fast import ENGLISH_CONNECTOR_WORDS, LineSentence, Phrases, Word2Vec
from word2vec_fast.system import text

gensim = pytest.importorskip("gensim")
pytestmark = pytest.mark.peers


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
        assert dict(ours.vocab) == theirs.vocab
        assert ours.corpus_word_count == theirs.corpus_word_count
        assert ours.find_phrases(corpus) == pytest.approx(theirs.find_phrases(corpus))
        expected = list(theirs[corpus])
        assert list(ours[corpus]) == list(ours.freeze()[corpus]) == expected
        # gensim would add up the token a_b and the pair a b.
        corpus = [[word.replace("_", "+") for word in sentence] for sentence in expected]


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


CHAINED = [["a_b", "c"]] * 9 + [["a", "b"]] * 2 + [["a", "b_c"]] + [["b", "of", "c"]] * 3


def test_a_token_and_the_pair_that_spells_it_are_counted_apart():
    options = {"scoring": "npmi", "threshold": -1, "connector_words": ["of"]}
    phrases, n = Phrases(CHAINED, min_count=1, **options), 33

    def npmi(both, first, last):
        return pytest.approx(log(both * n / (first * last)) / log(n / both))

    assert phrases.export_phrases() == {
        "a_b_c": npmi(9, 9, 12),
        "a_b": npmi(2, 3, 5),
        "b_of_c": npmi(3, 5, 12),
    }
    assert phrases.find_phrases([["a", "b_c"]]) == {"a_b_c": npmi(1, 3, 1)}
    assert (phrases.vocab["a_b"], phrases.vocab["b_of_c"], len(phrases.vocab)) == (9, 3, 7)


def test_chained_phrases_of_version_1_keep_their_scores(tmp_path):
    stored = Phrases.load(Path(__file__).parent / "stored" / "chained-phrases-1.safetensors")
    stored.save(tmp_path / "again")
    for phrases in (stored, Phrases.load(tmp_path / "again")):
        assert phrases.export_phrases() == pytest.approx(
            {"a_b_c": 21.0, "a_b": 4.6666667, "b_of_c": 0.2333333}
        )
        assert dict(phrases.vocab) == {
            "a_b_c": 10,
            "a_b": 11,
            "b_of_c": 3,
            "c": 12,
            "a": 3,
            "b": 5,
            "b_c": 1,
        }
