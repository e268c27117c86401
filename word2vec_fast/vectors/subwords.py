"""Vectors for any string, from its character n-grams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from word2vec_fast import keys as key_format
from word2vec_fast.formats import fasttext, native
from word2vec_fast.kernels._ngrams import ngram_buckets
from word2vec_fast.keys import Key
from word2vec_fast.options import checked_integer
from word2vec_fast.system import files
from word2vec_fast.vectors import search
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.store import falling_order


class FastTextKeyedVectors(KeyedVectors):
    """A word's vector is the mean of its row in `vectors_vocab` and its n-grams' rows.

    `vectors` holds those means. An unknown word has the mean of its n-grams alone.
    """

    kind = "subwords"

    def __init__(
        self,
        vector_size: int,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 0,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n = min_n, max_n
        self.vectors_vocab: np.ndarray = np.zeros((count, vector_size), dtype)
        self.vectors_ngrams: np.ndarray = np.zeros((bucket, vector_size), dtype)
        self.vectors_vocab_lockf: np.ndarray = np.ones(1, np.float32)
        self.vectors_ngrams_lockf: np.ndarray = np.ones(1, np.float32)

    @property
    def bucket(self) -> int:
        return len(self.vectors_ngrams)

    def ngram_rows(self, words: Sequence[Key]) -> tuple[np.ndarray, np.ndarray]:
        """(offsets, rows of `vectors_ngrams`) for each word."""
        wrapped = key_format.pack([f"<{word}>" for word in words])
        return ngram_buckets(wrapped, self.min_n, self.max_n, self.bucket)

    def __contains__(self, key: Key) -> bool:
        return (isinstance(key, str) and self.bucket > 0) or super().__contains__(key)

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        if self.has_index_for(key) or key not in self:
            return super().get_vector(key, norm)
        _, rows = self.ngram_rows([key])
        vector = self.vectors_ngrams[rows].sum(axis=0) / max(len(rows), 1)
        return search.unit(vector) if norm else vector

    def get_sentence_vector(self, sentence: Sequence[Key]) -> np.ndarray:
        return self.get_mean_vector(sentence)

    def adjust_vectors(self) -> None:
        """Recompute `vectors`, after a change to `vectors_vocab` or `vectors_ngrams`."""
        from scipy import sparse

        n_words = len(self.vectors_vocab)  # keys added by hand come after these
        offsets, rows = self.ngram_rows(self.index_to_key[:n_words])
        ones = np.ones(len(rows), np.float32)
        bags: Any = sparse.csr_array((ones, rows, offsets), shape=(n_words, self.bucket))
        self._make_writable()
        np.add(bags @ self.vectors_ngrams, self.vectors_vocab, out=self.vectors[:n_words])
        self.vectors[:n_words] /= (np.diff(offsets) + 1).astype(np.float32)[:, None]

    def intersect(self, other: KeyedVectors, lockf: float = 0.0) -> None:
        raise TypeError("whole-word vectors cannot replace means of n-grams; use Word2Vec")

    def sort_by_descending_frequency(self) -> None:
        order = falling_order(self.expandos["count"])
        self.vectors_vocab = self.vectors_vocab[order[order < len(self.vectors_vocab)]]
        super().sort_by_descending_frequency()

    _EXTRA_ARRAYS = (
        "vectors_vocab",
        "vectors_ngrams",
        "vectors_vocab_lockf",
        "vectors_ngrams_lockf",
    )

    def _store(self, contents: native.Contents) -> None:
        super()._store(contents)
        contents.document["vectors"].update(min_n=self.min_n, max_n=self.max_n)
        contents.arrays.update(
            {name: np.asarray(getattr(self, name)) for name in self._EXTRA_ARRAYS}
        )

    def _restore_extras(self, contents: native.Contents) -> None:
        for name in ("min_n", "max_n"):
            setattr(self, name, checked_integer(name, contents.document["vectors"][name], 0, 100))
        for name in self._EXTRA_ARRAYS:
            width = () if name.endswith("lockf") else (self.vector_size,)
            setattr(self, name, contents.array(name, (len(contents.arrays[name]), *width), "fiu"))


def load_facebook_vectors(path: files.Source, encoding: str = "utf-8") -> FastTextKeyedVectors:
    """Read the vectors of a fastText `.bin` model, with its n-grams."""
    model = fasttext.read(path, encoding)
    words, ngrams = np.split(model.matrix, [len(model.keys)])
    vectors = FastTextKeyedVectors.from_arrays(model.keys, np.empty_like(words), model.counts)
    vectors.min_n, vectors.max_n = model.min_n, model.max_n
    vectors.vectors_vocab, vectors.vectors_ngrams = words, ngrams
    vectors.adjust_vectors()
    return vectors
