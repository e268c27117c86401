"""A sparse matrix times a dense one, built once for each instruction set."""

from libc.stdint cimport int32_t, int64_t

from word2vec_fast.kernels.simd cimport LANES, prefetch_row
from word2vec_fast.kernels.tiles cimport add_scaled, pool

import numpy as np

from word2vec_fast.kernels.checks import check_indices

cdef enum:
    BATCH = 32  # rows added up in registers, while the next as many are fetched


def multiply(
    const float[::1] values not None, const int32_t[::1] columns not None,
    const int64_t[::1] offsets not None, const float[:, ::1] dense not None,
    float[:, ::1] out not None,
):
    """out += (values, columns, offsets) @ dense, for CSR arrays and rows of whole vectors."""
    cdef Py_ssize_t i, j, n, at, width = dense.shape[1], end = columns.shape[0] - 1
    cdef float* rows[BATCH]
    cdef float[::1] part = np.empty(width, np.float32)
    if width % LANES or (out.shape[0] + 1, out.shape[1]) != (offsets.shape[0], width):
        raise ValueError("the matrices do not match")
    check_indices(offsets, min(values.shape[0], columns.shape[0]) + 1)
    check_indices(columns, dense.shape[0])
    with nogil:
        for i in range(out.shape[0]):
            for at from offsets[i] <= at < offsets[i + 1] by BATCH:
                n = min(offsets[i + 1] - at, <int64_t>BATCH)
                for j in range(n):
                    rows[j] = <float*>&dense[columns[at + j], 0]
                    prefetch_row(&dense[columns[min(at + j + BATCH, end)], 0], width, False)
                pool(&part[0], rows, n, 1, width, False, &values[at])
                add_scaled(&out[i, 0], &part[0], 1, width)
