# Sets of negatives, which several strands of a batch take in turn.

cdef enum:
    HELD_SETS = 256  # a power of two


@cython.final
cdef class NegativePool:
    """An endless stream of sets, each drawn from the alias table by its number.

    In a turn, every strand takes the same stretch of the stream, whose rows are then in
    cache. No strand takes a set twice. With one strand, each step has fresh negatives.
    """

    cdef const uint32_t[:, ::1] table  # per word: threshold, alias
    cdef int32_t[:, ::1] sets
    cdef int64_t held[HELD_SETS]  # the number of the set in each row of `sets`
    cdef Py_ssize_t size, prefetches_per_step, n_prefetched
    cdef int64_t turn_start, turn_stop, next_set, prefetched_set, horizon
    cdef uint64_t seed

    def __cinit__(self, table, Py_ssize_t size, Py_ssize_t n_strands):
        if table.shape[1:] != (2,) or min(len(table), size, n_strands) < 1:
            raise ValueError("nothing to draw")
        check_indices(table[:, 1], len(table))
        self.table, self.size = table, size
        self.sets = np.empty((HELD_SETS, size), np.int32)
        self.prefetches_per_step = (size + n_strands - 1) // n_strands

    cdef void draw_set(self, int64_t number) noexcept nogil:
        """A word that repeats a recent one is stored as ~word: it must start a new tile."""
        cdef int32_t* words = &self.sets[number & (HELD_SETS - 1), 0]
        cdef const uint32_t* entry
        cdef uint64_t random
        cdef int32_t word
        cdef bint repeats
        cdef Py_ssize_t i, j
        for i in range(self.size):
            random = scramble(self.seed + number * self.size + i + 1)
            word = below(random, self.table.shape[0])
            entry = &self.table[word, 0]
            words[i] = entry[1] ^ ((entry[1] ^ word) & -<int32_t>(<uint32_t>random < entry[0]))
        for i in range(self.size - 1, 0, -1):
            repeats = False
            for j in range(max(0, i - TILE + 1), i):
                repeats |= words[j] == words[i]
            words[i] ^= -<int32_t>repeats
        self.held[number & (HELD_SETS - 1)] = number

    cdef inline const int32_t* set_at(self, int64_t number) noexcept nogil:
        if self.held[number & (HELD_SETS - 1)] != number:
            self.draw_set(number)
        return &self.sets[number & (HELD_SETS - 1), 0]

    cdef void restart(self, uint64_t seed) noexcept nogil:
        memset(self.held, -1, sizeof(self.held))
        self.seed = seed
        self.turn_start = self.turn_stop = self.next_set = self.n_prefetched = 0
        self.prefetched_set, self.horizon = 2, 3

    cdef inline const int32_t* take(self) noexcept nogil:
        """The next step's negatives."""
        self.next_set += 1
        return self.set_at(self.next_set - 1)

    cdef inline void rewind(self) noexcept nogil:
        """Call it after each strand's share of a turn."""
        self.turn_stop = max(self.turn_stop, self.next_set)
        self.next_set = self.turn_start

    cdef inline void end_turn(self) noexcept nogil:
        cdef int64_t length = self.turn_stop - self.turn_start
        self.next_set = self.turn_start = self.turn_stop
        self.horizon = self.turn_start + min(2 * length + 1, <int64_t>HELD_SETS)
        if self.prefetched_set < self.turn_start + length:
            self.prefetched_set, self.n_prefetched = self.turn_start + length, 0

    cdef inline void prefetch_some(self, Rows rows, Py_ssize_t width) noexcept nogil:
        """Part of a set of the next turn: more would stall on the cache's miss buffers."""
        if self.prefetched_set >= self.horizon:
            return
        cdef const int32_t* words = self.set_at(self.prefetched_set)
        cdef Py_ssize_t j, stop = min(self.n_prefetched + self.prefetches_per_step, self.size)
        for j in range(self.n_prefetched, stop):
            prefetch_row(rows.row(max(words[j], ~words[j])), width)
        self.prefetched_set += stop == self.size
        self.n_prefetched = 0 if stop == self.size else stop

    def draw(self, Round round not None, int64_t chunk_start, Py_ssize_t n_sets):
        """The first sets of the chunk that begins at token `chunk_start`."""
        cdef int32_t[:, ::1] drawn = np.empty((n_sets, self.size), np.int32)
        cdef Py_ssize_t n
        self.restart(chunk_seed(round.seed, chunk_start))
        for n in range(n_sets):
            memcpy(&drawn[n, 0], self.take(), 4 * self.size)
        return np.maximum(drawn, np.invert(drawn))


cdef inline uint64_t chunk_seed(uint64_t seed, int64_t chunk_start) noexcept nogil:
    return scramble(scramble(seed) + chunk_start)
