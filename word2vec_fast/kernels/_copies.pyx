"""Copies of rows, and how they are merged: those that a lane or a short run meets, a thread's
hottest, or a rank's whole matrix. `training/merging.py` gives the reasons for the rule.
"""

cimport cython
from libc.math cimport NAN, ldexpf
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from word2vec_fast.kernels.atomics cimport N_LOCKS, Lock, acquire, release
from word2vec_fast.kernels.simd cimport (
    CACHE_LINE, LANES, load, prefetch, prefetch_row, splat, store, vec,
)

import numpy as np

from word2vec_fast.kernels.checks import check_indices
from word2vec_fast.system.memory import aligned_empty, aligned_zeros, padded_width

cdef enum:
    AHEAD = 8  # rows between a prefetch and its use
    NOT_FINITE = 255  # the exponent of such a float

ctypedef fused Whole:
    int16_t
    int32_t


cdef inline float merge_share(float safe_alpha, float alpha, float least_share) noexcept nogil:
    return 1 if alpha <= safe_alpha else max(safe_alpha / alpha, least_share)


cdef inline void merge_row(
    float* target, const float* base, float** copies, Py_ssize_t n_copies, float share,
    Py_ssize_t width,
) noexcept nogil:
    """Add a share of each copy's change from `base`, in their order."""
    cdef Py_ssize_t i, k
    cdef vec change
    for k from 0 <= k < width by LANES:
        change = load(copies[0] + k) - load(base + k)
        for i in range(1, n_copies):
            change += load(copies[i] + k) - load(base + k)
        store(target + k, load(target + k) + splat(share) * change)


