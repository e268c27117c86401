"""The matrices as the kernel needs them: checked, writable, aligned and padded."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from word2vec_fast.kernels._copies import Pages
from word2vec_fast.system.memory import CACHE_LINE, aligned_zeros, padded_width
from word2vec_fast.system.threads import for_slabs

# Healthy weights are of order 1. Runaway ones can stay finite for many epochs.
DIVERGED = 1e6


def as_trainable(name: str, array: object, shape: tuple[int, int]) -> np.ndarray:
    """The array itself if it can be trained in place, or else a copy that can."""
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype.kind not in "fiu":
        found = f"{array.dtype}{array.shape}" if isinstance(array, np.ndarray) else repr(array)
        raise ValueError(f"{name} must be a real array of shape {shape}, not {found:.60}")
    return np.require(array, np.float32, ["C_CONTIGUOUS", "WRITEABLE", "ALIGNED"])


def working_copy(matrix: np.ndarray, is_paged: bool, workers: int) -> Any:
    """A padded copy, `Pages` of one, or the matrix itself if its rows already fill cache lines."""
    n_rows, size = matrix.shape
    if is_paged:
        return Pages(matrix)
    if size == padded_width(size) and matrix.ctypes.data % CACHE_LINE == 0:
        return matrix
    copy = aligned_zeros(n_rows, padded_width(size))
    for_slabs(lambda rows: np.copyto(copy[rows, :size], matrix[rows]), matrix, workers)
    return copy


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

    def is_sane(self) -> bool:
        copies = (_rows_and_values(rows, working)[1] for _, rows, working in self.origins)
        return all(m.min(initial=0) > -DIVERGED and m.max(initial=0) < DIVERGED for m in copies)

    def write_back(self, and_close: bool = False) -> None:
        """Closing frees each copy before the next is written, which lowers the peak."""
        origins = self.origins if and_close else list(self.origins)
        if and_close:
            del self.inputs, self.word_outputs, self.node_outputs
        while origins:
            original, rows, working = origins.pop(0)
            if working is not original:
                rows, working = _rows_and_values(rows, working)
                original[rows] = working[:, : self.vector_size]


def _rows_and_values(rows: slice | np.ndarray, working: Any) -> tuple[Any, np.ndarray]:
    return working.met() if isinstance(working, Pages) else (rows, working)
