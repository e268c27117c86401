"""Named arrays whose rows follow a vocabulary, and which always give current weights."""

import contextlib
import re
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from word2vec_fast import keys
from word2vec_fast.kernels._ngrams import ngram_buckets
from word2vec_fast.system.memory import Room
from word2vec_fast.system.threads import for_slabs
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
RAW_KEY = "raw_key"  # an attribute: the spelling to hash, where that is not the key's


def _as_bytes(word: str, encoding: str) -> str:
    """The string that packs as the word's bytes in that encoding."""
    parts = re.split("([\udc80-\udcff]+)", word)
    raw = (
        part.encode(encoding, "surrogateescape" if i % 2 else "replace")
        for i, part in enumerate(parts)
    )
    return b"".join(raw).decode("utf-8", "surrogateescape")


def wrapped(word: keys.Key) -> str:
    """As fastText hashes it."""
    return "" if word == keys.BREAK_WORD else f"<{word}>"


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
        self.own_ngrams: Callable[[list[Any]], tuple[np.ndarray, np.ndarray]] | None = None
        self.added: dict[str, Any] = {}  # a file's attributes for the object that holds these
        self.borrower: Borrower | None = None
        self.state = object()  # replaced whenever the arrays may have changed
        self.copied_states: tuple[object, object] | None = None  # a subset's source's, and its own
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
        self.state = object()
        if array is None:
            self.arrays.pop(name, None)
        else:
            self.arrays[name] = array

    def writable(self, name: str) -> np.ndarray:
        """A mapped array becomes a copy."""
        self.state = object()
        if not self.arrays[name].flags.writeable or self.is_in_training:
            self.set(name, np.require(self.arrays[name], requirements="W"))
        return self.arrays[name]

    def snapshot(self) -> dict[str, np.ndarray]:
        """The arrays; copies, if training would go on to change them."""
        with self.settled():
            return {n: np.array(a) if self.is_in_training else a for n, a in self.arrays.items()}

    def remap(self, rows: RowMap) -> None:
        self.state = object()
        for name, array in self.arrays.items():
            owners, fill = ARRAYS[name]
            if owners != "buckets" and not (name.endswith("lockf") and len(array) == 1):
                old_rows = getattr(rows, owners)
                self.arrays[name] = self._room.resized(name, array, rows.n_rows, old_rows, fill)

    @property
    def has_ngrams(self) -> bool:
        return "vectors_ngrams" in self.arrays

    def _hashed(self, spellings: list[str], encoding: str) -> tuple[np.ndarray, np.ndarray]:
        if encoding != "utf-8":
            spellings = [_as_bytes(word, encoding) for word in spellings]
        n_buckets = len(self.arrays["vectors_ngrams"])
        return ngram_buckets(keys.pack(spellings), self.min_n, self.max_n, n_buckets)

    def ngram_rows(self, word: keys.Key) -> np.ndarray:
        """Its rows of `vectors_ngrams`."""
        if self.own_ngrams:
            return self.own_ngrams([word])[1]
        return self._hashed([wrapped(word)], self.ngram_encoding)[1]

    def spellings(self) -> list[str]:
        """What is hashed for each key."""
        spelt = list(map(wrapped, self.vocabulary.keys))
        for row in np.flatnonzero(raw := self.vocabulary.attributes.get(RAW_KEY, ())).tolist():
            spelt[row] = f"<{raw[row]}>"
        for row in np.flatnonzero(self.arrays["whole_words"]).tolist():
            spelt[row] = ""
        return spelt

    def hash_every_word(self) -> None:
        """For rows that were learnt with n-grams for `</s>` too, by gensim or by version 1."""
        if (row := self.vocabulary.index.get(keys.BREAK_WORD)) is not None:
            self.vocabulary.set_attribute(row, RAW_KEY, keys.BREAK_WORD)

    def bags(self) -> tuple[np.ndarray, np.ndarray]:
        """(offsets, rows of `vectors_ngrams`) for the vocabulary."""
        if self.own_ngrams:
            pairs = zip(self.vocabulary.keys, self.arrays["whole_words"], strict=True)
            return self.own_ngrams([None if is_whole else key for key, is_whole in pairs])
        return self._hashed(self.spellings(), self.ngram_encoding)

    def _ngram_sums(self, offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each bag's sum, and its size with the word's own row."""
        from scipy import sparse

        ngrams, rows = self.arrays["vectors_ngrams"], rows[offsets[0] : offsets[-1]]
        shape = len(offsets) - 1, len(ngrams)
        bags: Any = sparse.csr_array((np.ones(len(rows), "f"), rows, offsets - offsets[0]), shape)
        return bags @ ngrams, (np.diff(offsets) + 1).astype(np.float32)[:, None]

    def derive_vectors(self) -> None:
        """Make each word's vector the mean of its own row and its n-grams' rows."""
        (offsets, rows), own = self.bags(), self.arrays["vectors_vocab"]
        self.state = object()
        means = self.arrays["vectors"] = np.require(self.arrays["vectors"], requirements="W")

        def derive(slab: slice) -> None:
            sums, sizes = self._ngram_sums(offsets[slab.start : slab.stop + 1], rows)
            np.divide(np.add(sums, own[slab], out=sums), sizes, out=means[slab])

        for_slabs(derive, means, -1)

    def own_rows_for(self, spellings: list[str], encoding: str) -> np.ndarray:
        """`vectors_vocab` for a program that hashes these, such that it finds the same vectors."""
        self.check_storable()
        own, vectors = np.array(self.arrays["vectors_vocab"]), self.arrays["vectors"]
        offsets, rows = self._hashed(spellings, encoding)

        def correct(slab: slice) -> None:
            sums, sizes = self._ngram_sums(offsets[slab.start : slab.stop + 1], rows)
            differs = ~np.isclose((sums + own[slab]) / sizes, vectors[slab], atol=1e-7).all(axis=1)
            own[slab][differs] = (vectors[slab] * sizes - sums)[differs]

        for_slabs(correct, own, -1)
        return own

    def check_storable(self) -> None:
        if self.own_ngrams:
            raise TypeError(
                "these n-grams come from a subclass's code, which only pickle can store"
            )

    def pad_rows(self) -> None:
        """Give every key its rows. Files may hold only `vectors` for keys added by hand."""
        n_keys = len(self.vocabulary)
        n_own = len(self.arrays.get("vectors_vocab", ()))
        if self.has_ngrams and not len(self.arrays.get("whole_words", ())):
            self.arrays["whole_words"] = np.arange(n_keys) >= n_own
        self.remap(RowMap(n_keys))
        if self.has_ngrams and n_own < n_keys:
            self.arrays["vectors_vocab"][n_own:] = self.arrays["vectors"][n_own:]
