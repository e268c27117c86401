"""Reading and writing fastText's `.bin` models."""

import codecs
import re
import struct
from typing import IO, Any, NamedTuple

import numpy as np

from word2vec_fast.formats import foreign
from word2vec_fast.options import MAX_NGRAM
from word2vec_fast.parameters import RAW_KEY, Parameters, wrapped
from word2vec_fast.system import files, outputs
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.text import BLOCK_BYTES, MAX_WORD_BYTES
from word2vec_fast.vocabulary import Vocabulary

VERSIONS = 11, 12
CBOW, SKIP_GRAM, SUPERVISED = 1, 2, 3
TREE, NEGATIVES, SOFTMAX = 1, 2, 3
_HEADER = "<12id"
_ENTRY = re.compile(rb"([^\0]*+)\0(.{8}).", re.DOTALL)


class Header(NamedTuple):
    size: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    min_n: int
    max_n: int
    lr_update_rate: int
    sample: float


class Contents(NamedTuple):
    header: Header
    rows: Parameters
    outputs: Any  # the output matrix, if it was asked for
    n_tokens: int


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

    def entries(self, n: int) -> tuple[list[bytes], np.ndarray]:
        """Words and their counts."""
        found: list[tuple[bytes, bytes]] = []
        while len(found) < n:
            if entry := _ENTRY.match(self.data, self._at):
                self._at = entry.end()
                found.append(entry.groups())  # type: ignore[arg-type]
            elif len(self.data) - self._at > MAX_WORD_BYTES:
                raise ValueError(f"{self._name} is damaged: a word has no end")
            else:
                self._read_on()
        counts = np.frombuffer(b"".join([count for _, count in found]), "<i8")
        return [word for word, _ in found], counts

    def fill(self, array: np.ndarray) -> None:
        held = self.take(min(len(array), len(self.data) - self._at))
        array[: (n_filled := len(held))] = np.frombuffer(held, np.uint8)
        while n_filled < len(array):
            with files.naming_failures(self._name):
                n_read = self._stream.readinto(array[n_filled : n_filled + 16 * BLOCK_BYTES])  # type: ignore[attr-defined]
            if not n_read:
                raise EOFError(f"{self._name} is cut short")
            n_filled += n_read


def _vocabulary(words: list[bytes], counts: np.ndarray, encoding: str) -> Vocabulary:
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


def _matrix(cursor: _Cursor, name: str, has_magic: bool, shape: tuple[int, int]) -> np.ndarray:
    if has_magic and cursor.unpack("?")[0]:
        raise ValueError(f"{name} is a quantised fastText model, which is not supported")
    if (found := cursor.unpack("<2q")) != shape or shape[1] < 1:
        raise ValueError(f"{name} is damaged: a matrix is {found[0]} by {found[1]}")
    require_memory(4 * shape[0] * shape[1], name, "use the model's .vec file")
    matrix = np.empty(shape, "<f4")
    cursor.fill(matrix.reshape(-1).view(np.uint8))
    return matrix


def read(source: files.Source, encoding: str = "utf-8", with_outputs: bool = False) -> Contents:
    name = files.name_of(source)
    with files.reading(source) as stream:
        cursor = _Cursor(stream, name)
        if not foreign.is_fasttext(cursor.data):
            raise foreign.unexpected(name, cursor.data, "a fastText model")
        has_magic = cursor.data.startswith(foreign.FASTTEXT_MAGIC)
        if (version := cursor.unpack("<2i")[1] if has_magic else VERSIONS[0]) not in VERSIONS:
            raise ValueError(
                f"{name} has fastText's format version {version}; only 11 and 12 are known"
            )
        header = Header._make(cursor.unpack(_HEADER))
        if with_outputs and header.model == SUPERVISED:
            raise NotImplementedError(
                f"{name} is a classifier; load_facebook_vectors reads its word vectors"
            )
        n_entries, n_words, _, n_tokens = cursor.unpack("<3iq")
        if has_magic and cursor.unpack("<q")[0] >= 0:
            raise ValueError(
                f"{name} is a pruned, quantised fastText model, which is not supported"
            )
        lengths = header.min_n, header.max_n * (header.model != SUPERVISED or version > 11)
        if (
            min(*lengths, header.bucket, n_words, n_entries - n_words) < 0
            or max(lengths) > MAX_NGRAM
        ):
            raise ValueError(f"{name} is damaged: a size in its header is out of range")
        words, counts = cursor.entries(n_entries)
        matrix = _matrix(cursor, name, has_magic, (n_words + header.bucket, header.size))
        second = _matrix(cursor, name, has_magic, (n_words, header.size)) if with_outputs else None
    vocabulary = _vocabulary(words[:n_words], counts[:n_words], encoding)  # labels come last
    del words
    if len(vocabulary.index) < n_words:
        raise ValueError(f"{name} is damaged: it holds a word twice")
    own, ngrams = np.split(matrix, [n_words])
    if header.model == SUPERVISED and not lengths[1]:  # the buckets are for pairs of words
        own, ngrams = own.copy(), ngrams[:0].copy()
    rows = Parameters(
        vocabulary, vectors=np.empty_like(own), vectors_vocab=own, vectors_ngrams=ngrams
    )
    rows.min_n, rows.max_n, rows.ngram_encoding = *lengths, codecs.lookup(encoding).name
    rows.pad_rows()
    rows.derive_vectors()
    return Contents(header, rows, second, n_tokens)


def write(target: files.Source, contents: Contents, encoding: str | None) -> None:
    (header, rows, output_rows, n_tokens), vocabulary = contents, contents.rows.vocabulary
    encoding = codecs.lookup(encoding or rows.ngram_encoding).name
    raw = vocabulary.attributes.get(RAW_KEY, [None] * len(vocabulary))
    words = [spelling or key for key, spelling in zip(vocabulary.keys, raw, strict=True)]
    for word in words:
        if not isinstance(word, str) or "\0" in word:
            raise ValueError(f"fastText's words are text without NUL, and {word!r:.60} is not")
    own, n = rows.own_rows_for(list(map(wrapped, words)), encoding), len(words)
    entries = b"".join(
        word.encode(encoding, "surrogateescape") + struct.pack("<xqx", count)
        for word, count in zip(words, vocabulary.counts.tolist(), strict=True)
    )
    with outputs.writing(target) as out:
        out.write(foreign.FASTTEXT_MAGIC + struct.pack("<i", VERSIONS[-1]))
        out.write(struct.pack(_HEADER, *header) + struct.pack("<3i2q", n, n, 0, n_tokens, -1))
        out.write(entries)
        for parts in ([own, rows.arrays["vectors_ngrams"]], [output_rows]):
            out.write(struct.pack("<x2q", sum(map(len, parts)), header.size))
            for part in parts:
                out.write(np.ascontiguousarray(part, "<f4").reshape(-1).view(np.uint8).data)
