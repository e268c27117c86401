"""The loops behind similarity queries, built once for each instruction set."""

cimport cython
from libc.math cimport INFINITY, sqrtf
from libc.stdint cimport int32_t, int64_t, uint64_t

from word2vec_fast.kernels.simd cimport (
    LANES, SLOT, load, reached, smaller, splat, store_sums, trailing_zeros, unrolled, vec,
)

import numpy as np

from word2vec_fast.kernels.checks import check_indices


cdef inline float reciprocal_length(float squares) noexcept nogil:
    """0 for a row without a direction, so that it scores 0."""
    return 1 / sqrtf(squares) if 0 < squares < INFINITY else 0


def cosines(
    const float[:, ::1] matrix not None, const float[::1] unit not None, float[::1] out not None
):
    """out[i] = cosine(matrix[i], unit). Lengths cost nothing beside the read, so none is cached."""
    cdef Py_ssize_t n_rows = matrix.shape[0], size = matrix.shape[1]
    cdef Py_ssize_t i, j, k, whole = size - size % LANES, third = (n_rows + 2) // 3
    cdef const float* rows[3]
    cdef vec totals[6]
    cdef float sums[2 * SLOT]
    cdef vec row
    cdef float scale
    if unit.shape[0] != size or out.shape[0] != n_rows:
        raise ValueError("the query does not match the matrix")
    with nogil:
        for i in range(third):
            # Three distant rows at a time keep three streams of memory reads going.
            for j in range(3):
                rows[j] = &matrix[min(i + j * third, n_rows - 1), 0]
                totals[j] = totals[j + 3] = splat(0)
            for k from 0 <= k < whole by LANES:
                for j in range(3):
                    row = load(rows[j] + k)
                    totals[j] += row * load(&unit[k])
                    totals[j + 3] += row * row
            store_sums(sums, totals, totals)
            for j in range(3):
                for k in range(whole, size):
                    sums[j] += rows[j][k] * unit[k]
                    sums[j + 3] += rows[j][k] * rows[j][k]
                scale = reciprocal_length(sums[j + 3])
                out[min(i + j * third, n_rows - 1)] = sums[j] * scale if scale else 0


cdef enum:
    GROUP = 64  # scores that are skipped together when none beats the bar


cdef inline bint any_above(const float* scores, float bar) noexcept nogil:
    cdef int32_t found = 0
    cdef Py_ssize_t k
    for k in range(GROUP):
        found |= scores[k] > bar
    return found


cdef inline unrolled mark_reached(
    uint64_t* marks, const float* scores, float bar, const float* bars
) noexcept nogil:
    """A bit for each of a group's scores that reaches `bar`, or its own one of `bars`."""
    cdef Py_ssize_t k
    marks[0] = 0
    for k from 0 <= k < GROUP by LANES:
        marks[0] |= <uint64_t>reached(
            load(scores + k), smaller(splat(bar), load(bars + k)) if bars != NULL else splat(bar)
        ) << k


