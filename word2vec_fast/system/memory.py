"""Aligned matrices, and refusing those that cannot fit."""

import os
import resource
from collections.abc import Callable
from pathlib import Path

import numpy as np

CACHE_LINE = 64
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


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


def memory_limit() -> int:
    """The bytes that the machine, its container and `ulimit -v` allow."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limit for limit in limits if limit > 0)


def require_memory(n_bytes: int, subject: str, remedy: str) -> None:
    if n_bytes > (limit := memory_limit()):
        raise MemoryError(
            f"{subject} needs {n_bytes / 1e9:,.1f} GB, and this process may use "
            f"{limit / 1e9:,.1f} GB; {remedy}"
        )
