# An endless stream of sets of negatives, each drawn from the alias table by its number.
#
# In a turn, every strand takes the same stretch of the stream, whose rows are then in
# cache. No strand takes a set twice. With one strand, each step has fresh negatives.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from word2vec_fast.kernels._copies cimport Rows, prefetch_source
from word2vec_fast.kernels.draws cimport below, scramble
from word2vec_fast.kernels.simd cimport prefetch
from word2vec_fast.kernels.tiles cimport TILE

cdef enum:
    HELD_SETS = 256  # a power of two
    SETS_AHEAD = 2  # between the prefetch of a draw's entry in the table and its use


cdef struct Negatives:
    const uint32_t* table  # (n_words, 2): threshold, alias
    int32_t* sets  # (HELD_SETS, size)
    int64_t held[HELD_SETS]  # the number of the set in each row of `sets`
    Py_ssize_t n_words, size, prefetches_per_step, n_prefetched
    int64_t turn_start, turn_stop, next_set, prefetched_set, horizon
    uint64_t seed


cdef inline void draw_set(Negatives* stream, int64_t number) noexcept nogil:
    """A word that repeats a recent one is stored as ~word: it must start a new tile."""
    cdef Py_ssize_t i, j, size = stream.size
    cdef int32_t* words = stream.sets + (number & (HELD_SETS - 1)) * size
    cdef const uint32_t* entry
    cdef uint64_t random
    cdef int32_t word
    cdef bint repeats
    for i in range(size):
        random = scramble(stream.seed + (number + SETS_AHEAD) * size + i + 1)
        prefetch(stream.table + 2 * <Py_ssize_t>below(random, stream.n_words))
        random = scramble(stream.seed + number * size + i + 1)
        word = below(random, stream.n_words)
        entry = stream.table + 2 * <Py_ssize_t>word
        words[i] = entry[1] ^ ((entry[1] ^ word) & -<int32_t>(<uint32_t>random < entry[0]))
    for i in range(size - 1, 0, -1):
        repeats = False
        for j in range(max(0, i - TILE + 1), i):
            repeats |= words[j] == words[i]
        words[i] ^= -<int32_t>repeats
    stream.held[number & (HELD_SETS - 1)] = number


cdef inline const int32_t* set_at(Negatives* stream, int64_t number) noexcept nogil:
    if stream.held[number & (HELD_SETS - 1)] != number:
        draw_set(stream, number)
    return stream.sets + (number & (HELD_SETS - 1)) * stream.size


cdef inline void restart(Negatives* stream, uint64_t seed, int64_t chunk_start) noexcept nogil:
    memset(stream.held, -1, sizeof(stream.held))
    stream.seed = scramble(scramble(seed) + chunk_start)
    stream.turn_start = stream.turn_stop = stream.next_set = stream.n_prefetched = 0
    stream.prefetched_set, stream.horizon = 2, 3


cdef inline const int32_t* take(Negatives* stream) noexcept nogil:
    stream.next_set += 1
    return set_at(stream, stream.next_set - 1)


cdef inline void rewind(Negatives* stream) noexcept nogil:
    """Call it after each strand's share of a turn."""
    stream.turn_stop = max(stream.turn_stop, stream.next_set)
    stream.next_set = stream.turn_start


cdef inline void end_turn(Negatives* stream) noexcept nogil:
    cdef int64_t length = stream.turn_stop - stream.turn_start
    stream.next_set = stream.turn_start = stream.turn_stop
    stream.horizon = stream.turn_start + min(2 * length + 1, <int64_t>HELD_SETS)
    if stream.prefetched_set < stream.turn_start + length:
        stream.prefetched_set, stream.n_prefetched = stream.turn_start + length, 0


cdef inline void prefetch_some(Negatives* stream, Rows rows, Py_ssize_t width) noexcept nogil:
    """Part of a set of the next turn: more would stall on the cache's miss buffers."""
    if stream.prefetched_set >= stream.horizon:
        return
    cdef const int32_t* words = set_at(stream, stream.prefetched_set)
    cdef Py_ssize_t j, stop = min(stream.n_prefetched + stream.prefetches_per_step, stream.size)
    for j in range(stream.n_prefetched, stop):
        prefetch_source(rows, max(words[j], ~words[j]), width)
    stream.prefetched_set += stop == stream.size
    stream.n_prefetched = 0 if stop == stream.size else stop
