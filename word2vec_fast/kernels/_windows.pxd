cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from word2vec_fast.kernels._round cimport Round, Tokens

cdef enum:
    SLAB = 2048  # tokens read at a time
    MARGIN_SLAB = 16  # and when looking for context beyond a piece


cdef struct Window:
    # Positions in `words`: the context is first..stop, less the centre.
    int32_t centre
    int32_t first
    int32_t stop


@cython.final
cdef class Windows:
    cdef const uint32_t[::1] keep  # by token + 1, so that BREAK has an entry
    cdef uint32_t first_always_kept  # later entries are the same, and would only miss the cache
    cdef int32_t before, after
    cdef bint shrink
    cdef int32_t slab[SLAB + 2 * MARGIN_SLAB]
    cdef int64_t slab_start, slab_stop
    cdef object buffers
    cdef int64_t most_pieces, longest_piece
    cdef int32_t* words
    cdef Window* windows
    cdef Py_ssize_t n_words, n_windows

    cdef reserve(self, int64_t n_pieces, int64_t longest_piece)
    cdef bint read(self, Round round, int64_t first, int64_t stop) noexcept nogil
    cdef bint add(self, Tokens* tokens, uint64_t seed, int64_t start, int64_t stop) noexcept nogil
    cdef const int32_t* fetch(self, Tokens* tokens, int64_t start, Py_ssize_t n) noexcept nogil
    cdef Py_ssize_t subsample(
        self, Tokens* tokens, uint64_t seed, int64_t start, Py_ssize_t n, int32_t* kept
    ) noexcept nogil
    cdef Py_ssize_t read_margin(
        self, Tokens* tokens, uint64_t seed, int64_t edge, int32_t* nearest, int direction
    ) noexcept nogil
    cdef void frame(
        self, int32_t sentence_start, int32_t centre, int32_t end, uint64_t state
    ) noexcept nogil
