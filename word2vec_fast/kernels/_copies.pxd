cimport cython
from libc.stdint cimport int32_t, uint64_t

from word2vec_fast.kernels.atomics cimport Lock
from word2vec_fast.kernels.simd cimport prefetch, prefetch_row, unrolled

cdef enum:
    MAX_LANES = 64


@cython.final
cdef class Pages:
    cdef const float[:, ::1] matrix
    cdef float[:, ::1] room
    cdef int32_t[::1] slot_of_row  # slot + 1; 0 until the row is met
    cdef int32_t[::1] row_of_slot
    cdef uint64_t[::1] is_met  # a bit for each row, so that other lanes read few cache lines
    cdef Py_ssize_t n_slots
    cdef readonly tuple shape

    cdef reserve(self, Py_ssize_t n_rows)
    cdef float* add(self, Py_ssize_t index) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef void merge(
        self, void** lanes, Py_ssize_t n_lanes, const float* safe_alphas, float alpha,
        float least_share,
    ) noexcept nogil


@cython.final
cdef class Rows:
    cdef object owners
    cdef Pages pages
    cdef const float[::1] safe_alphas
    cdef float* shared
    cdef float* mine
    cdef float* snapshot
    cdef Py_ssize_t n_rows, n_private, stride

    cdef void exchange(self, Lock* locks, float alpha, float least_share) noexcept nogil


cdef inline float* row_at(Rows rows, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t slot
    if rows.pages is not None:
        slot = rows.pages.slot_of_row[index]
        return &rows.pages.room[slot - 1, 0] if slot else rows.pages.add(index)
    return (rows.mine if index < rows.n_private else rows.shared) + index * rows.stride


cdef inline unrolled prefetch_source(Rows rows, Py_ssize_t index, Py_ssize_t width) noexcept nogil:
    """Fetch what `row_at` will read, and copy nothing."""
    cdef const float* places[2]
    if rows.pages is None:
        prefetch_row(row_at(rows, index), width, True)
        return
    prefetch(&rows.pages.slot_of_row[index])
    places[0], places[1] = &rows.pages.matrix[index, 0], &rows.pages.room[0, 0]
    prefetch_row(places[rows.pages.is_met[index >> 6] >> (index & 63) & 1], width, False)


cdef inline void gather(
    Rows rows, float** found, const int32_t* words, Py_ssize_t first, Py_ssize_t stop,
    Py_ssize_t skipped,
) noexcept nogil:
    """The rows of stop - first words from `first` on, passing over the one at `skipped`."""
    cdef float* bases[2]  # locals, which the stores below cannot alias
    cdef Py_ssize_t i, word, n_mine = rows.n_private, stride = rows.stride
    cdef bint is_paged = rows.pages is not None
    bases[0], bases[1] = rows.shared, rows.mine
    for i in range(first, stop):
        word = words[i + (i >= skipped)]
        found[i - first] = row_at(rows, word) if is_paged else bases[word < n_mine] + word * stride


cdef inline Py_ssize_t index_of(Rows rows, const float* row) noexcept nogil:
    """The inverse of `row_at`, for a row that is not private."""
    if rows.pages is None:
        return (row - rows.shared) // rows.stride
    return rows.pages.row_of_slot[(row - &rows.pages.room[0, 0]) // rows.stride]
