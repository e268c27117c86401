# Arithmetic on rows. `width` is a whole number of vectors.
#
# The unrolled functions take their counts as constants, so that each call unrolls
# into registers; the ladders below them turn a run-time count into a constant.

from word2vec_fast.kernels.logistic cimport Objective, turn_scores_into_gradients
from word2vec_fast.kernels.simd cimport (
    LANES, REGISTERS, SLOT, load, load_once, opaque, splat, store, store_sums, unrolled, vec,
)

cdef enum:
    TILE = 6  # rows scored together: a target and five negatives


cdef struct Pairs:
    # Hidden vectors that meet the same output rows.
    Py_ssize_t n
    float** hidden
    float** errors  # may be `hidden` itself, which then takes its error in place
    float** own_rows  # or NULL; own_rows[i] stands in for the first row in pair i


cdef inline unrolled score_block(
    Pairs pairs, Py_ssize_t first, float** rows, float* scores, Py_ssize_t width,
    int n_pairs, int n_rows, bint has_own,
) noexcept nogil:
    """scores[i * SLOT + j] = hidden[i] . rows[j], for pairs from `first` on."""
    cdef vec totals[4][TILE]
    cdef vec h[4]
    cdef vec row
    cdef Py_ssize_t i, j, k = 0
    for i in range(n_pairs + n_pairs % 2):
        for j in range(TILE):
            totals[i][j] = splat(0)
    while k < width:
        for i in range(n_pairs):
            h[i] = load(pairs.hidden[first + i] + k)
            if has_own:
                totals[i][0] += h[i] * load(pairs.own_rows[first + i] + k)
        for j in range(has_own, n_rows):
            row = load_once(rows[j] + k)
            for i in range(n_pairs):
                totals[i][j] += h[i] * row
        k += LANES
    for i in range(0, n_pairs, 2):
        store_sums(scores + (first + i) * SLOT, totals[i], totals[i + 1])


