"""LDA's collapsed Gibbs sampler, built once for each instruction set.

Threads take whole documents, and change the shared counts by atomic additions, so that those
always add up. Each keeps its own totals for a chunk of documents.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

from word2vec_fast.kernels._round cimport Round
from word2vec_fast.kernels.atomics cimport RELAXED, atomic_load, fetch_add, fetch_add_32
from word2vec_fast.kernels.draws cimport below, scramble
from word2vec_fast.kernels.simd cimport (
    LANES, load, load_integers, prefetch_row, splat, store, total, vec,
)

import numpy as np

from word2vec_fast.kernels.checks import check_indices
from word2vec_fast.system.memory import aligned_zeros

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
    cdef int64_t[::1] shared_totals, totals, totals_before
    cdef int32_t[::1] in_document
    cdef float[::1] inverses  # of each topic's total, with its priors
    cdef float[::1] factors  # the part of a topic's odds that all words of the document share
    cdef float[::1] sums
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
        self.totals, self.totals_before = np.zeros((2, self.width + 16), np.int64)
        scratch = aligned_zeros(4, self.width + 16)
        self.inverses, self.factors, self.sums = scratch[:3]
        self.in_document = scratch[3].view(np.int32)

    def start(self, Py_ssize_t first, Py_ssize_t stop, uint64_t seed):
        """Give these tokens random topics, and count them."""
        cdef Py_ssize_t at
        check_indices([first, stop], self.words.shape[0] + 1)
        with nogil:
            for at in range(first, stop):
                self.topics[at] = below(scramble(seed + at), self.n_topics)
                self.word_topics[self.words[at], self.topics[at]] += self.learns
                self.shared_totals[self.topics[at]] += self.learns

    cdef inline float inverse(self, int64_t n_tokens) noexcept nogil:
        return <float>1 / (<float>max(n_tokens, <int64_t>0) + self.all_betas)

    cdef inline void move(self, int32_t* counts, Py_ssize_t topic, int32_t change) noexcept nogil:
        """A token joins or leaves a topic."""
        self.in_document[topic] += change
        if self.learns:
            self.totals[topic] += change
            self.inverses[topic] = self.inverse(self.totals[topic])
            fetch_add_32(counts + topic, change, RELAXED)
        self.factors[topic] = (<float>self.in_document[topic] + self.alpha) * self.inverses[topic]

    cdef inline float add_up(self, const int32_t* counts) noexcept nogil:
        """A topic's odds are (count + beta) * factor. Each lane has a running sum of its own."""
        cdef float* sums = &self.sums[0]
        cdef const float* factors = &self.factors[0]
        cdef vec running = splat(0), beta = splat(self.beta)
        cdef Py_ssize_t k, width = self.width
        for k from 0 <= k < width by LANES:
            running += (load_integers(counts + k) + beta) * load(factors + k)
            store(sums + k, running)
        return total(running)

    cdef inline Py_ssize_t topic_at(self, float mark) noexcept nogil:
        """Where the sums pass `mark`: first the lane, and then the vector."""
        cdef const float* lanes = &self.sums[self.width - LANES]
        cdef Py_ssize_t k, lane = 0, topic
        cdef float passed[LANES]
        passed[0] = 0
        for k in range(1, LANES):
            passed[k] = passed[k - 1] + lanes[k - 1]
            lane += passed[k] <= mark
        mark, topic, k = mark - passed[lane], lane, self.width // LANES
        while k > 1:
            topic += LANES * (k >> 1) * (self.sums[topic + LANES * ((k >> 1) - 1)] <= mark)
            k -= k >> 1
        return topic

    cdef void sample(self, Round round, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t at, old, new, last = self.words.shape[0] - 1
        cdef int32_t* counts
        cdef float factor, staying, mark
        memset(&self.in_document[0], 0, 4 * self.width)
        for at in range(first, stop):
            self.in_document[self.topics[at]] += 1
        for at from 0 <= at < self.width by LANES:
            store(
                &self.factors[at],
                (load_integers(&self.in_document[at]) + splat(self.alpha))
                * load(&self.inverses[at]),
            )
        for at in range(first, stop):
            if atomic_load(&round.is_cancelled, RELAXED):
                return
            counts = &self.word_topics[self.words[min(at + AHEAD, last)], 0]
            prefetch_row(<float*>counts, self.width, True)
            counts, old = &self.word_topics[self.words[at], 0], self.topics[at]
            # The token's own topic is weighed apart, without it. If it stays, nothing changes.
            staying = (
                (<float>(self.in_document[old] - 1) + self.alpha)
                * (<float>(counts[old] - self.learns) + self.beta)
                * self.inverse(self.totals[old] - self.learns)
            )
            factor, self.factors[old] = self.factors[old], 0
            mark = <float><int32_t>(scramble(round.seed + at) >> 40) / <float>(1 << 24)
            mark = mark * (self.add_up(counts) + staying) - staying
            self.factors[old] = factor
            if mark >= 0:
                new = self.topic_at(mark)
                if new < self.n_topics:  # else by rounding
                    self.move(counts, old, -1)
                    self.move(counts, new, 1)
                    self.topics[at] = new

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
                    self.inverses[k] = self.inverse(self.totals[k])
                for k in range(first, stop):
                    self.sample(round, round.starts[k], round.stops[k])
                for k in range(self.n_topics):
                    fetch_add(
                        &self.shared_totals[k], self.totals[k] - self.totals_before[k], RELAXED
                    )
                round.finish(first, stop, 0, 0)
                round.close_chunk()
