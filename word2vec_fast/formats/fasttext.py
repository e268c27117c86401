"""Reading the input matrix and dictionary of fastText's `.bin` models."""

import codecs
import struct
from typing import IO, Any

import numpy as np

from word2vec_fast.formats import foreign
from word2vec_fast.options import MAX_NGRAM
from word2vec_fast.parameters import RAW_KEY, Parameters
from word2vec_fast.system import files
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.text import BLOCK_BYTES, MAX_WORD_BYTES
from word2vec_fast.vocabulary import Vocabulary

VERSIONS = 11, 12


class _Cursor:
    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self.data, self._at = files.read(stream, BLOCK_BYTES, name), 0

    def _read_on(self) -> None:
        more = files.read(self._stream, BLOCK_BYTES, self._name)
        if not more:
            raise EOFError(f"{self._name} is cut short")
        self.data, self._at = self.data[self._at :] + more, 0

    def take(self, n_bytes: int) -> bytes:
        while len(self.data) - self._at < n_bytes:
            self._read_on()
        self._at += n_bytes
        return self.data[self._at - n_bytes : self._at]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def word(self) -> bytes:
        while (end := self.data.find(b"\0", self._at)) < 0:
            if len(self.data) - self._at > MAX_WORD_BYTES:
                raise ValueError(f"{self._name} is damaged: a word has no end")
            self._read_on()
        return self.take(end + 1 - self._at)[:-1]


def _vocabulary(words: list[bytes], counts: list[int], encoding: str) -> Vocabulary:
    """An undecodable byte is spelt as an escape such as \\xe9, unless another word is spelt so."""
    raw = [word.decode(encoding, "surrogateescape") for word in words]
    keys = [word.decode(encoding, "backslashreplace") for word in words]
    attributes = {"count": np.array(counts, np.int64)}
    if keys != raw:
        intact = set(raw)
        keys = [old if new in intact else new for old, new in zip(raw, keys, strict=True)]
        attributes[RAW_KEY] = np.where(
            np.array(keys, object) != np.array(raw, object), np.array(raw, object), 0
        )
    return Vocabulary(keys, attributes)


def read(source: files.Source, encoding: str = "utf-8") -> Parameters:
    name = files.name_of(source)
    with files.reading(source) as stream:
        cursor = _Cursor(stream, name)
        if not foreign.is_fasttext(cursor.data):
            raise foreign.unexpected(name, cursor.data, "a fastText model")
        has_magic = cursor.data.startswith(foreign.FASTTEXT_MAGIC)
        if has_magic and (version := cursor.unpack("<2i")[1]) not in VERSIONS:
            raise ValueError(
                f"{name} has fastText's format version {version}; only 11 and 12 are known"
            )
        size, *_, n_buckets, min_n, max_n, _, _ = cursor.unpack("<12id")
        _, n_words, n_labels, _ = cursor.unpack("<3iq")
        n_pruned = cursor.unpack("<q")[0] if has_magic else -1
        if n_labels or n_pruned > 0:
            raise ValueError(
                f"{name} is a supervised or pruned fastText model, which is not supported"
            )
        if not (0 <= min_n <= MAX_NGRAM and 0 <= max_n <= MAX_NGRAM):
            raise ValueError(f"{name} is damaged: its n-grams have {min_n} to {max_n} characters")
        words, counts = [], []
        for _ in range(n_words):
            words.append(cursor.word())
            counts.append(cursor.unpack("<qb")[0])
        if has_magic and cursor.unpack("?")[0]:
            raise ValueError(f"{name} is a quantised fastText model, which is not supported")
        shape = cursor.unpack("<2q")
        if shape != (n_words + n_buckets, size) or min(n_words, n_buckets, size - 1) < 0:
            raise ValueError(f"{name} is damaged: its matrix is {shape[0]} by {shape[1]}")
        require_memory(4 * shape[0] * size, name, "use the model's .vec file")
        matrix = np.empty(shape, "<f4")
        values = matrix.reshape(-1)
        for start in range(0, len(values), BLOCK_BYTES // 4):
            part = values[start : start + BLOCK_BYTES // 4]
            part[:] = np.frombuffer(cursor.take(part.nbytes), "<f4")
    vocabulary = _vocabulary(words, counts, encoding)
    if len(vocabulary.index) < len(words):
        raise ValueError(f"{name} is damaged: it holds a word twice")
    own, ngrams = np.split(matrix, [n_words])
    rows = Parameters(
        vocabulary, vectors=np.empty_like(own), vectors_vocab=own, vectors_ngrams=ngrams
    )
    rows.min_n, rows.max_n, rows.ngram_encoding = min_n, max_n, codecs.lookup(encoding).name
    rows.pad_rows()
    rows.derive_vectors()
    return rows
