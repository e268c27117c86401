"""Weighted sums of rows, on threads."""

import itertools
from collections import deque

import numpy as np

from word2vec_fast import kernels
from word2vec_fast.system.memory import aligned_zeros, padded, padded_width
from word2vec_fast.system.threads import ordered_map

_JOB_VALUES = 1 << 26


def product(
    sparse: tuple[np.ndarray, np.ndarray, np.ndarray], dense: np.ndarray, workers: int
) -> np.ndarray:
    """Of CSR arrays (float32 values, columns, offsets) and a matrix. Threads leave no trace."""
    (values, columns, offsets), size = sparse, dense.shape[1]
    dense, out = padded(dense, workers), aligned_zeros(len(offsets) - 1, padded_width(size))
    multiply = kernels.load("kernels._products").multiply

    def job(rows: tuple[int, int]) -> None:
        bounds = offsets[rows[0] : rows[1] + 1].astype(np.int64)
        cells = slice(bounds[0], bounds[-1])
        some = columns[cells].astype(np.int32, copy=False)
        multiply(values[cells], some, bounds - bounds[0], dense, out[slice(*rows)])

    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], _JOB_VALUES // size))
    deque(ordered_map(job, itertools.pairwise([*np.unique(cuts), len(out)]), workers), maxlen=0)
    return out[:, :size]
