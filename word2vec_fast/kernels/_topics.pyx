"""LDA's collapsed Gibbs sampler, built once for each instruction set.

Threads take whole documents, and change the shared counts by atomic additions, so that those
always add up. Each keeps its own totals for a chunk of documents.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from word2vec_fast.kernels._round cimport Round
from word2vec_fast.kernels.atomics cimport RELAXED, atomic_load, fetch_add, fetch_add_32
from word2vec_fast.kernels.draws cimport below, scramble
from word2vec_fast.kernels.simd cimport (
    LANES, load, load_integers, prefetch_row, splat, store, total, vec,
)

import numpy as np

from word2vec_fast.kernels.checks import check_indices

cdef enum:
    AHEAD = 4  # tokens between a prefetch and its use


@cython.final
cdef class Sampler:
    """One thread's view of the tokens `words`, their `topics`, and the counts of those.

    `word_topics` has rows of whole vectors. A round's pieces are the documents. Unless it
    `learns`, the counts are those of other tokens, and stay as they are.
    """

    cdef const int32_t[::1] words
    cdef uint16_t[::1] topics
    cdef int32_t[:, ::1] word_topics
    cdef int64_t[::1] shared_totals, totals, totals_before, in_document
    cdef float[::1] factors, sums
    cdef Py_ssize_t n_topics, width
    cdef float alpha, beta, all_betas
    cdef bint learns

    def __cinit__(self, words, topics, word_topics, totals, float alpha, float beta, bint learns):
        self.words, self.topics, self.word_topics = words, topics, word_topics
        self.shared_totals, self.n_topics, self.learns = totals, len(totals), learns
        self.width = (self.n_topics + LANES - 1) // LANES * LANES
        if len(words) != len(topics) or not 0 < self.width <= word_topics.shape[1]:
            raise ValueError("the counts do not match the topics")
        check_indices(words, len(word_topics))
        check_indices(topics, self.n_topics)
        self.alpha, self.beta, self.all_betas = alpha, beta, beta * len(word_topics)
        # With spare values, so that no two threads' scratch shares a cache line.
        self.totals, self.totals_before, self.in_document = np.zeros((3, self.width + 16), np.int64)
        self.factors, self.sums = np.zeros((2, self.width + 16), np.float32)

    def start(self, Py_ssize_t first, Py_ssize_t stop, uint64_t seed):
        """Give these tokens random topics, and count them."""
        cdef Py_ssize_t at
        check_indices([first, stop], self.words.shape[0] + 1)
        with nogil:
            for at in range(first, stop):
                self.topics[at] = below(scramble(seed + at), self.n_topics)
                self.word_topics[self.words[at], self.topics[at]] += self.learns
                self.shared_totals[self.topics[at]] += self.learns

    cdef inline float factor(self, Py_ssize_t topic) noexcept nogil:
        """The part of a topic's odds that is the same for every word of the document."""
        return (<float>self.in_document[topic] + self.alpha) / (
            <float>max(self.totals[topic], <int64_t>0) + self.all_betas
        )

    cdef inline Py_ssize_t draw(self, const int32_t* counts, uint64_t random) noexcept nogil:
        """By (count + beta) * factor. Each lane adds up its own topics, so first comes the lane."""
        cdef float* sums = &self.sums[0]
        cdef const float* lanes = sums + self.width - LANES
        cdef vec running = splat(0)
        cdef Py_ssize_t k, lane = 0, topic
        cdef float passed[LANES]
        for k from 0 <= k < self.width by LANES:
            running += (load_integers(counts + k) + splat(self.beta)) * load(&self.factors[k])
            store(sums + k, running)
        cdef float mark = total(running) * (<float><int32_t>(random >> 40) / <float>(1 << 24))
        passed[0] = 0
        for k in range(1, LANES):
            passed[k] = passed[k - 1] + lanes[k - 1]
            lane += passed[k] <= mark
        mark, topic = mark - passed[lane], lane
        for k from lane <= k < self.width - LANES by LANES:
            topic += LANES * (sums[k] <= mark)
        return topic

    cdef void sample(self, Round round, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t at, old, new, last = self.words.shape[0] - 1
        cdef int32_t* counts
        cdef float without, others
        for new in range(self.n_topics):
            self.in_document[new] = 0
        for at in range(first, stop):
            self.in_document[self.topics[at]] += 1
        for new in range(self.n_topics):
            self.factors[new] = self.factor(new)
        for at in range(first, stop):
            if atomic_load(&round.is_cancelled, RELAXED):
                return
            counts = &self.word_topics[self.words[min(at + AHEAD, last)], 0]
            prefetch_row(<float*>counts, self.width)
            counts, old = &self.word_topics[self.words[at], 0], self.topics[at]
            self.in_document[old] -= 1
            self.totals[old] -= self.learns
            # The token leaves its word's count through the factor, which spares a shared write.
            without, others = self.factor(old), <float>(counts[old] - self.learns) + self.beta
            self.factors[old] = without * (others / (<float>counts[old] + self.beta))
            new = self.draw(counts, scramble(round.seed + at))
            new = new if new < self.n_topics else old  # by rounding
            self.factors[old] = without
            self.in_document[new] += 1
            self.totals[new] += self.learns
            self.factors[new], self.topics[at] = self.factor(new), new
            if new != old and self.learns:
                fetch_add_32(counts + old, -1, RELAXED)
                fetch_add_32(counts + new, 1, RELAXED)

    def begin(self, Round round not None):
        if round.tokens.length != self.words.shape[0]:
            raise ValueError("the round is of other tokens")

    def train(self, Round round not None):
        """Sample chunks of documents until none is left."""
        cdef Py_ssize_t k, first, stop
        self.begin(round)
        with nogil:
            while True:
                first = round.open_chunk(1)
                if first < 0:
                    break
                stop = min(first + <Py_ssize_t>round.pieces_per_chunk, round.starts.shape[0])
                for k in range(self.n_topics):
                    self.totals[k] = atomic_load(&self.shared_totals[k], RELAXED)
                    self.totals_before[k] = self.totals[k]
                for k in range(first, stop):
                    self.sample(round, round.starts[k], round.stops[k])
                for k in range(self.n_topics):
                    fetch_add(
                        &self.shared_totals[k], self.totals[k] - self.totals_before[k], RELAXED
                    )
                round.finish(first, stop, 0, 0)
                round.close_chunk()
