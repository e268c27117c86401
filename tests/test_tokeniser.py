"""The compiled reader against a plain Python one, for any chunking and number of threads."""

import io
import re
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from word2vec_fast import IdSentences, LineSentence, Text8Corpus
from word2vec_fast.corpus import blocks, encoded
from word2vec_fast.counting import Tally
from word2vec_fast.system import text, threads

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
PARTS = [" ", "\t", "\n", "\r", "\r\n", "a", "b", "é", "語", "\x0c", "\xa0", "12345678", "\ufeff"]
texts = st.lists(st.sampled_from(PARTS), max_size=80).map("".join)


def plain_sentences(content):
    lines = re.split("\r\n|\r|\n", content)
    return [words for line in lines if (words := re.findall("[^ \t\ufeff][^ \t]*", line))]


def chunked(n_bytes):
    return mock.patch.object(text, "BLOCK_BYTES", n_bytes)


@seeded
@given(texts, st.integers(1, 40), st.integers(1, 4), st.sampled_from(["utf-8", "utf-16-le"]))
def test_sentences_and_counts(content, n_bytes, workers, encoding):
    reader = LineSentence(io.BytesIO(content.encode(encoding)), encoding=encoding)
    with chunked(n_bytes), mock.patch.object(threads, "usable_cpus", lambda: 4):
        found = list(reader._blocks(workers))
    expected = plain_sentences(content)
    assert list(blocks.sentences_of(found)) == expected
    tally = Tally().count(found)
    counts = Counter(word for words in expected for word in words)
    assert list(tally.as_dict().items()) == list(counts.items())
    assert (tally.n_sentences, tally.n_words) == (len(expected), counts.total())


@seeded
@given(texts, st.integers(1, 40), st.integers(1, 4))
def test_long_sentences_are_cut(content, n_bytes, longest):
    def cut(words):
        return [words[i : i + longest] for i in range(0, len(words), longest)]

    expected = plain_sentences(content)
    with chunked(n_bytes):
        lines = list(LineSentence(io.BytesIO(content.encode()), longest))
        stream = list(Text8Corpus(io.BytesIO(content.encode()), longest))
    assert lines == [part for words in expected for part in cut(words)]
    assert stream == cut([word for words in expected for word in words])


@seeded
@given(texts, st.integers(1, 40))
def test_encoding_depends_on_the_sentences_alone(content, n_bytes):
    encoder = encoded.Encoder(["a", "b", "é", "ab"])
    with chunked(n_bytes):
        source = LineSentence(io.BytesIO(content.encode()))._blocks(1)
        from_file = encoded.EncodedCorpus(map(encoder, source), 2)
        from_lists = encoded.EncodedCorpus(
            map(encoder, blocks.sentence_blocks(plain_sentences(content))), 2
        )
    assert from_file.tokens.tolist() == from_lists.tokens.tolist()
    assert from_file.bounds.tolist() == from_lists.bounds.tolist()


@seeded
@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1), max_size=6)), st.integers(1, 7))
def test_integer_sentences(walks, n_tokens):
    ids = np.array([node for walk in walks for node in walk], np.int64)
    corpus = IdSentences(ids, np.cumsum([0, *map(len, walks)]))
    with mock.patch.object(blocks, "BLOCK_TOKENS", n_tokens):
        for found in (corpus._blocks(2), blocks.sentence_blocks(walks)):
            assert list(blocks.sentences_of(found)) == [walk for walk in walks if walk]
    assert list(corpus) == walks


AWKWARD_KEYS = [
    "",
    "a",
    "a\0",
    "\0a",
    "é",
    "\udcc3\udca9",
    "x" * 64,
    "x" * 65,
    "1",
    1,
    b"a",
    ("a",),
]


@seeded
@given(st.lists(st.lists(st.sampled_from(AWKWARD_KEYS) | st.text(), min_size=1)), st.integers(1, 9))
def test_python_sentences(sentences, n_tokens):
    with mock.patch.object(blocks, "BLOCK_TOKENS", n_tokens):
        found = list(blocks.sentence_blocks(sentences))
    assert list(blocks.sentences_of(found)) == sentences
    counts = Counter(key for sentence in sentences for key in sentence)
    assert list(Tally().count(found).as_dict().items()) == list(counts.items())


def test_counts_beyond_32_bits():
    (block,) = blocks.sentence_blocks([["a", "b"]])
    tally = Tally().count([block._replace(counts=np.array([2**31, 2**32]))] * 3)
    assert tally.as_dict() == {"a": 3 * 2**31, "b": 3 * 2**32}


def test_counts_that_would_overflow_are_refused():
    with pytest.raises(ValueError, match="out of range"):
        Tally.of_counts({"a": 2**62, "b": 2**62})
