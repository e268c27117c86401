"""Aligned matrices."""

from collections.abc import Callable

import numpy as np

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
