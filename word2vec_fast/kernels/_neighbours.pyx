"""Co-occurrence counts, one row of the sparse matrix at a time."""

from libc.stdint cimport int32_t, int64_t

from word2vec_fast.kernels._table cimport BREAK, prefetch

import numpy as np


def count_neighbours(
    const int32_t[::1] ids not None, Py_ssize_t end, Py_ssize_t n_words,
    Py_ssize_t window, Py_ssize_t part, Py_ssize_t n_parts,
):
    """CSR arrays (counts, columns, offsets) of the words that follow each of ids[:end].

    Only rows equal to `part` modulo `n_parts` are filled, so that threads can share a text.
    """
    cdef Py_ssize_t i, k, word, at, n = 0
    if not 0 <= end <= ids.shape[0] < 1 << 31 or not 0 <= part < n_parts:
        raise ValueError("the range is not in the text")
    if ids.shape[0] and not BREAK <= np.min(ids) <= np.max(ids) < n_words:
        raise ValueError("an id is out of range")
    occurrences = np.bincount(np.asarray(ids[:end]) + 1, minlength=n_words + 1)[1:]
    occurrences[np.arange(n_words) % n_parts != part] = 0
    cdef const int64_t[::1] n_places = occurrences
    cdef int64_t[::1] next_place = np.cumsum(occurrences) - occurrences
    cdef int32_t[::1] places = np.zeros(occurrences.sum() + 8, np.int32)
    cdef Py_ssize_t most = np.minimum(occurrences * window, n_words).sum()
    cdef int64_t[::1] counts = np.empty(most, np.int64)
    cdef int32_t[::1] columns = np.empty(most + 1, np.int32)
    cdef int64_t[::1] offsets = np.zeros(n_words + 1, np.int64)
    cdef int64_t[::1] totals = np.zeros(n_words, np.int64)
    with nogil:
        for i in range(end):
            if ids[i] != BREAK and n_places[ids[i]]:
                places[next_place[ids[i]]] = i
                next_place[ids[i]] += 1
        for word in range(n_words):
            for at in range(next_place[word] - n_places[word], next_place[word]):
                prefetch(&ids[places[at + 8]])
                for k in range(places[at] + 1, min(places[at] + window + 1, ids.shape[0])):
                    if ids[k] == BREAK:
                        break
                    columns[n] = ids[k]
                    n += totals[ids[k]] == 0
                    totals[ids[k]] += 1
            for k in range(offsets[word], n):
                counts[k] = totals[columns[k]]
                totals[columns[k]] = 0
            offsets[word + 1] = n
    return counts.base[:n], columns.base[:n], offsets.base
