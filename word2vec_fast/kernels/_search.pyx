"""The loops behind similarity queries, built once for each instruction set."""

from libc.math cimport INFINITY, sqrtf
from libc.stdint cimport int32_t, int64_t

from word2vec_fast.kernels.simd cimport LANES, SLOT, load, splat, store_sums, unrolled, vec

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


def keep_best(
    const float[:, ::1] scores not None,
    int64_t first_row,
    float[:, ::1] best_scores not None,
    int64_t[:, ::1] best_rows not None,
):
    """Insert each query's scores for rows first_row... into its falling list of the best."""
    cdef Py_ssize_t query, group, k, place, n = scores.shape[1], last = best_scores.shape[1] - 1
    cdef const float* row
    cdef float* best
    if (
        not scores.shape[0] == best_scores.shape[0] == best_rows.shape[0]
        or not 0 <= last == best_rows.shape[1] - 1
    ):
        raise ValueError("the lists do not match the queries")
    with nogil:
        for query in range(scores.shape[0] if n else 0):
            row, best = &scores[query, 0], &best_scores[query, 0]
            for group from 0 <= group < n by GROUP:
                if group + GROUP <= n and not any_above(row + group, best[last]):
                    continue
                for k in range(group, min(group + GROUP, n)):
                    if row[k] > best[last]:
                        place = last
                        while place and best[place - 1] < row[k]:
                            best[place] = best[place - 1]
                            best_rows[query, place] = best_rows[query, place - 1]
                            place -= 1
                        best[place] = row[k]
                        best_rows[query, place] = first_row + k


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
