"""fastText's character n-grams and their hash."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t

from word2vec_fast.kernels._table cimport Packed

import numpy as np


cdef inline bint continues_character(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


def ngram_buckets(words, int min_n, int max_n, uint32_t n_buckets):
    """(offsets, buckets) of the n-grams of packed words, which come wrapped in "<" and ">"."""
    cdef Packed source = Packed(*words)
    cdef Py_ssize_t most = source.offsets[source.size] * max(0, max_n - max(min_n, 1) + 1)
    cdef int64_t[::1] offsets = np.zeros(source.size + 1, np.int64)
    cdef int32_t[::1] buckets = np.empty(most, np.int32)
    cdef const uint8_t* word
    cdef Py_ssize_t i, start, stop, length, n, n_found = 0
    cdef uint32_t fnv
    with nogil:
        for i in range(source.size if n_buckets else 0):
            word, length = source.word(i), source.length(i)
            for start in range(length):
                if continues_character(word[start]):
                    continue
                fnv, stop, n = 2166136261U, start, 0
                while stop < length and n < max_n:
                    while True:
                        # fastText widens bytes as signed, and its models depend on that.
                        fnv = (fnv ^ <uint32_t><int8_t>word[stop]) * 16777619U
                        stop += 1
                        if stop == length or not continues_character(word[stop]):
                            break
                    n += 1
                    if n >= min_n and not (n == 1 and (start == 0 or stop == length)):
                        buckets[n_found] = fnv % n_buckets
                        n_found += 1
            offsets[i + 1] = n_found
    return offsets.base, buckets.base[:n_found]
