"""From pieces of the corpus to their context windows: subsampling and the shrinking radius."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from word2vec_fast.kernels._round cimport Round, Tokens
from word2vec_fast.kernels._table cimport BREAK
from word2vec_fast.kernels.draws cimport below, scramble
from word2vec_fast.kernels.system cimport read_at

import numpy as np

UNREADABLE = "the encoded corpus could not be read back"


@cython.final
cdef class Windows:
    """One thread's buffers for the windows of a few pieces."""

    def __cinit__(self, keep_thresholds, reach, bint shrink):
        self.before, self.after = reach
        if min(reach) < 0 or not 0 < max(reach) < 1 << 24:
            raise ValueError("window is out of range")
        self.keep = np.insert(keep_thresholds, 0, 0xFFFFFFFF)
        self.first_always_kept = min(
            np.flatnonzero(np.invert(self.keep)).max(initial=0) + 1, self.keep.shape[0] - 1
        )
        self.shrink = shrink

    cdef reserve(self, int64_t n_pieces, int64_t longest_piece):
        cdef int32_t[::1] words, windows
        if n_pieces > self.most_pieces or longest_piece > self.longest_piece:
            words = np.empty(n_pieces * (longest_piece + self.before + self.after) + 2, np.int32)
            windows = np.empty(3 * (n_pieces * longest_piece + 1), np.int32)
            if words.shape[0] >= 1 << 31:
                raise ValueError("the pieces are too long")
            self.buffers = words, windows
            self.words, self.windows = &words[0], <Window*>&windows[0]
            self.most_pieces, self.longest_piece = n_pieces, longest_piece

    cdef const int32_t* fetch(self, Tokens* tokens, int64_t start, Py_ssize_t n) noexcept nogil:
        """Reads a margin too, so that a piece and its context usually cost one system call."""
        cdef Py_ssize_t n_bytes
        if tokens.memory != NULL:
            return tokens.memory + start
        if start < self.slab_start or start + n > self.slab_stop:
            self.slab_start = max(start - MARGIN_SLAB, <int64_t>0)
            n_bytes = 4 * (n + 2 * MARGIN_SLAB)
            n_bytes = read_at(tokens.file, self.slab, n_bytes, 4 * self.slab_start)
            self.slab_stop = self.slab_start + n_bytes // 4
        return self.slab + (start - self.slab_start) if start + n <= self.slab_stop else NULL

    cdef Py_ssize_t subsample(
        self, Tokens* tokens, uint64_t seed, int64_t start, Py_ssize_t n, int32_t* kept
    ) noexcept nogil:
        """Copy the survivors of n <= SLAB tokens. Returns their number, or -1 on a bad read.

        A token's fate depends on its position alone, so neighbouring pieces agree on it.
        """
        cdef const int32_t* source = self.fetch(tokens, start, n)
        cdef const uint32_t* keep = &self.keep[0]
        cdef uint32_t entry, n_entries = self.keep.shape[0], last = self.first_always_kept
        cdef Py_ssize_t i, n_kept = 0
        if source == NULL:
            return -1
        for i in range(n):
            entry = <uint32_t>source[i] + 1
            if entry >= n_entries:
                return -1
            kept[n_kept] = <int32_t>entry - 1
            n_kept += <uint32_t>scramble(seed + start + i) <= keep[min(entry, last)]
        return n_kept

    cdef Py_ssize_t read_margin(
        self, Tokens* tokens, uint64_t seed, int64_t edge, int32_t* nearest, int direction
    ) noexcept nogil:
        """Continue the sentence outwards from `edge`, for as far as a window reaches."""
        cdef int32_t kept[MARGIN_SLAB]
        cdef int32_t word
        cdef Py_ssize_t i, n, n_kept, n_found = 0
        while True:
            n = min(<int64_t>MARGIN_SLAB, tokens.length - edge if direction > 0 else edge)
            if n == 0:
                return n_found
            n_kept = self.subsample(tokens, seed, edge if direction > 0 else edge - n, n, kept)
            if n_kept < 0:
                return -1
            for i in range(n_kept):
                word = kept[i if direction > 0 else n_kept - 1 - i]
                if word == BREAK or n_found == (self.after if direction > 0 else self.before):
                    return n_found
                nearest[direction * n_found] = word
                n_found += 1
            edge += direction * n

    cdef bint read(self, Round round, int64_t first, int64_t stop) noexcept nogil:
        """Hold the windows of these pieces. Returns whether they could be read."""
        cdef int64_t piece
        self.n_words = self.n_windows = 0
        for piece in range(first, stop):
            if not self.add(&round.tokens, round.seed, round.starts[piece], round.stops[piece]):
                return False
        return True

    cdef bint add(self, Tokens* tokens, uint64_t seed, int64_t start, int64_t stop) noexcept nogil:
        cdef int32_t* words = self.words
        cdef int32_t begin = self.n_words + self.before, end = begin
        cdef Py_ssize_t n, n_before, n_after = 0
        cdef int64_t position = start
        self.slab_stop = 0
        while position < stop:
            n = self.subsample(
                tokens, seed, position, min(stop - position, <int64_t>SLAB), words + end
            )
            if n < 0:
                return False
            end += n
            position += SLAB
        if end == begin:
            return True
        n_before = self.read_margin(tokens, seed, start, words + begin - 1, -1)
        if words[end - 1] != BREAK:
            n_after = self.read_margin(tokens, seed, stop, words + end, 1)
        if n_before < 0 or n_after < 0:
            return False
        self.n_words = end + n_after
        self.frame(begin - n_before, begin, end, ~seed - start)
        return True

    cdef void frame(
        self, int32_t sentence_start, int32_t centre, int32_t end, uint64_t state
    ) noexcept nogil:
        """Put a window around each of words[centre:end] that has any context."""
        cdef const int32_t* words = self.words
        cdef Window* window = self.windows + self.n_windows
        cdef int32_t sentence_stop, n_words = self.n_words
        cdef int32_t most_before = self.before, most_after = self.after
        cdef int32_t before = most_before, after = most_after
        cdef uint64_t random
        while centre < end:
            sentence_stop = centre
            while sentence_stop < n_words and words[sentence_stop] != BREAK:
                sentence_stop += 1
            while centre < min(sentence_stop, end) and sentence_stop - sentence_start > 1:
                if self.shrink:
                    random = scramble(state)
                    before = below(random, most_before) + (most_before > 0)
                    after = below(random, most_after) + (most_after > 0)
                    state -= 1
                window.centre = centre
                window.first = max(centre - before, sentence_start)
                window.stop = min(centre + after + 1, sentence_stop)
                window += window.stop - window.first > 1
                centre += 1
            centre = sentence_start = sentence_stop + 1
        self.n_windows = window - self.windows

    def draw(self, Round round not None, int64_t first, int64_t n_pieces=1):
        """Return the kept words of some pieces, and the (centre, first, stop) positions in them."""
        if not 0 <= first < first + n_pieces <= round.starts.shape[0]:
            raise IndexError(first)
        self.reserve(n_pieces, round.longest_piece)
        if not self.read(round, first, first + n_pieces):
            raise OSError(UNREADABLE)
        words, windows = self.buffers
        return np.array(words), np.array(windows[:3 * self.n_windows]).reshape(-1, 3)
