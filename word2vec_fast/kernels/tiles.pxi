# Arithmetic on rows. `width` is a whole number of vectors.
#
# The inline functions take their counts as constants, so that each call unrolls
# into registers; the ladders below them turn a run-time count into a constant.

cdef enum:
    TILE = 6  # rows scored together: a target and five negatives
    CACHE_LINE = 16  # floats


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k
    for k from 0 <= k < width by CACHE_LINE:
        prefetch(row + k)


cdef inline void score_block(
    float** hidden, float** rows, float* scores, Py_ssize_t width, int n_pairs, int n_rows
) noexcept nogil:
    """scores[i * SLOT + j] = hidden[i] . rows[j]"""
    cdef vec totals[2][TILE]
    cdef vec row
    cdef Py_ssize_t i, j, k = 0
    for i in range(n_pairs):
        for j in range(TILE):
            totals[i][j] = splat(0)
    while k < width:
        for j in range(n_rows):
            row = load(rows[j] + k)
            for i in range(n_pairs):
                totals[i][j] += load(hidden[i] + k) * row
        k += LANES
    for i in range(n_pairs):
        store_sums(scores + i * SLOT, totals[i])


cdef inline void update_block(
    float** hidden, float** errors, float** rows, const float* gradients,
    Py_ssize_t width, int n_pairs, int n_rows, bint in_place,
) noexcept nogil:
    """Pair by pair: errors[i] += g * rows[j], then rows[j] += g * hidden[i].

    With `in_place`, the error goes straight into the hidden vector.
    """
    cdef float* row_at[TILE]
    cdef float* hidden_at[4]
    cdef float* error_at[4]
    cdef vec row[TILE]
    cdef vec first_gradients[TILE]
    cdef vec h, error, g
    cdef Py_ssize_t i, j, k = 0
    # Local copies, which the stores below cannot alias.
    for j in range(n_rows):
        row_at[j] = rows[j]
        first_gradients[j] = splat(gradients[j])
    for i in range(n_pairs):
        hidden_at[i] = hidden[i]
        error_at[i] = hidden[i] if in_place else errors[i]
    while k < width:
        for j in range(n_rows):
            row[j] = load(row_at[j] + k)
        for i in range(n_pairs):
            h = load(hidden_at[i] + k)
            error = load(error_at[i] + k)
            for j in range(n_rows):
                g = first_gradients[j] if i == 0 else splat(gradients[i * SLOT + j])
                error += g * row[j]
                row[j] += g * h
            store(error_at[i] + k, error)
        for j in range(n_rows):
            store(row_at[j] + k, row[j])
        k += LANES


cdef inline void score_pairs(
    float** hidden, float** rows, float* scores, Py_ssize_t width, Py_ssize_t n_pairs, int n_rows
) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i + 2 <= n_pairs:
        score_block(hidden + i, rows, scores + i * SLOT, width, 2, n_rows)
        i += 2
    if i < n_pairs:
        score_block(hidden + i, rows, scores + i * SLOT, width, 1, n_rows)


cdef inline void update_pairs(
    float** hidden, float** errors, float** rows, const float* gradients,
    Py_ssize_t width, Py_ssize_t n_pairs, int n_rows,
) noexcept nogil:
    cdef Py_ssize_t i = 0
    if errors != hidden:
        for i in range(n_pairs):
            update_block(hidden + i, errors + i, rows, gradients + i * SLOT, width, 1, n_rows, 0)
        return
    while i + 4 <= n_pairs:
        update_block(hidden + i, NULL, rows, gradients + i * SLOT, width, 4, n_rows, 1)
        i += 4
    if i + 2 <= n_pairs:
        update_block(hidden + i, NULL, rows, gradients + i * SLOT, width, 2, n_rows, 1)
        i += 2
    if i < n_pairs:
        update_block(hidden + i, NULL, rows, gradients + i * SLOT, width, 1, n_rows, 1)