@cython.final
cdef class Best:
    """For each query, a falling list of its k best rows; the earlier row first on ties.

    Query i never finds the rows barred[offsets[i]:offsets[i + 1]], which are in order.
    Threads may work at once on different queries.
    """

    cdef float[:, ::1] best_scores
    cdef int64_t[:, ::1] best_rows
    cdef const int64_t[::1] offsets, barred
    cdef float[::1] bars  # the last of each list, side by side
    cdef Py_ssize_t n_queries, last

    def __cinit__(self, Py_ssize_t n_queries, Py_ssize_t k, exclusions=None):
        self.n_queries, self.last = n_queries, k - 1
        self.best_scores = np.full((n_queries, k), -np.inf, np.float32)
        self.best_rows = np.full((n_queries, k), -1, np.int64)
        self.bars = np.full(n_queries, -np.inf if k else np.nan, np.float32)
        self.offsets, self.barred = exclusions or (np.zeros(n_queries + 1, np.int64),) * 2
        if self.offsets.shape[0] != n_queries + 1:
            raise ValueError("the exclusions do not match the queries")
        check_indices(self.offsets, self.barred.shape[0] + 1)

    @property
    def lists(self):
        """(scores, rows), which end in -1 where there were too few."""
        return self.best_scores.base, self.best_rows.base

    cdef void offer(self, Py_ssize_t query, int64_t row, float score) noexcept nogil:
        cdef float* scores = &self.best_scores[query, 0]
        cdef int64_t* rows = &self.best_rows[query, 0]
        cdef Py_ssize_t middle, place = self.last
        cdef Py_ssize_t low = self.offsets[query], high = self.offsets[query + 1]
        if score == scores[place] and row > rows[place]:
            return
        while low < high:
            middle = (low + high) >> 1
            if self.barred[middle] == row:
                return
            low, high = (middle + 1, high) if self.barred[middle] < row else (low, middle)
        while place and (
            scores[place - 1] < score or (scores[place - 1] == score and rows[place - 1] > row)
        ):
            scores[place], rows[place] = scores[place - 1], rows[place - 1]
            place -= 1
        scores[place], rows[place] = score, row
        self.bars[query] = scores[self.last]

    def add(
        self, const float[:, ::1] scores not None, const int64_t[::1] queries not None,
        int64_t first_row, const int64_t[::1] rows=None, bint both_ways=False,
    ):
        """Offer scores[i, j] to queries[i] for rows[j], or without those for first_row + j.

        With `both_ways`, the queries are the rows, so each score serves the other one too.
        """
        cdef Py_ssize_t i, j, group, query, n = scores.shape[1]
        cdef const float* line
        cdef const int64_t* row_of = &rows[0] if rows is not None and rows.shape[0] else NULL
        cdef uint64_t marks
        if scores.shape[0] != queries.shape[0] or (rows is not None and rows.shape[0] != n):
            raise ValueError("the scores do not match the queries and rows")
        for i in range(queries.shape[0]):
            if not 0 <= queries[i] < self.n_queries:
                raise ValueError("a query is out of range")
        if both_ways and (rows is not None or not 0 <= first_row <= self.n_queries - n):
            raise ValueError("the rows are not queries")
        with nogil:
            for i in range(scores.shape[0] if n else 0):
                line, query = &scores[i, 0], queries[i]
                for group from 0 <= group < n by GROUP:
                    if group + GROUP > n:
                        marks = (<uint64_t>1 << (n - group)) - 1
                    elif both_ways:
                        mark_reached(
                            &marks, line + group, self.bars[query], &self.bars[first_row + group]
                        )
                    else:
                        mark_reached(&marks, line + group, self.bars[query], NULL)
                    while marks:
                        j = group + trailing_zeros(marks)
                        marks &= marks - 1
                        if line[j] >= self.bars[query]:
                            self.offer(query, row_of[j] if row_of else first_row + j, line[j])
                        if both_ways and line[j] >= self.bars[first_row + j]:
                            self.offer(first_row + j, query, line[j])


def answer_analogies(
    const float[:, ::1] similarities not None,
    const int64_t[:, ::1] questions not None,
    const int64_t[:, ::1] barred not None,
    const int64_t[::1] word_of_row not None,
    int64_t first_row,
    bint multiply,
    float[::1] best_scores not None,
    int64_t[::1] best_rows not None,
):
    """Improve the answers to a : b :: c : ? with a block of rows.

    `questions` holds (a, b, c) as rows of `similarities`, whose columns are the block.
    A column whose `word_of_row` is one of the question's three `barred` cannot be the answer.
    """
    cdef Py_ssize_t q, group, k, size, n = similarities.shape[1]
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef float scores[GROUP]
    cdef int64_t word
    if (
        not questions.shape[1] == barred.shape[1] == 3
        or barred.shape[0] != questions.shape[0]
        or word_of_row.shape[0] != n
        or not questions.shape[0] == best_scores.shape[0] == best_rows.shape[0]
    ):
        raise ValueError("the answers do not match the questions")
    check_indices(questions, similarities.shape[0])
    with nogil:
        for q in range(questions.shape[0]):
            for group from 0 <= group < n by GROUP:
                a = &similarities[questions[q, 0], group]
                b = &similarities[questions[q, 1], group]
                c = &similarities[questions[q, 2], group]
                size = min(<Py_ssize_t>GROUP, n - group)
                if size < GROUP:
                    combine(scores, a, b, c, size, multiply)
                else:
                    combine(scores, a, b, c, GROUP, multiply)
                    if not any_above(scores, best_scores[q]):
                        continue
                for k in range(size):
                    word = word_of_row[group + k]
                    if (
                        scores[k] > best_scores[q]
                        and word != barred[q, 0]
                        and word != barred[q, 1]
                        and word != barred[q, 2]
                    ):
                        best_scores[q] = scores[k]
                        best_rows[q] = first_row + group + k


cdef inline unrolled combine(
    float* scores, const float* a, const float* b, const float* c, Py_ssize_t n, bint multiply
) noexcept nogil:
    cdef float one = 1, half = 0.5, epsilon = 1e-6
    cdef Py_ssize_t k
    if multiply:  # 3CosMul, on cosines moved to 0..1
        for k in range(n):
            scores[k] = (one + b[k]) * (one + c[k]) * half * half / ((one + a[k]) * half + epsilon)
    else:
        for k in range(n):
            scores[k] = b[k] - a[k] + c[k]
