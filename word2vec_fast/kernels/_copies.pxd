cimport cython
from libc.stdint cimport int32_t

from word2vec_fast.kernels.atomics cimport Lock


@cython.final
cdef class Pages:
    cdef const float[:, ::1] matrix
    cdef float[:, ::1] room
    cdef int32_t[::1] slot_of_row  # slot + 1; 0 until the row is met
    cdef int32_t[::1] row_of_slot
    cdef Py_ssize_t n_slots
    cdef readonly tuple shape

    cdef float* row(self, Py_ssize_t index) noexcept nogil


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
    if rows.pages is not None:
        return rows.pages.row(index)
    return (rows.mine if index < rows.n_private else rows.shared) + index * rows.stride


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
    cdef Py_ssize_t place = (row - rows.shared) // rows.stride
    return place if rows.pages is None else rows.pages.row_of_slot[place]
