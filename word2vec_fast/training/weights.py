"""The matrices as the kernel needs them: checked, writable, aligned and padded."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from word2vec_fast.kernels._copies import Pages
from word2vec_fast.options import Options
from word2vec_fast.parameters import Parameters
from word2vec_fast.system.memory import aligned_zeros, padded, padded_width
from word2vec_fast.system.threads import for_slabs

# Healthy weights are of order 1. Runaway ones can stay finite for many epochs.
DIVERGED = 1e6


def as_trainable(
    name: str, array: object, shape: tuple[int, int], learns: bool = True
) -> np.ndarray:
    """The array itself if it can be trained in place, or else a copy that can."""
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype.kind not in "fiu":
        found = f"{array.dtype}{array.shape}" if isinstance(array, np.ndarray) else repr(array)
        raise ValueError(f"{name} must be a real array of shape {shape}, not {found:.60}")
    return np.require(array, np.float32, ["C", "A", "W"] if learns else ["C", "A"])


def _without_padding(working: np.ndarray, size: int) -> np.ndarray:
    """The rows, moved together in their own memory."""
    rows = working.reshape(-1)[: len(working) * size].reshape(-1, size)
    for_slabs(lambda slab: np.copyto(rows[slab], working[slab, :size]), rows, workers=1)
    return rows


@dataclass
class Weights:
    vector_size: int
    inputs: np.ndarray  # (n_words + n_ngrams, padded width)
    word_outputs: np.ndarray | None = None  # (n_words, padded width)
    node_outputs: np.ndarray | None = None  # the same, for hierarchical softmax
    locks: np.ndarray | None = None  # a factor on each input row's updates
    bags: tuple[np.ndarray, np.ndarray] | None = None  # (offsets, input rows) by word
    # (the caller's array, its rows, their working copy)
    origins: list[tuple[np.ndarray, slice | np.ndarray, np.ndarray]] = field(default_factory=list)
    after_writing: Callable[[], None] = lambda: None
    # By the id of a working copy: how it takes the place of an array that nobody else has seen.
    heirs: dict[int, Callable[[np.ndarray], None]] = field(default_factory=dict)

    def is_sane(self) -> bool:
        copies = (_rows_and_values(rows, working)[1] for _, rows, working in self.origins)
        return all(m.min(initial=0) > -DIVERGED and m.max(initial=0) < DIVERGED for m in copies)

    def write_back(self, and_close: bool = False) -> None:
        """Closing frees each copy before the next is written, which lowers the peak."""
        if and_close:
            del self.inputs, self.word_outputs, self.node_outputs
        for _ in range(len(self.origins)):
            original, rows, working = self.origins[0]
            if and_close and id(working) in self.heirs:
                self.heirs.pop(id(working))(_without_padding(working, self.vector_size))
            elif working is not original:
                rows, working = _rows_and_values(rows, working)
                original[rows] = working[:, : self.vector_size]
            self.origins = self.origins[1:] + self.origins[: 0 if and_close else 1]
        self.after_writing()


def _rows_and_values(rows: slice | np.ndarray, working: Any) -> tuple[Any, np.ndarray]:
    return working.met() if isinstance(working, Pages) else (rows, working)


def _locks(inputs: Parameters, matrix: str, n_rows: int) -> np.ndarray:
    factors = np.asarray(inputs.get(f"{matrix}_lockf"), np.float32)
    if factors.shape not in ((1,), (n_rows,)) or not np.isfinite(factors).all():
        raise ValueError(
            f"{matrix}_lockf must hold 1 or {n_rows} finite numbers, not {factors.shape}"
        )
    return np.broadcast_to(factors, n_rows)


def open_weights(
    inputs: Parameters,
    outputs: Parameters,
    options: Options,
    is_paged: bool,
    learns: bool = True,
    are_unseen: bool = False,
) -> Weights:
    """Unless they learn, the caller's arrays stay the same objects, mapped or not.

    If they `are_unseen` until the run ends, they are freed, and their copies replace them.
    """
    n_words, size = len(inputs.vocabulary), options.vector_size
    origins: list[Any] = []
    heirs: dict[int, Any] = {}

    def checked(owner: Parameters, name: str, n_rows: int = n_words) -> np.ndarray:
        matrix = as_trainable(name, owner.get(name), (n_rows, size), learns)
        if learns:
            owner.arrays[name] = matrix
        return matrix

    def working(owner: Parameters, name: str) -> Any:
        matrix = checked(owner, name)
        copy = Pages(matrix) if is_paged else padded(matrix, options.workers)
        if are_unseen and not is_paged and copy is not matrix:
            owner.set(name, matrix := aligned_zeros(*matrix.shape))  # no memory until written
            heirs[id(copy)] = functools.partial(owner.arrays.__setitem__, name)
        origins.append((matrix, slice(None), copy))
        return copy

    if inputs.has_ngrams:
        # Only the buckets that the vocabulary uses are copied, after the words' own rows.
        own = checked(inputs, "vectors_vocab")
        ngrams = checked(inputs, "vectors_ngrams", len(inputs.arrays["vectors_ngrams"]))
        offsets, buckets = inputs.bags()
        used, rows = np.unique(buckets, return_inverse=True)
        both = aligned_zeros(n_words + len(used), padded_width(size))
        both[:n_words, :size], both[n_words:, :size] = own, ngrams[used]
        origins += [(own, slice(None), both[:n_words]), (ngrams, used, both[n_words:])]
        bag_rows = np.insert(rows + n_words, offsets[:-1], np.arange(n_words)).astype(np.int32)
        bags = offsets + np.arange(n_words + 1), bag_rows
        weights = Weights(size, both, bags=bags, after_writing=inputs.derive_vectors)
        ngram_locks = _locks(inputs, "vectors_ngrams", len(ngrams))[used]
        locks = np.append(_locks(inputs, "vectors_vocab", n_words), ngram_locks)
    else:
        weights, locks = (
            Weights(size, working(inputs, "vectors")),
            _locks(inputs, "vectors", n_words),
        )
    weights.locks, weights.origins = None if (locks == 1).all() else np.array(locks), origins
    weights.heirs = heirs
    for name in options.outputs:
        setattr(
            weights, "node_outputs" if name == "syn1" else "word_outputs", working(outputs, name)
        )
    return weights
