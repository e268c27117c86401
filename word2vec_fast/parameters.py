"""Named arrays whose rows follow a vocabulary, and which always give current weights."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from word2vec_fast import keys
from word2vec_fast.kernels._ngrams import ngram_buckets
from word2vec_fast.system.memory import Room
from word2vec_fast.vocabulary import RowMap, Vocabulary

# name: (what has a row in it, the value of a new row). A lock of one value holds for all rows.
ARRAYS = {
    "vectors": ("words", 0),
    "vectors_lockf": ("words", 1),
    "syn1neg": ("words", 0),
    "syn1": ("nodes", 0),
    "vectors_vocab": ("words", 0),
    "vectors_vocab_lockf": ("words", 1),
    "whole_words": ("words", 0),  # true for those that have no n-grams
    "vectors_ngrams": ("buckets", 0),
    "vectors_ngrams_lockf": ("buckets", 1),
}
RAW_KEY = "raw_key"  # an attribute: the spelling to hash, where a key's bytes had to be repaired


def _as_bytes(word: str, encoding: str) -> str:
    """The string that packs as the word's bytes in that encoding."""
    parts = re.split("([\udc80-\udcff]+)", word)
    raw = (
        part.encode(encoding, "surrogateescape" if i % 2 else "replace")
        for i, part in enumerate(parts)
    )
    return b"".join(raw).decode("utf-8", "surrogateescape")


class Borrower(Protocol):
    """A trainer, which works on copies."""

    is_ahead: bool  # of the arrays

    @property
    def has_copies(self) -> bool: ...

    def settled(self) -> contextlib.AbstractContextManager[None]: ...


class Parameters:
    def __init__(self, vocabulary: Vocabulary, **arrays: np.ndarray) -> None:
        self.vocabulary, self.arrays = vocabulary, arrays
        self.min_n = self.max_n = 0  # characters in an n-gram
        self.ngram_encoding = "utf-8"  # of the bytes that are hashed
        self.added: dict[str, Any] = {}  # a file's attributes for the object that holds these
        self.borrower: Borrower | None = None
        self._room = Room()
        vocabulary.followers.add(self)

    @property
    def is_in_training(self) -> bool:
        return self.borrower is not None

    def settled(self) -> contextlib.AbstractContextManager[None]:
        """Within the block, the arrays are current and no training changes them."""
        borrower = self.borrower
        return borrower.settled() if borrower else contextlib.nullcontext()

    def get(self, name: str) -> Any:
        """The array, or None."""
        if (borrower := self.borrower) and borrower.is_ahead:
            with borrower.settled():
                pass
        return self.arrays.get(name)

    def set(self, name: str, array: np.ndarray | None) -> None:
        if (borrower := self.borrower) and borrower.has_copies:
            raise RuntimeError(f"while the model is training, only a callback may assign {name}")
        self._room.forget(name)
        if array is None:
            self.arrays.pop(name, None)
        else:
            self.arrays[name] = array

    def writable(self, name: str) -> np.ndarray:
        """A mapped array becomes a copy."""
        if not self.arrays[name].flags.writeable or self.is_in_training:
            self.set(name, np.require(self.arrays[name], requirements="W"))
        return self.arrays[name]

    def snapshot(self) -> dict[str, np.ndarray]:
        """The arrays; copies, if training would go on to change them."""
        with self.settled():
            return {n: np.array(a) if self.is_in_training else a for n, a in self.arrays.items()}

    def remap(self, rows: RowMap) -> None:
        for name, array in self.arrays.items():
            owners, fill = ARRAYS[name]
            if owners != "buckets" and not (name.endswith("lockf") and len(array) == 1):
                old_rows = getattr(rows, owners)
                self.arrays[name] = self._room.resized(name, array, rows.n_rows, old_rows, fill)

    @property
    def has_ngrams(self) -> bool:
        return "vectors_ngrams" in self.arrays

    def ngram_rows(self, words: Sequence[keys.Key]) -> tuple[np.ndarray, np.ndarray]:
        """(offsets, rows of `vectors_ngrams`) for each word; none for None or `</s>`."""
        spelt = ["" if word is None or word == keys.BREAK_WORD else f"<{word}>" for word in words]
        if self.ngram_encoding != "utf-8":
            spelt = [_as_bytes(word, self.ngram_encoding) for word in spelt]
        wrapped = keys.pack(spelt)
        return ngram_buckets(wrapped, self.min_n, self.max_n, len(self.arrays["vectors_ngrams"]))

    def bags(self) -> tuple[np.ndarray, np.ndarray]:
        """`ngram_rows` of the vocabulary."""
        words = list(self.vocabulary.keys)
        for row in np.flatnonzero(raw := self.vocabulary.attributes.get(RAW_KEY, ())).tolist():
            words[row] = raw[row]
        for row in np.flatnonzero(self.arrays["whole_words"]).tolist():
            words[row] = None
        return self.ngram_rows(words)

    def derive_vectors(self) -> None:
        """Make each word's vector the mean of its own row and its n-grams' rows."""
        from scipy import sparse

        (offsets, rows), ngrams = self.bags(), self.arrays["vectors_ngrams"]
        shape = len(offsets) - 1, len(ngrams)
        bags: Any = sparse.csr_array((np.ones(len(rows), np.float32), rows, offsets), shape)
        means = self.arrays["vectors"] = np.require(self.arrays["vectors"], requirements="W")
        np.add(bags @ ngrams, self.arrays["vectors_vocab"], out=means)
        means /= (np.diff(offsets) + 1).astype(np.float32)[:, None]

    def pad_rows(self) -> None:
        """Give every key its rows. Files may hold only `vectors` for keys added by hand."""
        n_keys = len(self.vocabulary)
        n_own = len(self.arrays.get("vectors_vocab", ()))
        if self.has_ngrams and not len(self.arrays.get("whole_words", ())):
            self.arrays["whole_words"] = np.arange(n_keys) >= n_own
        self.remap(RowMap(n_keys))
        if self.has_ngrams and n_own < n_keys:
            self.arrays["vectors_vocab"][n_own:] = self.arrays["vectors"][n_own:]