cdef inline unrolled update_block(
    Pairs pairs, Py_ssize_t first, float** rows, const float* gradients, Py_ssize_t width,
    int n_pairs, int n_rows, bint has_own, bint in_place,
) noexcept nogil:
    """Pair by pair: errors[i] += g * rows[j], then rows[j] += g * hidden[i]."""
    cdef float* row_at[TILE]
    cdef float* hidden_at[4]
    cdef float* error_at[4]
    cdef float* own_at[4]
    cdef vec row[TILE]
    cdef vec held_gradients[4][TILE]
    cdef vec h, error, g
    cdef Py_ssize_t i, j, k = 0
    cdef int n_held = min(n_pairs, (REGISTERS - 4) // TILE - 1)  # pairs whose gradients fit
    gradients += first * SLOT
    # Local copies, which the stores below cannot alias.
    for j in range(n_rows):
        row_at[j] = rows[j]
        for i in range(n_held):
            held_gradients[i][j] = splat(gradients[i * SLOT + j])
    for i in range(n_pairs):
        hidden_at[i] = pairs.hidden[first + i]
        error_at[i] = hidden_at[i] if in_place else pairs.errors[first + i]
        own_at[i] = pairs.own_rows[first + i] if has_own else NULL
    while k < width:
        for j in range(has_own, n_rows):
            row[j] = load_once(row_at[j] + k)
        for i in range(n_pairs):
            h = load(hidden_at[i] + k)
            error = load(error_at[i] + k)
            if has_own:
                row[0] = load(own_at[i] + k)
            for j in range(n_rows):
                g = held_gradients[i][j] if i < n_held else splat(gradients[i * SLOT + j])
                error += g * row[j]
                row[j] += g * h
            store(error_at[i] + k, error)
            if has_own:
                store(own_at[i] + k, row[0])
        for j in range(has_own, n_rows):
            store(row_at[j] + k, row[j])
        k += LANES


cdef inline unrolled step_pairs(
    Pairs pairs, float** rows, float* scores, Py_ssize_t width, Objective* objective,
    int n_rows, bint has_own, bint in_place,
) noexcept nogil:
    """Score every pair first, which hides the latency of the sigmoid, then update in turn."""
    cdef Py_ssize_t i = 0
    while REGISTERS > 4 * TILE and i + 4 <= pairs.n:
        score_block(pairs, i, rows, scores, width, 4, n_rows, has_own)
        i += 4
    while i + 2 <= pairs.n:
        score_block(pairs, i, rows, scores, width, 2, n_rows, has_own)
        i += 2
    if i < pairs.n:
        score_block(pairs, i, rows, scores, width, 1, n_rows, has_own)
    turn_scores_into_gradients(objective, scores, pairs.n, n_rows)
    if not objective.learns:
        return
    i = 0
    while i + 4 <= pairs.n:
        update_block(pairs, i, rows, scores, width, 4, n_rows, has_own, in_place)
        i += 4
    if in_place and i + 2 <= pairs.n:
        update_block(pairs, i, rows, scores, width, 2, n_rows, has_own, in_place)
        i += 2
    while i < pairs.n:
        update_block(pairs, i, rows, scores, width, 1, n_rows, has_own, in_place)
        i += 1


cdef inline unrolled step_rows(
    Pairs pairs, float** rows, float* scores, Py_ssize_t width, Objective* objective, int n_rows
) noexcept nogil:
    if pairs.errors == pairs.hidden:
        step_pairs(pairs, rows, scores, width, objective, n_rows, False, True)
    elif pairs.own_rows == NULL:
        step_pairs(pairs, rows, scores, width, objective, n_rows, False, False)
    else:
        step_pairs(pairs, rows, scores, width, objective, n_rows, True, False)


cdef inline void step_tile(
    const Pairs* pairs, float** rows, Py_ssize_t n_rows, float* scores, Py_ssize_t width,
    Objective* objective,
) noexcept nogil:
    """One SGD step for each pair against up to TILE distinct rows."""
    if n_rows == 6:
        step_rows(pairs[0], rows, scores, width, objective, 6)
    elif n_rows == 5:
        step_rows(pairs[0], rows, scores, width, objective, 5)
    elif n_rows == 4:
        step_rows(pairs[0], rows, scores, width, objective, 4)
    elif n_rows == 3:
        step_rows(pairs[0], rows, scores, width, objective, 3)
    elif n_rows == 2:
        step_rows(pairs[0], rows, scores, width, objective, 2)
    elif n_rows == 1:
        step_rows(pairs[0], rows, scores, width, objective, 1)


cdef inline unrolled pool_blocks(
    float* vector, float** rows, Py_ssize_t n_rows, float scale, Py_ssize_t* at, Py_ssize_t width,
    int n_vectors, bint spreads, const float* weights,
) noexcept nogil:
    """`pool` on as many blocks of `n_vectors` as fit from column `at`, which it moves on."""
    cdef vec held[13]
    cdef float* row
    cdef Py_ssize_t i, v, k = at[0]
    while k + n_vectors * LANES <= width:
        for v in range(n_vectors):
            held[v] = load(vector + k + v * LANES) * splat(scale) if spreads else splat(0)
        for i in range(n_rows):
            row = opaque(rows[i] + k)
            for v in range(n_vectors):
                if spreads:
                    store(row + v * LANES, load(row + v * LANES) + held[v])
                elif weights != NULL:
                    held[v] += load(row + v * LANES) * splat(weights[i])
                else:
                    held[v] += load(row + v * LANES)
        for v in range(n_vectors):
            store(vector + k + v * LANES, splat(0) if spreads else held[v] * splat(scale))
        k += n_vectors * LANES
    at[0] = k


cdef inline unrolled pool(
    float* vector, float** rows, Py_ssize_t n_rows, float scale, Py_ssize_t width, bint spreads,
    const float* weights,
) noexcept nogil:
    """vector = scale * sum(rows), each with its weight unless those are NULL.

    Or with `spreads`, rows[i] += scale * vector and vector = 0.
    """
    # 13 vectors are as many as AVX2's registers hold.
    cdef Py_ssize_t k = 0
    pool_blocks(vector, rows, n_rows, scale, &k, width, 13, spreads, weights)
    pool_blocks(vector, rows, n_rows, scale, &k, width, 7, spreads, weights)
    pool_blocks(vector, rows, n_rows, scale, &k, width, 3, spreads, weights)
    pool_blocks(vector, rows, n_rows, scale, &k, width, 1, spreads, weights)


cdef inline unrolled add_scaled(
    float* row, const float* change, float scale, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t k
    for k from 0 <= k < width by LANES:
        store(row + k, load(row + k) + load(change + k) * splat(scale))
