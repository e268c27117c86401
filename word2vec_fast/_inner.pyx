"""Per-pair stochastic gradient descent, built once for each instruction set.

Workers read and write the shared matrices without locks. The races are deliberate:
a lost update costs less than a lock would.
"""

cimport cython
from libc.math cimport INFINITY, M_LN2, log, sqrtf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset
from posix.unistd cimport pread

from word2vec_fast.kernels.simd cimport (
    LANES, SLOT, if_less, load, magnitude, prefetch, splat, store, store_sums, vec,
)

import numpy as np

from word2vec_fast.system.memory import aligned_zeros

include "kernels/tiles.pxi"
include "kernels/round.pxi"
include "kernels/windows.pxi"
include "kernels/outputs.pxi"
include "kernels/negatives.pxi"
include "kernels/cosines.pxi"

cdef enum:
    MAX_PAIRS = 16  # pairs in flight
    MAX_TILES = MAX_ROWS // TILE
    PREFETCH_DISTANCE = 4  # windows


cdef check_indices(indices, Py_ssize_t bound):
    indices = np.asarray(indices)
    if indices.size and not 0 <= indices.min() <= indices.max() < bound:
        raise ValueError("an index is out of range")


cdef check_lists(lists, Py_ssize_t n_lists, Py_ssize_t bound, Py_ssize_t shortest):
    """Check (offsets, items), in which list i is items[offsets[i]:offsets[i + 1]]."""
    offsets, items = lists
    if len(offsets) != n_lists + 1 or np.diff(offsets).min() < shortest:
        raise ValueError("the offsets do not match the vocabulary")
    check_indices(offsets, len(items) + 1)
    check_indices(items, bound)


cdef inline vec tanh_of_half(vec x) noexcept nogil:
    """2 * sigmoid(x) - 1, by a Padé approximant that reaches 1 at the clamp."""
    cdef vec limit = splat(3.6467)
    cdef vec y = x * splat(0.5)
    y = if_less(y, limit, y, limit)
    y = if_less(y, -limit, -limit, y)
    cdef vec square = y * y
    return (y * ((square + splat(105)) * square + splat(945))) / (
        (splat(15) * square + splat(420)) * square + splat(945)
    )


