"""Aligned matrices, and arrays that grow."""

import ctypes
import sys
from collections.abc import Callable

import numpy as np

from word2vec_fast.system.threads import for_slabs

CACHE_LINE = 64


def padded_width(vector_size: int) -> int:
    """The floats in a row that fills whole cache lines."""
    return vector_size + -vector_size % (CACHE_LINE // 4)


def aligned_zeros(n_rows: int, width: int) -> np.ndarray:
    return _aligned(np.zeros, n_rows, width)


def aligned_empty(n_rows: int, width: int) -> np.ndarray:
    return _aligned(np.empty, n_rows, width)


def _aligned(allocate: Callable[..., np.ndarray], n_rows: int, width: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line."""
    block = allocate(n_rows * width + CACHE_LINE // 4, np.float32)
    start = -block.ctypes.data % CACHE_LINE // 4
    return block[start : start + n_rows * width].reshape(n_rows, width)


def padded(matrix: np.ndarray, workers: int) -> np.ndarray:
    """A copy whose rows fill cache lines, or the matrix itself if they do and can be written."""
    n_rows, size = matrix.shape
    is_aligned = size == padded_width(size) and matrix.ctypes.data % CACHE_LINE == 0
    if is_aligned and matrix.flags.carray:
        return matrix
    copy = aligned_zeros(n_rows, padded_width(size))
    for_slabs(lambda rows: np.copyto(copy[rows, :size], matrix[rows]), matrix, workers)
    return copy


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed, which after reading a corpus is tens of MB."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Room:
    """Spare rows beyond named arrays, which keep a loop of single additions linear."""

    def __init__(self) -> None:
        self._spare: dict[str, np.ndarray] = {}

    def forget(self, name: str) -> None:
        self._spare.pop(name, None)

    def resized(
        self, name: str, array: np.ndarray, n_rows: int, rows: np.ndarray | None, fill: int = 0
    ) -> np.ndarray:
        """array[rows], or all of it, and then rows of `fill` up to `n_rows`."""
        array = np.asarray(array) if rows is None else np.asarray(array)[rows]
        if len(array) >= n_rows:
            if rows is not None:
                self.forget(name)
            return array
        spare = self._spare.get(name)
        is_reusable = spare is not None and len(spare) >= n_rows
        if not is_reusable or array.__array_interface__ != spare[: len(array)].__array_interface__:  # type: ignore[index]
            shape = n_rows + len(array) // 4, *array.shape[1:]
            is_matrix = array.ndim == 2 and array.dtype == np.float32
            self._spare[name] = aligned_zeros(*shape) if is_matrix else np.zeros(shape, array.dtype)
            self._spare[name][: len(array)] = array
        elif not fill:
            self._spare[name][len(array) : n_rows] = 0
        if fill:
            self._spare[name][len(array) : n_rows] = fill
        return self._spare[name][:n_rows]
