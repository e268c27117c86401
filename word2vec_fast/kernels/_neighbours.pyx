"""Co-occurrence counts, one row of the sparse matrix at a time."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from word2vec_fast.kernels._table cimport BREAK, prefetch
from word2vec_fast.kernels.simd cimport trailing_zeros

import numpy as np

from word2vec_fast.kernels.checks import check_indices

cdef enum:
    AHEAD = 8  # places between a prefetch and its use


cdef inline Py_ssize_t add_side(
    const int32_t* centre, int step, const double* weights, Py_ssize_t reach, double* totals,
    int32_t* met,
) noexcept nogil:
    """Add the words on one side, and list those that are new in `met`. Returns how many."""
    cdef Py_ssize_t distance, n = 0
    cdef int32_t word
    for distance in range(reach):
        word = centre[step * (distance + 1)]
        if word == BREAK:
            break
        met[n] = word
        n += totals[word] == 0
        totals[word] += weights[distance]
    return n


cdef inline void put_in_order(
    int32_t* columns, Py_ssize_t n, uint64_t* bits, uint64_t* summary
) noexcept nogil:
    """Sort distinct columns through a bit for each, and a bit for each 64. Both end empty."""
    cdef Py_ssize_t i, at, high = 0
    for i in range(n):
        bits[columns[i] >> 6] |= <uint64_t>1 << (columns[i] & 63)
        summary[columns[i] >> 12] |= <uint64_t>1 << (columns[i] >> 6 & 63)
    i = 0
    while i < n:
        while not summary[high]:
            high += 1
        at = high * 64 + trailing_zeros(summary[high])
        summary[high] &= summary[high] - 1
        while bits[at]:
            columns[i] = at * 64 + trailing_zeros(bits[at])
            bits[at] &= bits[at] - 1
            i += 1


@cython.final
cdef class Places:
    """Where each word occurs in ids[start:stop]. The other ids are only context."""

    cdef const int32_t[::1] ids
    cdef int32_t[::1] places
    cdef int64_t[::1] offsets
    cdef Py_ssize_t n_words

    def __cinit__(
        self, const int32_t[::1] ids not None, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t n_words
    ):
        cdef Py_ssize_t i
        if not 0 <= start < stop <= ids.shape[0] < 1 << 31 or n_words >= 1 << 30:
            raise ValueError("the range is not in the text")
        if not BREAK <= np.min(ids) <= np.max(ids) < n_words:
            raise ValueError("an id is out of range")
        self.ids, self.n_words = ids, n_words
        self.offsets = np.zeros(n_words + 3, np.int64)  # the first places are those of BREAK
        self.places = np.zeros(stop - start + AHEAD, np.int32)
        with nogil:
            for i in range(start, stop):
                self.offsets[ids[i] + 3] += 1
            for i in range(2, n_words + 3):
                self.offsets[i] += self.offsets[i - 1]
            for i in range(start, stop):
                self.places[self.offsets[ids[i] + 2]] = i
                self.offsets[ids[i] + 2] += 1
        self.offsets = self.offsets[1:]

    def count(
        self, Py_ssize_t first, Py_ssize_t stop, const double[::1] before not None,
        const double[::1] after not None, bint apart,
    ):
        """CSR arrays (counts, columns, offsets) of the words around the words first:stop.

        `before` and `after` are positive weights by distance. If the sides are `apart`, the
        words after have columns of their own, past those of the words before.
        """
        cdef Py_ssize_t i, at, word, place, n_new, n = 0, shift = self.n_words * apart
        cdef Py_ssize_t n_columns = self.n_words + shift, last = self.ids.shape[0] - 1
        check_indices([first, stop - first, stop], self.n_words + 1)
        reach = before.shape[0] + after.shape[0]
        most = np.minimum(np.diff(self.offsets[first:stop + 1]) * reach, n_columns).sum()
        cdef double[::1] counts = np.empty(most), totals = np.zeros(n_columns)
        cdef int32_t[::1] columns = np.empty(most + 2, np.int32)
        cdef int64_t[::1] offsets = np.zeros(stop - first + 1, np.int64)
        cdef uint64_t[:, ::1] bits = np.zeros((2, n_columns // 64 + 1), np.uint64)
        cdef const double* weights[2]
        weights[0] = &before[0] if before.shape[0] else NULL
        weights[1] = &after[0] if after.shape[0] else NULL
        with nogil:
            for word in range(first, stop):
                for at in range(self.offsets[word], self.offsets[word + 1]):
                    place = self.places[at + AHEAD]
                    prefetch(&self.ids[max(place - 8, 0)])
                    prefetch(&self.ids[min(place + 8, last)])
                    place = self.places[at]
                    n += add_side(
                        &self.ids[place], -1, weights[0], min(before.shape[0], place),
                        &totals[0], &columns[n],
                    )
                    n_new = add_side(
                        &self.ids[place], 1, weights[1], min(after.shape[0], last - place),
                        &totals[shift], &columns[n],
                    )
                    for i in range(n, n + n_new if apart else n):
                        columns[i] += shift
                    n += n_new
                at = offsets[word - first]
                put_in_order(&columns[at], n - at, &bits[0, 0], &bits[1, 0])
                for i in range(at, n):
                    counts[i], totals[columns[i]] = totals[columns[i]], 0
                offsets[word - first + 1] = n
        return counts.base[:n], columns.base[:n], offsets.base