cdef inline void score_tile(
    float** hidden, float** rows, float* scores,
    Py_ssize_t width, Py_ssize_t n_pairs, Py_ssize_t n_rows,
) noexcept nogil:
    if n_rows >= 6:
        score_pairs(hidden, rows, scores, width, n_pairs, 6)
    elif n_rows == 5:
        score_pairs(hidden, rows, scores, width, n_pairs, 5)
    elif n_rows == 4:
        score_pairs(hidden, rows, scores, width, n_pairs, 4)
    elif n_rows == 3:
        score_pairs(hidden, rows, scores, width, n_pairs, 3)
    elif n_rows == 2:
        score_pairs(hidden, rows, scores, width, n_pairs, 2)
    else:
        score_pairs(hidden, rows, scores, width, n_pairs, 1)


cdef inline void update_tile(
    float** hidden, float** errors, float** rows, const float* gradients,
    Py_ssize_t width, Py_ssize_t n_pairs, Py_ssize_t n_rows,
) noexcept nogil:
    if n_rows >= 6:
        update_pairs(hidden, errors, rows, gradients, width, n_pairs, 6)
    elif n_rows == 5:
        update_pairs(hidden, errors, rows, gradients, width, n_pairs, 5)
    elif n_rows == 4:
        update_pairs(hidden, errors, rows, gradients, width, n_pairs, 4)
    elif n_rows == 3:
        update_pairs(hidden, errors, rows, gradients, width, n_pairs, 3)
    elif n_rows == 2:
        update_pairs(hidden, errors, rows, gradients, width, n_pairs, 2)
    else:
        update_pairs(hidden, errors, rows, gradients, width, n_pairs, 1)


cdef inline void sum_block(
    float* total, float** rows, Py_ssize_t n_rows, float scale, int n_vectors, Py_ssize_t k
) noexcept nogil:
    cdef vec sums[8]
    cdef Py_ssize_t i, v
    for v in range(n_vectors):
        sums[v] = load(rows[0] + k + v * LANES)
    for i in range(1, n_rows):
        for v in range(n_vectors):
            sums[v] += load(rows[i] + k + v * LANES)
    for v in range(n_vectors):
        store(total + k + v * LANES, sums[v] * splat(scale))


cdef inline void sum_rows(
    float* total, float** rows, Py_ssize_t n_rows, float scale, Py_ssize_t width
) noexcept nogil:
    """total = scale * (rows[0] + rows[1] + ...)"""
    cdef Py_ssize_t k = 0
    while k + 8 * LANES <= width:
        sum_block(total, rows, n_rows, scale, 8, k)
        k += 8 * LANES
    if k + 4 * LANES <= width:
        sum_block(total, rows, n_rows, scale, 4, k)
        k += 4 * LANES
    while k < width:
        sum_block(total, rows, n_rows, scale, 1, k)
        k += LANES


cdef inline void spread_block(
    float* error, float** rows, Py_ssize_t n_rows, float scale, int n_vectors, Py_ssize_t k
) noexcept nogil:
    cdef vec change[8]
    cdef float* row
    cdef Py_ssize_t i, v
    for v in range(n_vectors):
        change[v] = load(error + k + v * LANES) * splat(scale)
        store(error + k + v * LANES, splat(0))
    for i in range(n_rows):
        row = rows[i] + k
        for v in range(n_vectors):
            store(row + v * LANES, load(row + v * LANES) + change[v])


cdef inline void spread_error(
    float* error, float** rows, Py_ssize_t n_rows, float scale, Py_ssize_t width
) noexcept nogil:
    """rows[i] += scale * error for every i, then error = 0."""
    cdef Py_ssize_t k = 0
    while k + 8 * LANES <= width:
        spread_block(error, rows, n_rows, scale, 8, k)
        k += 8 * LANES
    if k + 4 * LANES <= width:
        spread_block(error, rows, n_rows, scale, 4, k)
        k += 4 * LANES
    while k < width:
        spread_block(error, rows, n_rows, scale, 1, k)
        k += LANES


cdef inline void add_scaled(
    float* row, const float* change, float scale, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t k
    for k from 0 <= k < width by LANES:
        store(row + k, load(row + k) + load(change + k) * splat(scale))