@cython.final
cdef class Worker:
    """One thread's view of a model, with its scratch space.

    `weights` and `plan` are `training.weights.Weights` and `training.plan.Plan`.
    """

    cdef float[:, ::1] inputs
    cdef Py_ssize_t stride, width
    cdef const float[::1] locks  # a factor on each input row's updates
    cdef const int64_t[::1] bag_offsets  # the input rows of each word, for subwords
    cdef const int32_t[::1] bag_rows
    cdef const int64_t[::1] path_offsets  # each word's turns from the root: 2 * node + bit
    cdef const int32_t[::1] path_turns
    cdef OutputRows word_rows, node_rows
    cdef readonly Windows windows
    cdef readonly NegativePool negatives
    cdef bint skip_gram, mean, has_locks, has_bags, has_tree, has_negatives
    cdef bint learns, measures_loss, in_place
    cdef Py_ssize_t pairs_in_flight

    cdef object scratch
    cdef float** bag  # the input rows behind the hidden vector
    cdef float* bag_hidden
    cdef float* bag_error
    cdef float* hidden[MAX_PAIRS]
    cdef float* rows[MAX_ROWS + 1]
    cdef float* scores  # [MAX_TILES][n_pairs][SLOT], overwritten by the gradients
    cdef float* signs  # [MAX_TILES][SLOT]: +1 for label 1, -1 for label 0
    cdef float* minus_signs
    cdef float* target_signs
    cdef float alpha
    cdef int64_t n_examples

    # The loss of a score x with sign s is max(-s x, 0) + log 2 - log(1 + |tanh(x / 2)|).
    # Multiplying the last factors leaves one logarithm for many pairs.
    cdef double loss
    cdef float loss_sums[LANES]
    cdef float loss_products[LANES]
    cdef Py_ssize_t n_loss_factors
    cdef int64_t n_loss_terms

    def __cinit__(self, weights, plan):
        cdef Py_ssize_t n_words = len(plan.keep_thresholds), n_bag_rows = 1, lane
        self.inputs = weights.inputs
        self.stride = self.inputs.shape[1]
        self.width = (weights.vector_size + LANES - 1) // LANES * LANES
        if not 0 < self.width <= self.stride or self.stride % CACHE_LINE:
            raise ValueError("rows must be padded to whole cache lines")
        if not 0 < n_words <= self.inputs.shape[0]:
            raise ValueError("the input matrix does not match the vocabulary")
        self.windows = Windows(plan.keep_thresholds, plan.window, plan.shrink_windows)

        self.has_locks = weights.locks is not None
        if self.has_locks:
            self.locks = weights.locks
            if self.locks.shape[0] != self.inputs.shape[0]:
                raise ValueError("the locks do not match the input matrix")
        self.has_bags = weights.bags is not None
        if self.has_bags:
            check_lists(weights.bags, n_words, self.inputs.shape[0], 1)
            self.bag_offsets, self.bag_rows = weights.bags
            n_bag_rows = np.diff(self.bag_offsets).max()
        self.has_tree = plan.paths is not None
        if self.has_tree:
            self.node_rows = self.output_rows(weights.node_outputs, n_words, plan.n_private_rows)
            check_lists(plan.paths, n_words, 2 * n_words, 1)
            self.path_offsets, self.path_turns = plan.paths
        self.has_negatives = plan.negative > 0
        if self.has_negatives:
            self.word_rows = self.output_rows(weights.word_outputs, n_words, plan.n_private_rows)
            self.negatives = NegativePool(
                plan.alias_table, plan.negative, plan.ring_size, plan.set_reuse
            )
            if len(plan.alias_table) != n_words:
                raise ValueError("the alias table does not match the vocabulary")

        self.skip_gram, self.mean = plan.skip_gram, plan.mean
        self.learns, self.measures_loss = plan.learns, plan.measures_loss
        self.pairs_in_flight = max(1, min(plan.pairs_in_flight, MAX_PAIRS))
        self.in_place = self.pairs_in_flight > 1 and not self.has_locks

        cdef uint64_t[::1] bag = np.empty((2 * plan.window + 1) * n_bag_rows, np.uint64)
        cdef float[:, ::1] vectors = aligned_zeros(2, self.stride)
        cdef float[:, ::1] slots = aligned_zeros(MAX_PAIRS + 3, MAX_TILES * SLOT)
        self.scratch = bag, vectors, slots
        self.bag = <float**>&bag[0]
        self.bag_hidden, self.bag_error = &vectors[0, 0], &vectors[1, 0]
        self.signs, self.minus_signs = &slots[0, 0], &slots[1, 0]
        self.target_signs, self.scores = &slots[2, 0], &slots[3, 0]
        slots[1:3, :] = -1
        self.target_signs[0] = 1
        for lane in range(LANES):
            self.loss_products[lane] = 1

    cdef OutputRows output_rows(self, matrix, Py_ssize_t n_words, Py_ssize_t n_private):
        if matrix.shape != (n_words, self.stride):
            raise ValueError("an output matrix does not match the vocabulary")
        return OutputRows(matrix, n_private)

    cdef void flush_loss(self) noexcept nogil:
        cdef Py_ssize_t lane
        cdef double product = 1
        for lane in range(LANES):
            self.loss += self.loss_sums[lane]
            product *= self.loss_products[lane]
            self.loss_sums[lane] = 0
            self.loss_products[lane] = 1
        self.loss += self.n_loss_terms * M_LN2 - log(product)
        self.n_loss_factors = self.n_loss_terms = 0

    cdef inline void turn_scores_into_gradients(
        self, float* scores, const float* signs, Py_ssize_t n_pairs, bint in_tree, bint with_loss
    ) noexcept nogil:
        """g = alpha * (label - sigmoid(x)) = alpha / 2 * (sign - tanh(x / 2))"""
        cdef vec x, sign, tanh, g, zero = splat(0), half_alpha = splat(self.alpha * <float>0.5)
        cdef vec sums = load(self.loss_sums), products = load(self.loss_products)
        cdef Py_ssize_t i, k
        for i in range(n_pairs):
            for k from 0 <= k < SLOT by LANES:
                x, sign = load(scores + i * SLOT + k), load(signs + k)
                tanh = tanh_of_half(x)
                g = half_alpha * (sign - tanh)
                if in_tree:  # as in the C tool, a saturated node takes no step
                    g = if_less(magnitude(x), splat(6), g, zero)
                store(scores + i * SLOT + k, g)
                if with_loss:
                    sums -= if_less(sign * x, zero, sign * x, zero)
                    products += products * magnitude(tanh)
        if with_loss:
            store(self.loss_sums, sums)
            store(self.loss_products, products)
            self.n_loss_factors += n_pairs * SLOT
            if self.n_loss_factors > 48 * LANES:  # before a product can overflow
                self.flush_loss()

    cdef inline void step(
        self, float** errors, Py_ssize_t n_pairs, Py_ssize_t n_rows, const float* signs,
        bint in_tree,
    ) noexcept nogil:
        """Score hidden[:n_pairs] against the distinct rows[:n_rows], then update pair by pair."""
        cdef Py_ssize_t j, width = self.width
        cdef float* scores = self.scores
        for j from 0 <= j < n_rows by TILE:
            score_tile(self.hidden, self.rows + j, scores, width, n_pairs, n_rows - j)
            if self.measures_loss:
                self.turn_scores_into_gradients(scores, signs, n_pairs, in_tree, True)
            else:
                self.turn_scores_into_gradients(scores, signs, n_pairs, in_tree, False)
            scores += n_pairs * SLOT
            signs += SLOT
        self.n_loss_terms += n_pairs * n_rows
        if not self.learns:
            return
        scores = self.scores
        for j from 0 <= j < n_rows by TILE:
            update_tile(self.hidden, errors, self.rows + j, scores, width, n_pairs, n_rows - j)
            scores += n_pairs * SLOT

    cdef void descend_tree(self, int32_t target, float** errors, Py_ssize_t n_pairs) noexcept nogil:
        cdef int64_t at = self.path_offsets[target], stop = self.path_offsets[target + 1]
        cdef Py_ssize_t j, n_rows
        cdef int32_t turn
        while at < stop:
            n_rows = min(stop - at, <int64_t>MAX_ROWS)
            for j in range(n_rows):
                turn = self.path_turns[at + j]
                self.rows[j] = self.node_rows.row(turn >> 1)
                self.signs[<uint32_t>j // TILE * (SLOT - TILE) + j] = 1 - 2 * (turn & 1)
            self.step(errors, n_pairs, n_rows, self.signs, True)
            at += n_rows

    cdef void contrast(self, int32_t target, float** errors, Py_ssize_t n_pairs) noexcept nogil:
        cdef const int32_t* words = self.negatives.slide()
        cdef const float* signs = self.target_signs
        cdef Py_ssize_t j, n_rows = 1, size = self.negatives.size
        cdef int32_t word
        if words != NULL:
            for j in range(size):
                prefetch_row(self.word_rows.row(max(words[j], ~words[j])), self.width)
        words = self.negatives.current()
        self.rows[0] = self.word_rows.row(target)
        j = 0
        while j < size:
            while True:
                word = max(words[j], ~words[j])
                self.rows[n_rows] = self.word_rows.row(word)
                n_rows += word != target
                j += 1
                if j == size or words[j] < 0 or n_rows == MAX_ROWS:
                    break
            self.step(errors, n_pairs, n_rows, signs, False)
            signs, n_rows = self.minus_signs, 0

    cdef inline void predict(self, int32_t target, float** errors, Py_ssize_t n_pairs) noexcept nogil:
        """Train hidden[:n_pairs] to predict `target`, adding their errors to `errors`."""
        self.n_examples += n_pairs
        if self.has_tree:
            self.descend_tree(target, errors, n_pairs)
        if self.has_negatives:
            self.contrast(target, errors, n_pairs)

    cdef inline Py_ssize_t add_to_bag(self, Py_ssize_t n_rows, int32_t word) noexcept nogil:
        cdef int64_t at
        if not self.has_bags:
            self.bag[n_rows] = &self.inputs[word, 0]
            return n_rows + 1
        for at in range(self.bag_offsets[word], self.bag_offsets[word + 1]):
            self.bag[n_rows] = &self.inputs[self.bag_rows[at], 0]
            n_rows += 1
        return n_rows

    cdef void train_bag(
        self, Py_ssize_t n_rows, const int32_t* words, int32_t first, int32_t stop, int32_t skipped
    ) noexcept nogil:
        """Pool bag[:n_rows], predict words[first:stop] from it, and spread the error back."""
        cdef float share = <float>1 / n_rows, scale = 1 if self.mean else share
        cdef Py_ssize_t i
        sum_rows(self.bag_hidden, self.bag, n_rows, share if self.mean else 1, self.width)
        self.hidden[0] = self.bag_hidden
        for i in range(first, stop):
            if i != skipped:
                self.predict(words[i], &self.bag_error, 1)
        if not self.learns:
            return
        if not self.has_locks:
            spread_error(self.bag_error, self.bag, n_rows, scale, self.width)
            return
        for i in range(n_rows):
            share = self.locks[(self.bag[i] - &self.inputs[0, 0]) // self.stride]
            add_scaled(self.bag[i], self.bag_error, scale * share, self.width)
        memset(self.bag_error, 0, 4 * self.width)

    cdef inline void train_window(self, const int32_t* words, Window window) noexcept nogil:
        cdef int32_t i, centre = window.centre, last = window.stop - 1
        cdef Py_ssize_t n = 0
        if not self.skip_gram:
            for i in range(window.first, last):
                n = self.add_to_bag(n, words[i + (i >= centre)])
            self.train_bag(n, words, centre, centre + 1, -1)
        elif self.has_bags:
            # As in fastText, the centre predicts its context, so its n-grams are pooled once.
            n = self.add_to_bag(0, words[centre])
            i = window.first
            while i <= last:
                if i != centre:
                    self.train_bag(n, words, i, min(i + self.pairs_in_flight, window.stop), centre)
                    i += self.pairs_in_flight - 1
                i += 1
        elif self.in_place:
            for i in range(window.first, last):
                self.hidden[n] = &self.inputs[words[i + (i >= centre)], 0]
                n += 1
                if n == self.pairs_in_flight or i + 1 == last:
                    self.predict(words[centre], self.hidden, n)
                    n = 0
        else:
            for i in range(window.first, last):
                n = self.add_to_bag(0, words[i + (i >= centre)])
                self.train_bag(n, words, centre, centre + 1, -1)

    cdef inline void prefetch_word(self, int32_t input_word, int32_t target) noexcept nogil:
        cdef int64_t at
        if self.has_bags:
            for at in range(self.bag_offsets[target], self.bag_offsets[target + 1]):
                prefetch(&self.inputs[self.bag_rows[at], 0])
        else:
            prefetch_row(&self.inputs[input_word, 0], self.width)
        if self.has_negatives:
            prefetch_row(self.word_rows.row(target), self.width)
        if self.has_tree:
            # Nodes near the root are in cache already.
            for at in range(self.path_offsets[target] + 7, self.path_offsets[target + 1]):
                prefetch_row(self.node_rows.row(self.path_turns[at] >> 1), self.width)

    cdef bint train_piece(self, Round round, Py_ssize_t piece) noexcept nogil:
        cdef Py_ssize_t i, n_windows = self.windows.read(
            &round.tokens, round.seed, round.starts[piece], round.stops[piece]
        )
        cdef const int32_t* words = self.windows.words
        cdef const Window* windows = self.windows.windows
        cdef float alpha = round.alphas[piece]
        cdef float slope = (round.alphas[piece + 1] - alpha) / max(n_windows, 1)
        cdef Py_ssize_t near, far, lead = PREFETCH_DISTANCE + min(self.windows.radius, 32)
        self.n_examples = 0
        self.loss = 0
        for i in range(n_windows):
            near, far = min(i + PREFETCH_DISTANCE, n_windows - 1), min(i + lead, n_windows - 1)
            self.prefetch_word(words[windows[far].centre], words[windows[near].centre])
            self.alpha = alpha + slope * i
            self.train_window(words, windows[i])
            if i & 15 == 0 and atomic_load(&round.cancelled, RELAXED):
                break
        self.flush_loss()
        round.finish(piece, self.n_examples, self.loss if self.measures_loss else 0)
        return n_windows >= 0

    def train(self, Round round not None, int64_t max_chunks=-1):
        """Train on chunks of the round until none is left. Returns how many it took."""
        cdef int64_t first, piece, n_chunks = 0, n_pieces = round.starts.shape[0]
        cdef bint readable = True
        self.windows.reserve(round.longest_piece)
        with nogil:
            while readable and n_chunks != max_chunks:
                first = fetch_add(&round.next_piece, round.pieces_per_chunk, RELAXED)
                if first >= n_pieces or atomic_load(&round.cancelled, RELAXED):
                    break
                if self.has_negatives:
                    self.negatives.restart(chunk_seed(round.seed, round.starts[first]))
                for piece in range(first, min(first + round.pieces_per_chunk, n_pieces)):
                    readable &= self.train_piece(round, piece)
                self.exchange_private_rows(True)
                n_chunks += 1
        if not readable:
            raise OSError(UNREADABLE)
        return n_chunks

    def refresh(self):
        """Take new copies of the private rows. Call it before each round."""
        self.exchange_private_rows(False)

    cdef void exchange_private_rows(self, bint push) noexcept nogil:
        if self.has_tree:
            self.node_rows.exchange(push)
        if self.has_negatives:
            self.word_rows.exchange(push)