@cython.final
cdef class Pages:
    """A padded copy of each row of `matrix`, made on its first use."""

    def __cinit__(self, matrix, n_rows=None):
        self.matrix = matrix
        self.shape = len(matrix), padded_width(matrix.shape[1])
        self.slot_of_row = np.zeros(len(matrix), np.int32)
        self.is_met = np.zeros(len(matrix) // 64 + 1, np.uint64)
        self.room = aligned_empty(0, self.shape[1])
        self.reserve(len(matrix) if n_rows is None else n_rows)

    cdef reserve(self, Py_ssize_t n_rows):
        """Room for this many copies, which costs no memory until it is written."""
        n_rows = max(min(n_rows, self.matrix.shape[0]), 1)
        if n_rows > self.room.shape[0]:
            self.clear()
            self.room = aligned_empty(n_rows, self.shape[1])
            self.row_of_slot = np.empty(n_rows, np.int32)

    cdef float* add(self, Py_ssize_t index) noexcept nogil:
        cdef float* copy = &self.room[self.n_slots, 0]
        cdef Py_ssize_t later = min(self.n_slots + AHEAD, self.room.shape[0] - 1)
        memset(copy + self.room.shape[1] - CACHE_LINE, 0, 4 * CACHE_LINE)
        memcpy(copy, &self.matrix[index, 0], 4 * self.matrix.shape[1])
        prefetch_row(&self.room[later, 0], self.room.shape[1], True)
        self.row_of_slot[self.n_slots] = index
        self.n_slots += 1
        self.slot_of_row[index] = self.n_slots
        self.is_met[index >> 6] |= <uint64_t>1 << (index & 63)
        return copy

    cdef void clear(self) noexcept nogil:
        cdef Py_ssize_t slot
        for slot in range(self.n_slots):
            self.slot_of_row[self.row_of_slot[slot]] = 0
            self.is_met[self.row_of_slot[slot] >> 6] = 0
        self.n_slots = 0

    cdef void merge(
        self, void** lanes, Py_ssize_t n_lanes, const float* safe_alphas, float alpha,
        float least_share,
    ) noexcept nogil:
        """Merge my part of the rows that I have met. One of the lanes that met a row does that."""
        cdef float* copies[AHEAD][MAX_LANES]
        cdef Py_ssize_t n_copies[AHEAD]
        cdef Py_ssize_t rows[AHEAD]
        cdef void* holders[MAX_LANES]
        cdef Py_ssize_t i, at, row, place, slot = 0, n_found = 0, n_merged = 0
        cdef Py_ssize_t width = self.room.shape[1]
        cdef uint32_t n
        cdef float* target
        cdef float share
        while slot < self.n_slots or n_merged < n_found:
            if slot == self.n_slots or n_found - n_merged == AHEAD:
                at, n_merged = n_merged % AHEAD, n_merged + 1
                target = <float*>&self.matrix[rows[at], 0]
                if n_copies[at] == 1:
                    memcpy(target, copies[at][0], 4 * width)
                    continue
                share = merge_share(safe_alphas[rows[at]], alpha, least_share)
                share = max(share, <float>1 / n_copies[at])
                merge_row(target, target, copies[at], n_copies[at], share, width)
                continue
            row, slot, n = self.row_of_slot[slot], slot + 1, 0
            for i in range(n_lanes):
                holders[n] = lanes[i]
                n += (<Pages>lanes[i]).is_met[row >> 6] >> (row & 63) & 1
            if holders[<uint32_t>row % n] != <void*>self:
                continue
            at, n_found = n_found % AHEAD, n_found + 1
            rows[at], n_copies[at] = row, n
            prefetch(&safe_alphas[row])
            prefetch_row(&self.matrix[row, 0], width, True)
            for i in range(n):
                place = slot if n == 1 else (<Pages>holders[i]).slot_of_row[row]
                copies[at][i] = &(<Pages>holders[i]).room[place - 1, 0]
                prefetch_row(copies[at][i], width, False)

    def met(self):
        """(rows, their copies)"""
        return self.row_of_slot.base[:self.n_slots], self.room.base[:self.n_slots]


@cython.final
cdef class Replica:
    """One rank's copy of a padded matrix, beside each row as it was last merged.

    Changes travel as whole numbers, whose sum is the same in any order. Each row's are scaled
    by the largest exponent that any rank has for it, and lie within ±`limit`.
    """

    cdef float[:, ::1] matrix, snapshot, scratch
    cdef Py_ssize_t size, width

    def __cinit__(self, matrix, Py_ssize_t size):
        self.matrix, self.size, self.width = matrix, size, matrix.shape[1]
        if size < 1 or padded_width(size) != self.width:
            raise ValueError("the size does not match the matrix")
        self.snapshot, self.scratch = aligned_empty(*matrix.shape), aligned_zeros(2, self.width)
        self.snapshot[...] = self.matrix

    cdef inline void look_ahead(self, const int64_t[::1] rows, Py_ssize_t i) noexcept nogil:
        cdef int64_t row = rows[min(i + AHEAD, rows.shape[0] - 1)]
        prefetch_row(&self.matrix[row, 0], self.width, True)
        prefetch_row(&self.snapshot[row, 0], self.width, True)

    def exponents(self, const int64_t[::1] rows not None):
        """Of each row's largest change, as a float stores it; 0 for none."""
        cdef uint8_t[::1] found = np.empty(rows.shape[0], np.uint8)
        cdef Py_ssize_t i, k
        cdef int32_t bits, largest
        cdef float change
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            self.look_ahead(rows, i)
            mine, old, largest = &self.matrix[rows[i], 0], &self.snapshot[rows[i], 0], 0
            for k in range(self.width):
                change = mine[k] - old[k]
                memcpy(&bits, &change, 4)
                largest = max(largest, bits & 0x7F800000)
            found[i] = max(largest >> 23, 64) if largest else 0  # so that scales stay finite
        return found.base

    def changes(
        self, const int64_t[::1] rows not None, const uint8_t[::1] exponents not None,
        float limit, Whole[:, ::1] out not None,
    ):
        cdef Py_ssize_t i, k
        cdef float scale, change, half = 0.5
        if out.shape[1] != self.size or not len(out) == len(rows) == len(exponents):
            raise ValueError("the changes do not match the rows")
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            self.look_ahead(rows, i)
            mine, old, whole = &self.matrix[rows[i], 0], &self.snapshot[rows[i], 0], &out[i, 0]
            scale = ldexpf(limit, 126 - exponents[i])
            for k in range(self.size if exponents[i] != NOT_FINITE else 0):
                change = (mine[k] - old[k]) * scale
                whole[k] = <Whole><int32_t>(change + (half if change > 0 else -half))

    def merge(
        self, const int64_t[::1] rows not None, const uint8_t[::1] exponents not None,
        float limit, Whole[:, ::1] sums not None, const float[::1] safe_alphas not None,
        float alpha, float least_share,
    ):
        """Replace this rank's changes to the rows by a share of the `sums` of all ranks'."""
        cdef float* change = &self.scratch[0, 0]
        cdef Py_ssize_t i, k
        cdef float unit, share
        if sums.shape[1] != self.size or not (
            len(sums) == len(rows) == len(exponents) == len(safe_alphas)
        ):
            raise ValueError("the changes do not match the rows")
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            self.look_ahead(rows, i)
            old, whole = &self.snapshot[rows[i], 0], &sums[i, 0]
            unit = ldexpf(1 / limit, exponents[i] - 126) if exponents[i] != NOT_FINITE else NAN
            # Scaled beforehand, so that ranks with and without fused multiply-add agree.
            share = unit * merge_share(safe_alphas[i], alpha, least_share)
            for k in range(self.size):
                change[k] = share * whole[k]
            merge_row(old, &self.scratch[1, 0], &change, 1, 1, self.width)
            memcpy(&self.matrix[rows[i], 0], old, 4 * self.width)


@cython.final
cdef class Rows:
    def __cinit__(self, matrix, safe_alphas):
        """`matrix` is `Pages`, or an array whose first rows are private, one to a safe alpha."""
        cdef float[:, ::1] copies, whole
        self.safe_alphas = np.asarray(safe_alphas, np.float32)
        if isinstance(matrix, Pages):
            self.pages, (self.n_rows, self.stride) = matrix, matrix.shape
            return
        whole = matrix
        if matrix is None or whole.size == 0:
            raise ValueError("the matrix is empty")
        self.n_rows, self.stride = whole.shape[0], whole.shape[1]
        self.n_private = min(self.safe_alphas.shape[0], self.n_rows)
        copies = aligned_zeros(2 * self.n_private + 1, self.stride)
        self.owners = whole, copies
        self.shared = &whole[0, 0]
        self.mine, self.snapshot = &copies[0, 0], &copies[self.n_private, 0]

    cdef void exchange(self, Lock* locks, float alpha, float least_share) noexcept nogil:
        """Merge my changes into the shared rows, and copy those afresh. With no locks, only copy.

        Each lock guards a part of the rows, since a race here would lose a whole chunk's change.
        """
        cdef Py_ssize_t part, i, at, n = self.n_private, stride = self.stride
        cdef float* mine
        cdef float share
        for part in range(N_LOCKS if n else 0):
            if locks != NULL:
                acquire(locks + part)
            for i in range(part * n // N_LOCKS, (part + 1) * n // N_LOCKS):
                prefetch_row(self.shared + min(i + AHEAD, n - 1) * stride, stride, True)
                at, mine = i * stride, self.mine + i * stride
                if locks != NULL:
                    share = merge_share(self.safe_alphas[i], alpha, least_share)
                    merge_row(self.shared + at, self.snapshot + at, &mine, 1, share, stride)
                memcpy(mine, self.shared + at, 4 * stride)
                memcpy(self.snapshot + at, mine, 4 * stride)
            if locks != NULL:
                release(locks + part)
