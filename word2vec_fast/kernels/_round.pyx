"""The work that threads share."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

from word2vec_fast.kernels.atomics cimport IN_ORDER, RELAXED, atomic_load, fetch_add
from word2vec_fast.kernels.system cimport nap

import numpy as np


@cython.final
cdef class Round:
    """Pieces starts[i]:stops[i] of the tokens, trained at rates alphas[i] to alphas[i + 1].

    `tokens` is an int32 array, or the descriptor of a file of them. Workers claim
    chunks of `pieces_per_chunk` pieces. `span` is the round's part of its epoch, and
    `corpus` keeps the file open.
    """

    def __cinit__(
        self, tokens, int64_t length, starts, stops, alphas, uint64_t seed,
        int64_t pieces_per_chunk, span=(0, 1), corpus=None,
    ):
        self.span, self.corpus = span, corpus
        starts, stops = np.array(starts, np.int64), np.array(stops, np.int64)
        self.starts, self.stops, self.alphas = starts, stops, np.array(alphas, np.float64)
        sizes = stops - starts
        self.longest_piece, self.n_tokens = sizes.max(initial=0), sizes.sum()
        if isinstance(tokens, int):
            self.tokens.file = tokens
        else:
            self.memory = tokens
            length = self.memory.shape[0]
            self.tokens.memory = &self.memory[0] if length else NULL
        self.tokens.length = length
        if (
            not len(starts) == len(stops) == len(alphas) - 1
            or not 0 < pieces_per_chunk < 1 << 30
            or self.longest_piece >= 1 << 30
            or ((starts < 0) | (stops < starts) | (stops > length)).any()
        ):
            raise ValueError("the pieces do not fit the corpus")
        self.piece_losses, self.is_done = np.zeros(len(starts)), np.zeros(len(starts), np.uint8)
        self.seed, self.n_pieces_merged = seed, len(starts)
        self.pieces_per_chunk = pieces_per_chunk

    def without_first(self, Py_ssize_t n):
        """The rest of the round, after n pieces."""
        n = min(n, self.starts.shape[0])
        if n <= 0:
            return self
        starts, stops, (begin, end) = self.starts.base, self.stops.base, self.span
        begin += (end - begin) * (stops - starts)[:n].sum() / max(self.n_tokens, 1)
        return Round(
            self.corpus.tokens, self.tokens.length, starts[n:], stops[n:], self.alphas.base[n:],
            self.seed, self.pieces_per_chunk, (begin, end), self.corpus,
        )

    @property
    def losses(self):
        return np.asarray(self.piece_losses)

    @property
    def n_pieces_done(self):
        """From the first, without a gap."""
        return min(int(np.append(self.is_done, False).argmin()), self.n_pieces_merged)

    def cancel(self):
        """Make every worker return after its current window."""
        fetch_add(&self.is_cancelled, 1, RELAXED)

    def pause(self, bint on):
        """While any pause is on, workers finish their chunks and open no more."""
        fetch_add(&self.n_pauses, 1 if on else -1, IN_ORDER)

    cdef int64_t open_chunk(self, int64_t n_lanes) noexcept nogil:
        """The first piece of a chunk for each lane, which the caller must close; -1 at the end."""
        cdef int64_t first
        while not atomic_load(&self.is_cancelled, RELAXED):
            fetch_add(&self.n_chunks_open, 1, IN_ORDER)
            if not atomic_load(&self.n_pauses, IN_ORDER):
                first = fetch_add(&self.next_piece, n_lanes * self.pieces_per_chunk, RELAXED)
                if first < self.starts.shape[0]:
                    return first
            self.close_chunk()
            if atomic_load(&self.next_piece, RELAXED) >= self.starts.shape[0]:
                break
            nap()
        return -1

    cdef void close_chunk(self) noexcept nogil:
        fetch_add(&self.n_chunks_open, -1, IN_ORDER)

    def train_next_chunk(self, train_piece):
        """For workers in Python: `train_piece(piece, alpha)` returns (predictions, loss)."""
        cdef int64_t piece, first
        with nogil:
            first = self.open_chunk(1)
        if first < 0:
            return False
        try:
            for piece in range(first, min(first + self.pieces_per_chunk, self.starts.shape[0])):
                alpha = (self.alphas[piece] + self.alphas[piece + 1]) / 2
                n_examples, loss = train_piece(piece, alpha)
                self.finish(piece, piece + 1, n_examples, loss)
        finally:
            self.close_chunk()
        return True

    cdef void finish(
        self, Py_ssize_t first, Py_ssize_t stop, int64_t n_examples, double loss
    ) noexcept nogil:
        """Pieces that were trained together have their loss recorded under the first."""
        cdef int64_t piece, n_tokens = 0
        if atomic_load(&self.is_cancelled, RELAXED):  # so they were cut short
            return
        for piece in range(first, stop):
            self.is_done[piece] = True
            n_tokens += self.stops[piece] - self.starts[piece]
        self.piece_losses[first] = loss
        fetch_add(&self.n_examples, n_examples, RELAXED)
        fetch_add(&self.n_tokens_done, n_tokens, RELAXED)
