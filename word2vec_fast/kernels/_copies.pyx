"""Copies of rows: those that a short run meets, a rank's whole matrix, or a thread's hottest."""

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp, memcpy, memset

from word2vec_fast.kernels.atomics cimport N_LOCKS, Lock, acquire, release
from word2vec_fast.kernels.simd cimport CACHE_LINE, LANES, load, splat, store, vec

import numpy as np

from word2vec_fast.kernels.checks import check_indices
from word2vec_fast.system.memory import aligned_empty, aligned_zeros, padded_width


@cython.final
cdef class Pages:
    """Pads each row of `matrix` on its first use. It spares one thread copying the model."""

    def __cinit__(self, matrix):
        self.matrix = matrix
        self.shape = len(matrix), padded_width(matrix.shape[1])
        self.room = aligned_empty(*self.shape)  # costs nothing until it is written
        self.slot_of_row = np.zeros(len(matrix), np.int32)
        self.row_of_slot = np.empty(len(matrix), np.int32)

    cdef float* row(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t size = self.matrix.shape[1]
        cdef float* copy
        if not self.slot_of_row[index]:
            copy = &self.room[self.n_slots, 0]
            memset(copy + self.room.shape[1] - CACHE_LINE, 0, 4 * CACHE_LINE)
            memcpy(copy, &self.matrix[index, 0], 4 * size)
            self.row_of_slot[self.n_slots] = index
            self.n_slots += 1
            self.slot_of_row[index] = self.n_slots
        return &self.room[self.slot_of_row[index] - 1, 0]

    def met(self):
        """(rows, their copies)"""
        return self.row_of_slot.base[:self.n_slots], self.room.base[:self.n_slots]


cdef inline float merge_share(float safe_alpha, float alpha, float least_share) noexcept nogil:
    """How much of a replica's change to a row counts. `training/merging.py` gives the reasons."""
    return 1 if alpha <= safe_alpha else max(safe_alpha / alpha, least_share)


@cython.final
cdef class Replica:
    """One rank's copy of a matrix, beside each row as it was last merged."""

    cdef float[:, ::1] matrix, snapshot
    cdef Py_ssize_t size

    def __cinit__(self, matrix, Py_ssize_t size):
        self.matrix, self.size = matrix, size
        if not 0 < size <= matrix.shape[1]:
            raise ValueError("the size does not match the matrix")
        self.snapshot = np.array(matrix[:, :size])

    def has_changed(self, const int64_t[::1] rows not None):
        cdef uint8_t[::1] flags = np.empty(rows.shape[0], np.uint8)
        cdef Py_ssize_t i
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            flags[i] = 0 != memcmp(
                &self.matrix[rows[i], 0], &self.snapshot[rows[i], 0], 4 * self.size
            )
        return flags.base

    def changes(self, const int64_t[::1] rows not None):
        cdef float[:, ::1] changes = np.empty((rows.shape[0], self.size), np.float32)
        cdef Py_ssize_t i, k
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            mine, old, change = &self.matrix[rows[i], 0], &self.snapshot[rows[i], 0], &changes[i, 0]
            for k in range(self.size):
                change[k] = mine[k] - old[k]
        return changes.base

    def merge(
        self, const int64_t[::1] rows not None, const float[:, ::1] changes not None,
        const float[::1] safe_alphas not None, float alpha, float least_share,
    ):
        """Replace this rank's changes to the rows by a share of all ranks' `changes`."""
        cdef Py_ssize_t i, k, row
        cdef float share
        if changes.shape[1] != self.size or not len(changes) == len(rows) == len(safe_alphas):
            raise ValueError("the changes do not match the rows")
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            row = rows[i]
            share = merge_share(safe_alphas[i], alpha, least_share)
            for k in range(self.size):
                # Rounded in double, so that ranks with and without fused multiply-add agree.
                self.snapshot[row, k] += <double>share * changes[i, k]
            memcpy(&self.matrix[row, 0], &self.snapshot[row, 0], 4 * self.size)


@cython.final
cdef class Rows:
    def __cinit__(self, matrix, safe_alphas):
        """`matrix` is an array or `Pages`. Its first rows are private, one for each safe alpha."""
        if isinstance(matrix, Pages):
            self.pages, matrix, safe_alphas = matrix, (<Pages>matrix).room, ()
        cdef float[:, ::1] copies, whole = matrix
        if matrix is None or whole.size == 0:
            raise ValueError("the matrix is empty")
        self.n_rows, self.stride = whole.shape[0], whole.shape[1]
        self.safe_alphas = np.array(safe_alphas, np.float32)
        self.n_private = min(self.safe_alphas.shape[0], self.n_rows)
        copies = aligned_zeros(2 * self.n_private + 1, self.stride)
        self.owners = whole, copies
        self.shared = &whole[0, 0]
        self.mine, self.snapshot = &copies[0, 0], &copies[self.n_private, 0]

    cdef void exchange(self, Lock* locks, float alpha, float least_share) noexcept nogil:
        """Merge my changes into the shared rows, and copy those afresh. With no locks, only copy.

        Each lock guards a part of the rows, since a race here would lose a whole chunk's change.
        """
        cdef Py_ssize_t part, i, at, n = self.n_private
        cdef vec share, merged
        for part in range(N_LOCKS if n else 0):
            if locks != NULL:
                acquire(locks + part)
            for i in range(part * n // N_LOCKS, (part + 1) * n // N_LOCKS):
                share = splat(merge_share(self.safe_alphas[i], alpha, least_share))
                for at from i * self.stride <= at < (i + 1) * self.stride by LANES:
                    merged = load(self.shared + at)
                    if locks != NULL:
                        merged += share * (load(self.mine + at) - load(self.snapshot + at))
                        store(self.shared + at, merged)
                    store(self.snapshot + at, merged)
                    store(self.mine + at, merged)
            if locks != NULL:
                release(locks + part)
