"""The matrices as the kernel needs them: checked, writable, aligned and padded."""

from dataclasses import dataclass, field

import numpy as np

from word2vec_fast.system.memory import CACHE_LINE, aligned_zeros, padded_width

# Healthy weights are of order 1. Runaway ones can stay finite for many epochs.
DIVERGED = 1e6


def as_trainable(name: str, array: object, shape: tuple[int, int]) -> np.ndarray:
    """The array itself if it can be trained in place, or else a copy that can."""
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype.kind not in "fiu":
        found = f"{array.dtype}{array.shape}" if isinstance(array, np.ndarray) else repr(array)
        raise ValueError(f"{name} must be a real array of shape {shape}, not {found:.60}")
    return np.require(array, np.float32, ["C_CONTIGUOUS", "WRITEABLE", "ALIGNED"])


def padded(matrix: np.ndarray) -> np.ndarray:
    """A working copy, or the matrix itself if its rows already fill cache lines."""
    n_rows, size = matrix.shape
    if size == padded_width(size) and matrix.ctypes.data % CACHE_LINE == 0:
        return matrix
    copy = aligned_zeros(n_rows, padded_width(size))
    copy[:, :size] = matrix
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

    @property
    def matrices(self) -> list[np.ndarray]:
        return [m for m in (self.inputs, self.word_outputs, self.node_outputs) if m is not None]

    def is_sane(self) -> bool:
        return all(m.min() > -DIVERGED and m.max() < DIVERGED for m in self.matrices)

    def write_back(self, and_close: bool = False) -> None:
        """Closing frees each copy before the next is written, which lowers the peak."""
        origins = self.origins if and_close else list(self.origins)
        if and_close:
            del self.inputs, self.word_outputs, self.node_outputs
        while origins:
            original, rows, working = origins.pop(0)
            if working is not original:
                original[rows] = working[:, : self.vector_size]
