"""Per-pair stochastic gradient descent, built once for each instruction set.

Workers read and write the shared matrices without locks. The races are deliberate:
a lost update costs less than a lock would. As `Lanes`, they work on copies and have none.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from word2vec_fast.kernels cimport negatives, steps
from word2vec_fast.kernels._copies cimport (
    MAX_LANES, Pages, Rows, gather, index_of, prefetch_source, row_at,
)
from word2vec_fast.kernels._round cimport Round
from word2vec_fast.kernels._windows cimport Window, Windows
from word2vec_fast.kernels.atomics cimport RELAXED, Lock, atomic_load, atomic_store
from word2vec_fast.kernels.logistic cimport Objective, add_up_loss, reset_loss_terms
from word2vec_fast.kernels.simd cimport CACHE_LINE, LANES, SLOT, prefetch, unrolled
from word2vec_fast.kernels.tiles cimport TILE, Pairs, add_scaled, pool, step_tile

import numpy as np

from word2vec_fast.kernels._windows import UNREADABLE
from word2vec_fast.kernels.checks import check_indices, check_lists
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import aligned_zeros

cdef enum:
    MAX_PAIRS = 16  # skip-gram pairs in flight
    MAX_BAGS = 8  # CBOW windows in flight
    PREFETCH_DISTANCE = 4  # windows
    CACHED_DEPTH = 8  # tree nodes above this are in cache already


cdef inline Py_ssize_t distinct_run(
    const int32_t* words, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t centre
) noexcept nogil:
    """How many context words from `start` differ. Repeats in flight would overshoot together."""
    cdef int32_t seen[MAX_PAIRS]
    cdef uint64_t low, high, lows = 0, highs = 0  # a Bloom filter, which spares most searches
    cdef Py_ssize_t i, n
    for n in range(stop - start):
        seen[n] = words[start + n + (start + n >= centre)]
        low, high = <uint64_t>1 << (seen[n] & 63), <uint64_t>1 << (seen[n] >> 3 & 63)
        if (lows & low != 0) & (highs & high != 0):
            for i in range(n):
                if seen[i] == seen[n]:
                    return n
        lows, highs = lows | low, highs | high
    return stop - start


@cython.final
cdef class Worker:
    """One thread's view of a model, with its scratch space.

    `weights` and `plan` are `training.weights.Weights` and `training.plan.Plan`.
    """

    cdef Py_ssize_t stride, width
    cdef const float[::1] locks  # a factor on each input row's updates
    cdef const int64_t[::1] bag_offsets  # the input rows of each word, for subwords
    cdef const int32_t[::1] bag_rows
    cdef const int64_t[::1] path_offsets  # each word's turns from the root: 2 * node + bit
    cdef const int32_t[::1] path_turns
    cdef Rows inputs, word_rows, node_rows
    cdef readonly Windows windows
    cdef const uint32_t[:, ::1] alias_table
    cdef int32_t[:, ::1] noise_sets
    cdef negatives.Negatives noise
    cdef bint skip_gram, mean, has_locks, has_bags, has_tree, has_negatives
    cdef Py_ssize_t pairs_in_flight, bags_in_flight, batch_pieces, n_strands, turn_windows
    cdef int32_t lead  # windows between this one and the next input row to prefetch
    cdef float least_share
    cdef Objective objective
    cdef int64_t n_examples

    cdef object scratch, bag_scratch
    cdef Py_ssize_t most_word_rows, most_context, bag_room, depth
    cdef float* scores  # a slot for each pair, overwritten by the gradients
    cdef float* tree_signs
    cdef float* target_signs
    cdef float* noise_signs
    # A bag is input rows that are pooled into one hidden vector and share its error.
    cdef float** bag_rows_of[MAX_BAGS]
    cdef Py_ssize_t bag_sizes[MAX_BAGS]
    cdef float* bag_hidden[MAX_BAGS]
    cdef float* bag_errors[MAX_BAGS]

    def __cinit__(self, weights, plan):
        cdef Py_ssize_t n_words = len(plan.keep_thresholds), n_bag_rows = 1, i
        self.has_locks = weights.locks is not None
        self.inputs = self.rows_of(weights, plan, "inputs")
        self.stride = self.inputs.stride
        self.width = (weights.vector_size + LANES - 1) // LANES * LANES
        if not 0 < self.width <= self.stride or self.stride % CACHE_LINE:
            raise ValueError("rows must be padded to whole cache lines")
        if not 0 < n_words <= self.inputs.n_rows:
            raise ValueError("the input matrix does not match the vocabulary")
        self.windows = Windows(plan.keep_thresholds, plan.reach, plan.shrink_windows)

        if self.has_locks:
            self.locks = weights.locks
            if self.locks.shape[0] != self.inputs.n_rows:
                raise ValueError("the locks do not match the input matrix")
        self.has_bags = weights.bags is not None
        if self.has_bags:
            check_lists(weights.bags, n_words, self.inputs.n_rows)
            self.bag_offsets, self.bag_rows = weights.bags
            n_bag_rows = np.diff(self.bag_offsets).max()
        self.has_tree = plan.paths is not None
        if self.has_tree:
            self.node_rows = self.rows_of(weights, plan, "node_outputs")
            check_lists(plan.paths, n_words, 2 * n_words)
            self.path_offsets, self.path_turns = plan.paths
            self.depth = np.diff(self.path_offsets).max()
        self.has_negatives = plan.negative > 0
        if self.has_negatives:
            self.word_rows = self.rows_of(weights, plan, "word_outputs")
            self.prepare_noise(plan.alias_table, plan.negative)

        self.skip_gram, self.mean = plan.skip_gram, plan.mean
        self.objective.learns, self.objective.measures_loss = plan.learns, plan.measures_loss
        self.pairs_in_flight = max(1, min(plan.pairs_in_flight, MAX_PAIRS))
        self.bags_in_flight = 1 if self.skip_gram else max(1, min(plan.bags_in_flight, MAX_BAGS))
        self.batch_pieces = max(1, min(plan.batch_pieces, 1 << 10))
        self.n_strands = max(1, plan.n_strands)
        self.turn_windows = max(1, min(plan.turn_windows, 1 << 20))
        n_uses = max(self.n_strands // self.bags_in_flight, 1)  # steps that take each set
        self.noise.prefetches_per_step = (self.noise.size + n_uses - 1) // n_uses
        self.least_share = plan.least_share
        self.lead = PREFETCH_DISTANCE + min(plan.reach[1], 32)

        self.most_word_rows = n_bag_rows
        self.most_context = 1 if self.skip_gram else sum(plan.reach)
        cdef float[:, ::1] vectors = aligned_zeros(2 * MAX_BAGS, self.stride)
        cdef float[:, ::1] slots = aligned_zeros(3 + MAX_PAIRS // 2, 2 * SLOT)
        self.scratch = vectors, slots
        for i in range(MAX_BAGS):
            self.bag_hidden[i], self.bag_errors[i] = &vectors[2 * i, 0], &vectors[2 * i + 1, 0]
        self.target_signs, self.noise_signs = &slots[0, 0], &slots[1, 0]
        self.tree_signs, self.scores = &slots[2, 0], &slots[3, 0]
        slots[:2, :] = -1
        self.target_signs[0] = self.target_signs[SLOT] = 1

    cdef reserve(self, Round round):
        self.windows.reserve(self.batch_pieces, round.longest_piece)
        self.reserve_bags(round.tokens.length)

    cdef reserve_pages(self, Round round):
        """Room for as many rows as a chunk can meet."""
        n_context = <object>self.windows.before + self.windows.after
        n_tokens = <object>round.pieces_per_chunk * round.longest_piece
        n_words = n_tokens + round.pieces_per_chunk * n_context
        n_sets = n_tokens * (n_context if self.skip_gram else 1)
        self.inputs.pages.reserve(min(n_words * self.most_word_rows, self.inputs.n_rows))
        if self.has_negatives:
            n_rows = n_words + n_sets * self.noise.size
            self.word_rows.pages.reserve(min(n_rows, self.word_rows.n_rows))
        if self.has_tree:
            self.node_rows.pages.reserve(min(n_words * self.depth, self.node_rows.n_rows))

    cdef reserve_bags(self, Py_ssize_t n_tokens):
        cdef Py_ssize_t i, room = self.most_word_rows * max(min(self.most_context, n_tokens), 1)
        cdef Py_ssize_t n_bags = MAX_BAGS if self.skip_gram else self.bags_in_flight
        cdef uint64_t[:, ::1] pointers
        if room <= self.bag_room:
            return
        if room > 1 << 20:
            require_memory(8 * n_bags * room, "a window's n-grams", "lower window or max_n")
        self.bag_scratch = pointers = np.empty((n_bags, room), np.uint64)
        self.bag_room = room
        for i in range(n_bags):
            self.bag_rows_of[i] = <float**>&pointers[i, 0]

    cdef prepare_noise(self, table, Py_ssize_t size):
        if table.shape != (self.word_rows.n_rows, 2):
            raise ValueError("the alias table does not match the vocabulary")
        check_indices(table[:, 1], len(table))
        self.alias_table, self.noise_sets = table, np.empty((negatives.HELD_SETS, size), np.int32)
        self.noise.table, self.noise.sets = &self.alias_table[0, 0], &self.noise_sets[0, 0]
        self.noise.n_words, self.noise.size = len(table), size

    cdef Rows rows_of(self, weights, plan, name):
        matrix, safe_alphas = getattr(weights, name), plan.private_rows.get(name, ())
        if name != "inputs" and matrix.shape != (len(plan.keep_thresholds), self.stride):
            raise ValueError("an output matrix does not match the vocabulary")
        if plan.n_lanes:
            if len(safe_alphas) != Rows(matrix, ()).n_rows or matrix.shape[1] % CACHE_LINE:
                raise ValueError("a lane needs padded rows, and a safe alpha for each")
            return Rows(Pages(matrix, 0), safe_alphas)
        # A lock is found from its row's address, so locked rows are not private.
        return Rows(matrix, () if self.has_locks and name == "inputs" else safe_alphas)

    cdef void descend_tree(self, int32_t target, Pairs* pairs) noexcept nogil:
        cdef int64_t at = self.path_offsets[target], stop = self.path_offsets[target + 1]
        cdef float* rows[TILE]
        cdef Py_ssize_t j, n_rows
        cdef int32_t turn
        self.objective.signs, self.objective.in_tree = self.tree_signs, True
        while at < stop:
            n_rows = min(stop - at, <int64_t>TILE)
            for j in range(n_rows):
                turn = self.path_turns[at + j]
                rows[j] = row_at(self.node_rows, turn >> 1)
                self.tree_signs[j] = self.tree_signs[SLOT + j] = 1 - 2 * (turn & 1)
            step_tile(pairs, rows, n_rows, self.scores, self.width, &self.objective)
            at += n_rows

    cdef inline unrolled contrast(
        self, int32_t target, const int32_t* noise, Pairs* pairs
    ) noexcept nogil:
        """Step towards the target's row, or the pairs' own rows, and away from the noise."""
        cdef float* rows[TILE]
        cdef Py_ssize_t j = 0, stop, n_rows = 1, size = self.noise.size
        cdef int32_t word
        self.objective.signs, self.objective.in_tree = self.target_signs, False
        rows[0] = row_at(self.word_rows, target)
        while j < size:
            stop = min(size, j + TILE - n_rows)
            while True:
                word = max(noise[j], ~noise[j])
                rows[n_rows] = row_at(self.word_rows, word)
                n_rows += word != target
                j += 1
                if j == stop or noise[j] < 0:
                    break
            step_tile(pairs, rows, n_rows, self.scores, self.width, &self.objective)
            self.objective.signs, pairs.own_rows, n_rows = self.noise_signs, NULL, 0

    cdef inline const int32_t* next_noise(self) noexcept nogil:
        cdef const int32_t* noise = negatives.take(&self.noise)
        negatives.prefetch_some(&self.noise, self.word_rows, self.width)
        return noise

    cdef void predict(
        self, int32_t target, float** hidden, float** errors, Py_ssize_t n
    ) noexcept nogil:
        """Train each hidden[i] to predict `target`, against one set of negatives."""
        cdef Pairs pairs = Pairs(n, hidden, errors, NULL)
        self.n_examples += n
        if self.has_tree:
            self.descend_tree(target, &pairs)
        if self.has_negatives:
            self.contrast(target, self.next_noise(), &pairs)

    cdef void predict_each(self, const int32_t* targets, Py_ssize_t n) noexcept nogil:
        """Train bag i to predict targets[i], against one set of negatives."""
        cdef float* own_rows[MAX_BAGS]
        cdef const int32_t* noise
        cdef Pairs pairs
        cdef Py_ssize_t i, j
        cdef bint collides = False
        self.n_examples += n
        for i in range(n if self.has_tree else 0):
            pairs = Pairs(1, &self.bag_hidden[i], &self.bag_errors[i], NULL)
            self.descend_tree(targets[i], &pairs)
        if not self.has_negatives:
            return
        noise = self.next_noise()
        for i in range(n):
            own_rows[i] = row_at(self.word_rows, targets[i])
            for j in range(self.noise.size):
                collides |= noise[j] == targets[i]
        if not collides:
            pairs = Pairs(n, &self.bag_hidden[0], &self.bag_errors[0], &own_rows[0])
            self.contrast(targets[0], noise, &pairs)
            return
        for i in range(n):  # one at a time, so that each can skip its own target
            pairs = Pairs(1, &self.bag_hidden[i], &self.bag_errors[i], NULL)
            self.contrast(targets[i], noise, &pairs)

    cdef inline unrolled pool_bag(
        self, Py_ssize_t bag, const int32_t* words, int32_t first, int32_t stop, int32_t skipped
    ) noexcept nogil:
        """Make the bag's hidden vector from words[first:stop], leaving out `skipped`."""
        cdef float** rows = self.bag_rows_of[bag]
        cdef Py_ssize_t i, n_rows = 0
        cdef int32_t word
        cdef int64_t at
        stop -= skipped < stop
        if not self.has_bags:
            gather(self.inputs, rows, words, first, stop, skipped)
            n_rows = stop - first
        for i in range(first, stop if self.has_bags else first):
            word = words[i + (i >= skipped)]
            for at in range(self.bag_offsets[word], self.bag_offsets[word + 1]):
                rows[n_rows] = row_at(self.inputs, self.bag_rows[at])
                n_rows += 1
        self.bag_sizes[bag] = n_rows
        cdef float scale = <float>1 / n_rows if self.mean else 1
        pool(self.bag_hidden[bag], rows, n_rows, scale, self.width, False, NULL)

    cdef inline unrolled settle_bag(self, Py_ssize_t bag) noexcept nogil:
        """Each row of a mean gets the whole error, as in the C tool; rows of a sum share it."""
        cdef float** rows = self.bag_rows_of[bag]
        cdef float* error = self.bag_errors[bag]
        cdef Py_ssize_t i, n_rows = self.bag_sizes[bag]
        cdef float lock, scale = 1 if self.mean else <float>1 / n_rows
        if not self.objective.learns:
            return
        if not self.has_locks:
            pool(error, rows, n_rows, scale, self.width, True, NULL)
            return
        for i in range(n_rows):
            lock = self.locks[index_of(self.inputs, rows[i])]
            add_scaled(rows[i], error, scale * lock, self.width)
        memset(error, 0, 4 * self.width)

    cdef void train_cbow(self, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t apart) noexcept nogil:
        """Train windows that are far apart: neighbours would update the same rows unseen."""
        cdef const int32_t* words = self.windows.words
        cdef const Window* window
        cdef int32_t targets[MAX_BAGS]
        cdef Py_ssize_t i, n = 0
        for i from first <= i < stop by apart:
            window = self.windows.windows + i
            self.prefetch_ahead(i)
            targets[n] = words[window.centre]
            self.pool_bag(n, words, window.first, window.stop, window.centre)
            n += 1
        self.predict_each(targets, n)
        for i in range(n):
            self.settle_bag(i)

    cdef void train_skip_gram(self, Py_ssize_t index) noexcept nogil:
        """Each context word predicts the centre, `pairs_in_flight` at a time."""
        cdef const int32_t* words = self.windows.words
        cdef const Window* window = self.windows.windows + index
        cdef float* context[MAX_PAIRS]
        cdef int32_t i, centre = window.centre, start = window.first, last = window.stop - 1
        cdef Py_ssize_t n
        self.prefetch_ahead(index)
        while start < last:
            n = distinct_run(words, start, min(start + self.pairs_in_flight, last), centre)
            if self.has_bags:
                # As in fastText, it is the other way round, so n-grams are pooled only once.
                self.pool_bag(0, words, centre, centre + 1, centre + 1)
                for i in range(start, start + n):
                    self.predict(words[i + (i >= centre)], self.bag_hidden, self.bag_errors, 1)
                self.settle_bag(0)
            elif self.has_locks or self.pairs_in_flight == 1:
                n = min(n, <Py_ssize_t>MAX_BAGS)
                for i in range(start, start + n):
                    self.pool_bag(i - start, words + (i >= centre), i, i + 1, i + 1)
                self.predict(words[centre], self.bag_hidden, self.bag_errors, n)
                for i in range(n):
                    self.settle_bag(i)
            else:
                gather(self.inputs, context, words, start, start + n, centre)
                self.predict(words[centre], context, context, n)
            start += n

    cdef inline int32_t centre_word(self, Py_ssize_t window) noexcept nogil:
        """For prefetching, so a window beyond either end stands for the nearest."""
        window = max(0, min(window, self.windows.n_windows - 1))
        return self.windows.words[self.windows.windows[window].centre]

    cdef inline unrolled prefetch_ahead(self, Py_ssize_t window) noexcept nogil:
        """Fetch the rows of words that later windows need."""
        cdef int32_t near = self.centre_word(window + PREFETCH_DISTANCE)
        cdef int32_t far = self.centre_word(window + self.lead)
        cdef int64_t at
        if self.has_negatives:
            prefetch_source(self.word_rows, near, self.width)
        if self.has_bags:
            for at in range(self.bag_offsets[near], self.bag_offsets[near + 1]):
                prefetch_source(self.inputs, self.bag_rows[at], self.width)
        else:
            prefetch_source(self.inputs, far, self.width)
        if self.has_tree:
            prefetch(&self.path_offsets[self.centre_word(window + 2 * self.lead)])
            prefetch(&self.path_turns[self.path_offsets[far + 1] - 1])
            prefetch(&self.path_turns[self.path_offsets[far]])
            for at in range(self.path_offsets[near] + CACHED_DEPTH, self.path_offsets[near + 1]):
                prefetch_source(self.node_rows, self.path_turns[at] >> 1, self.width)

    cdef inline unrolled train_turn(
        self, Round round, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t length
    ) noexcept nogil:
        """Windows first:stop of every strand. Strands are `length` windows each, end to end."""
        cdef Py_ssize_t i, strand, end, span = self.bags_in_flight * length
        for strand from 0 <= strand < self.windows.n_windows by span:
            end = min(strand + span, self.windows.n_windows)
            for i in range(strand + first, min(strand + stop, end)):
                if atomic_load(&round.is_cancelled, RELAXED):
                    return
                if self.skip_gram:
                    self.train_skip_gram(i)
                else:
                    self.train_cbow(i, end, length)
            negatives.rewind(&self.noise)
        negatives.end_turn(&self.noise)

    cdef void train_batch(self, Round round, int64_t first, int64_t stop) noexcept nogil:
        """Strands share negatives, so there are no more of them than of unrelated pieces."""
        cdef Py_ssize_t i, back, n_strands = min(self.n_strands, <Py_ssize_t>(stop - first))
        cdef Py_ssize_t length = max((self.windows.n_windows + n_strands - 1) // n_strands, 1)
        cdef float alpha = round.alphas[first], last_alpha = round.alphas[stop]
        cdef float slope = (last_alpha - alpha) / length
        for i from 0 <= i < self.windows.n_windows by length:  # nothing has looked ahead to these
            for back in range(1, 2 * self.lead - PREFETCH_DISTANCE):
                self.prefetch_ahead(i - back)
        self.n_examples = 0
        self.objective.loss = 0
        reset_loss_terms(&self.objective)
        for i from 0 <= i < min(length, self.windows.n_windows) by self.turn_windows:
            self.objective.alpha = alpha + slope * i
            self.train_turn(round, i, min(i + self.turn_windows, length), length)
        add_up_loss(&self.objective)
        round.finish(first, stop, self.n_examples, self.objective.loss)

    cdef bint train_chunk(self, Round round, int64_t first, int64_t stop) noexcept nogil:
        """Pieces are trained in batches, so that prefetching runs on across their ends."""
        cdef int64_t batch_stop
        negatives.restart(&self.noise, round.seed, round.starts[first])
        while first < stop:
            batch_stop = min(first + self.batch_pieces, stop)
            if not self.windows.read(round, first, batch_stop):
                return False
            self.train_batch(round, first, batch_stop)
            first = batch_stop
        self.exchange_private_rows(round.merge_locks)
        return True

    def train(self, Round round not None, int64_t max_chunks=-1):
        """Train on chunks of the round until none is left. Returns how many it took."""
        cdef int64_t first, n_chunks = 0, n_pieces = round.starts.shape[0]
        cdef bint readable = True
        self.reserve(round)
        with nogil:
            while readable and n_chunks != max_chunks:
                first = round.open_chunk(1)
                if first < 0:
                    break
                readable = self.train_chunk(
                    round, first, min(first + round.pieces_per_chunk, n_pieces)
                )
                round.close_chunk()
                n_chunks += 1
        if not readable:
            raise OSError(UNREADABLE)
        return n_chunks

    def draw_negatives(self, uint64_t seed, int64_t chunk_start, Py_ssize_t n_sets):
        """The first sets of the chunk that begins at token `chunk_start`."""
        cdef int32_t[:, ::1] drawn = np.empty((n_sets, self.noise.size), np.int32)
        cdef Py_ssize_t n
        negatives.restart(&self.noise, seed, chunk_start)
        for n in range(n_sets if self.has_negatives else 0):
            memcpy(&drawn[n, 0], negatives.take(&self.noise), 4 * self.noise.size)
        return np.maximum(drawn, np.invert(drawn))

    def begin(self, Round round):
        """Take new copies of the private rows. Call it before any worker starts on a round."""
        self.exchange_private_rows(NULL)

    cdef void exchange_private_rows(self, Lock* locks) noexcept nogil:
        self.inputs.exchange(locks, self.objective.alpha, self.least_share)
        if self.has_tree:
            self.node_rows.exchange(locks, self.objective.alpha, self.least_share)
        if self.has_negatives:
            self.word_rows.exchange(locks, self.objective.alpha, self.least_share)


@cython.final
cdef class Lanes:
    """Workers whose result is the same however many threads run them. See `steps.pxd`."""

    cdef list owners
    cdef Py_ssize_t n_lanes, n_matrices
    cdef void* workers[MAX_LANES]
    cdef void* pages[3][MAX_LANES]  # by matrix and lane
    cdef const float* safe_alphas[3]
    cdef float least_share
    cdef Round round
    cdef steps.Steps steps

    def __cinit__(self, weights, plan):
        cdef Worker worker
        cdef Rows rows
        cdef Py_ssize_t lane
        if not 0 < plan.n_lanes <= MAX_LANES:
            raise ValueError("the number of lanes is out of range")
        self.n_lanes, self.least_share = plan.n_lanes, plan.least_share
        self.owners = [Worker(weights, plan) for _ in range(self.n_lanes)]
        for lane, worker in enumerate(self.owners):
            self.workers[lane], self.n_matrices = <void*>worker, 0
            for rows in filter(None, [worker.inputs, worker.word_rows, worker.node_rows]):
                self.pages[self.n_matrices][lane] = <void*>rows.pages
                self.safe_alphas[self.n_matrices] = &rows.safe_alphas[0]
                self.n_matrices += 1

    def begin(self, Round round not None):
        """Call it before any thread starts on a round."""
        cdef Worker worker
        for worker in self.owners:
            worker.reserve(round)
            worker.reserve_pages(round)
        memset(&self.steps, 0, sizeof(self.steps))
        self.steps.phase, self.round, round.n_pieces_merged = 1, round, 0

    cdef bint do_job(self, Py_ssize_t lane) noexcept nogil:
        """Returns whether the corpus could be read."""
        cdef Py_ssize_t matrix, n_pieces = self.round.starts.shape[0]
        cdef int64_t first = self.steps.first_piece + lane * self.round.pieces_per_chunk
        cdef int64_t stop = min(first + self.round.pieces_per_chunk, n_pieces)
        if self.steps.phase % 2 == 0:
            for matrix in range(self.n_matrices):
                (<Pages>self.pages[matrix][lane]).clear()
            if first < stop:
                return (<Worker>self.workers[lane]).train_chunk(self.round, first, stop)
            return True
        for matrix in range(self.n_matrices if self.steps.phase > 1 else 0):
            (<Pages>self.pages[matrix][lane]).merge(
                self.pages[matrix], self.n_lanes, self.safe_alphas[matrix],
                self.round.alphas[self.steps.first_piece], self.least_share,
            )
        return True

    def train(self, Round round not None, int64_t max_jobs=-1, size_t home=0):
        """Do lanes' jobs, those of lane `home` first, until none is left. Returns how many."""
        cdef int64_t lane, n_jobs = 0
        cdef bint readable = True
        if round is not self.round:
            raise ValueError("the round has not begun")
        with nogil:
            while n_jobs != max_jobs:
                lane = steps.take_job(&self.steps, self.n_lanes, home % self.n_lanes)
                if lane == steps.ENDED:
                    break
                if not self.do_job(lane):
                    readable = False
                    atomic_store(&round.is_cancelled, 1, RELAXED)
                steps.end_job(&self.steps, self.n_lanes, round)
                n_jobs += 1
        if not readable:
            raise OSError(UNREADABLE)
        return n_jobs
