cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from word2vec_fast.kernels.atomics cimport N_LOCKS, Lock


cdef struct Tokens:
    const int32_t* memory  # NULL when the tokens are in `file`
    int file
    int64_t length


@cython.final
cdef class Round:
    cdef Tokens tokens
    cdef const int32_t[::1] memory
    cdef const int64_t[::1] starts
    cdef const int64_t[::1] stops
    cdef const double[::1] alphas
    cdef double[::1] piece_losses
    cdef uint8_t[::1] is_done
    cdef readonly object span, corpus
    cdef readonly uint64_t seed
    cdef readonly int64_t longest_piece, pieces_per_chunk, n_tokens
    cdef readonly int64_t is_cancelled
    cdef char apart[64]  # keeps the counters off the cache line that workers poll
    cdef int64_t next_piece, n_pauses, n_pieces_merged
    cdef readonly int64_t n_chunks_open, n_tokens_done, n_examples
    cdef Lock merge_locks[N_LOCKS]

    cdef int64_t open_chunk(self, int64_t n_lanes) noexcept nogil
    cdef void close_chunk(self) noexcept nogil
    cdef void finish(
        self, Py_ssize_t first, Py_ssize_t stop, int64_t n_examples, double loss
    ) noexcept nogil
