"""Vectors for any string, from its character n-grams."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from word2vec_fast import forwarding
from word2vec_fast.formats import fasttext
from word2vec_fast.keys import Key
from word2vec_fast.system import files
from word2vec_fast.vectors import search
from word2vec_fast.vectors.keyed_vectors import KeyedVectors


class FastTextKeyedVectors(KeyedVectors):
    """`KeyedVectors` in which a word's vector is the mean of its own row and its n-grams' rows.

    `vectors` holds those means. An unknown word has the mean of its n-grams alone. A vector that
    is added or assigned belongs to the whole word, which then has no n-grams.

    Parameters
    ----------
    vector_size, count, dtype
        As for `KeyedVectors`.
    min_n, max_n, bucket
        As for `FastText`.
    """

    _kind = "subwords"
    vectors_vocab: np.ndarray = forwarding.array("_rows", "vectors_vocab", "Each word's own row.")
    vectors_ngrams: np.ndarray = forwarding.array("_rows", "vectors_ngrams", "Each bucket's row.")
    vectors_vocab_lockf: np.ndarray = forwarding.array(
        "_rows", "vectors_vocab_lockf", "A factor on the updates of `vectors_vocab`."
    )
    vectors_ngrams_lockf: np.ndarray = forwarding.array(
        "_rows", "vectors_ngrams_lockf", "A factor on the updates of `vectors_ngrams`."
    )
    min_n: int = forwarding.attribute("_rows", "min_n", "The characters in the shortest n-gram.")
    max_n: int = forwarding.attribute("_rows", "max_n", "The characters in the longest n-gram.")
    _ngram_encoding: str = forwarding.attribute("_rows", "ngram_encoding", "")
    _own_ngrams: Any = forwarding.attribute("_rows", "own_ngrams", "")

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
        self.min_n, self.max_n, self.vectors_vocab = min_n, max_n, self.vectors.copy()
        self.vectors_ngrams = np.zeros((bucket, vector_size), dtype)
        self.vectors_vocab_lockf, self.vectors_ngrams_lockf = np.ones((2, 1), np.float32)
        self._rows.pad_rows()

    def __getstate__(self) -> dict[str, Any]:
        names = "min_n", "max_n", "_ngram_encoding", "_own_ngrams"
        return super().__getstate__() | {name: getattr(self, name) for name in names}

    @property
    def bucket(self) -> int:
        """The number of rows for n-grams."""
        return len(self._rows.arrays["vectors_ngrams"])

    def __contains__(self, key: Key) -> bool:
        return (isinstance(key, str) and self.bucket > 0) or super().__contains__(key)

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """Get the vector of any string `key`; of length 1 if `norm`."""
        if self.has_index_for(key) or key not in self:
            return super().get_vector(key, norm)
        rows = self._rows.ngram_rows(key)
        vector = self.vectors_ngrams[rows].sum(axis=0) / max(len(rows), 1)
        return search.unit(vector) if norm else vector

    def get_sentence_vector(self, sentence: Iterable[Key]) -> np.ndarray:
        """Average the vectors of the tokens in `sentence`, each at length 1, if it has one."""
        vectors = search.unit(self.embedding_matrix(sentence, missing=0))
        return vectors.sum(axis=0) / max(np.count_nonzero(vectors.any(axis=1)), 1)

    def adjust_vectors(self) -> None:
        """Recompute `vectors`, after a change to `vectors_vocab` or `vectors_ngrams`."""
        with self._rows.settled():
            self._rows.derive_vectors()


def load_facebook_vectors(
    path: files.Source, encoding: str = "utf-8", *, key_type: type | None = None
) -> FastTextKeyedVectors:
    """Read the vectors of an unquantised fastText `.bin` model, with its n-grams.

    Parameters
    ----------
    path
        A path or an open file.
    encoding
        Of the model's words.
    key_type
        As for `KeyedVectors.load_word2vec_format`.
    """
    return FastTextKeyedVectors._around(fasttext.read(path, encoding).rows, key_type)
