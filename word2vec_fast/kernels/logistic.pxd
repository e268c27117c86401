# The logistic loss that both objectives use, and its gradient.

from libc.math cimport M_LN2, log
from libc.stdint cimport int64_t

from word2vec_fast.kernels.simd cimport (
    LANES, SLOT, if_less, larger, load, magnitude, smaller, splat, store, unrolled, vec,
)


cdef struct Objective:
    float alpha
    const float* signs  # two equal slots; for each row, +1 for label 1 and -1 for label 0
    bint in_tree
    bint learns
    bint measures_loss
    # The loss of a score x with sign s is max(-s x, 0) + log 2 - log(1 + |tanh(x / 2)|).
    # Multiplying the last factors leaves one logarithm for many pairs.
    double loss
    float sums[LANES]
    float products[LANES]
    Py_ssize_t n_factors
    int64_t n_terms


cdef inline vec tanh_of_half(vec x) noexcept nogil:
    """2 * sigmoid(x) - 1, by a Padé approximant that reaches 1 at the clamp."""
    cdef vec limit = splat(3.6467)
    cdef vec y = larger(-limit, smaller(limit, x * splat(0.5)))
    cdef vec square = y * y
    return (y * ((square + splat(105)) * square + splat(945))) / (
        (splat(15) * square + splat(420)) * square + splat(945)
    )


cdef inline void reset_loss_terms(Objective* objective) noexcept nogil:
    store(objective.sums, splat(0))
    store(objective.products, splat(1))
    objective.n_factors = objective.n_terms = 0


cdef inline void add_up_loss(Objective* objective) noexcept nogil:
    cdef Py_ssize_t lane
    cdef double product = 1
    for lane in range(LANES):
        objective.loss += objective.sums[lane]
        product *= objective.products[lane]
    objective.loss += objective.n_terms * M_LN2 - log(product)
    reset_loss_terms(objective)


cdef inline unrolled gradient_loop(
    Objective* objective, float* scores, Py_ssize_t n_pairs, bint with_loss
) noexcept nogil:
    """g = alpha * (label - sigmoid(x)) = alpha / 2 * (sign - tanh(x / 2))"""
    cdef vec x, sign, tanh, g, zero = splat(0), half_alpha = splat(objective.alpha * <float>0.5)
    cdef vec sums = load(objective.sums), products = load(objective.products)
    cdef const float* signs = objective.signs
    cdef bint in_tree = objective.in_tree
    cdef Py_ssize_t k
    for k from 0 <= k < n_pairs * SLOT by LANES:
        x, sign = load(scores + k), load(signs + (k & (SLOT - 1)))
        tanh = tanh_of_half(x)
        g = half_alpha * (sign - tanh)
        if in_tree:  # as in the C tool, a saturated node takes no step
            g = if_less(magnitude(x), splat(6), g, zero)
        store(scores + k, g)
        if with_loss:  # unused lanes score 0, and add nothing
            sums -= smaller(sign * x, zero)
            products += products * magnitude(tanh)
    if with_loss:
        store(objective.sums, sums)
        store(objective.products, products)


cdef inline void turn_scores_into_gradients(
    Objective* objective, float* scores, Py_ssize_t n_pairs, Py_ssize_t n_rows
) noexcept nogil:
    if not objective.measures_loss:
        gradient_loop(objective, scores, n_pairs, False)
        return
    gradient_loop(objective, scores, n_pairs, True)
    objective.n_terms += n_pairs * n_rows
    objective.n_factors += (n_pairs + 1) * SLOT
    if objective.n_factors > 64 * LANES:  # before a product can overflow
        add_up_loss(objective)
