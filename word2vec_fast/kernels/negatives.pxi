# Sets of negatives, from a ring that slides along a stream of drawn sets.

cdef enum:
    LOOKAHEAD = 2  # sets drawn and prefetched before their first use
    STREAM = 64  # sets held: the largest ring and the lookahead, as a power of two


@cython.final
cdef class NegativePool:
    """Step n takes set n // reuse + 5n mod ring_size, so that its rows are in cache.

    Every set is drawn from the alias table, and is taken `reuse` times. With both
    numbers at 1, each step has fresh negatives.
    """

    cdef const uint32_t[:, ::1] table  # per word: threshold, alias
    cdef int32_t[:, ::1] sets
    cdef Py_ssize_t size, ring_size, reuse
    cdef Py_ssize_t n_steps, n_drawn, steps_to_next_draw, n_prefetched, prefetches_per_step
    cdef uint64_t state

    def __cinit__(self, table, Py_ssize_t size, Py_ssize_t ring_size, Py_ssize_t reuse):
        if table.shape[1:] != (2,) or min(len(table), size, reuse) < 1:
            raise ValueError("nothing to draw")
        if ring_size not in (1, 2, 4, 8, 16, 32):
            raise ValueError("the ring holds a power of two of sets, up to 32")
        check_indices(table[:, 1], len(table))
        self.table = table
        self.sets = np.zeros((STREAM, size), np.int32)
        self.size, self.ring_size, self.reuse = size, ring_size, reuse
        self.prefetches_per_step = (size + reuse - 1) // reuse

    cdef void draw_set(self) noexcept nogil:
        """A word that repeats a recent one is stored as ~word: it must start a new tile."""
        cdef int32_t* words = &self.sets[self.n_drawn & (STREAM - 1), 0]
        cdef const uint32_t* entry
        cdef uint64_t random
        cdef int32_t word
        cdef bint repeats
        cdef Py_ssize_t i, j
        for i in range(self.size):
            self.state += 1
            random = scramble(self.state)
            word = below(random, self.table.shape[0])
            entry = &self.table[word, 0]
            words[i] = entry[1] ^ ((entry[1] ^ word) & -<int32_t>(<uint32_t>random < entry[0]))
        for i in range(self.size - 1, 0, -1):
            repeats = False
            for j in range(max(0, i - TILE + 1), i):
                repeats |= words[j] == words[i]
            words[i] ^= -<int32_t>repeats
        self.n_drawn += 1

    cdef void restart(self, uint64_t seed) noexcept nogil:
        self.state = seed
        self.n_steps = self.n_drawn = self.steps_to_next_draw = 0
        while self.n_drawn < self.ring_size + LOOKAHEAD - 1:
            self.draw_set()

    cdef inline const int32_t* take(self) noexcept nogil:
        """The next step's negatives."""
        if self.steps_to_next_draw == 0:
            self.draw_set()
            self.steps_to_next_draw, self.n_prefetched = self.reuse, 0
        self.steps_to_next_draw -= 1
        self.n_steps += 1
        cdef Py_ssize_t oldest = self.n_drawn - LOOKAHEAD - self.ring_size
        return &self.sets[(oldest + (5 * self.n_steps & (self.ring_size - 1))) & (STREAM - 1), 0]

    cdef inline void prefetch_some(self, Rows rows, Py_ssize_t width) noexcept nogil:
        """Part of the newest set: all of it at once would stall on the cache's miss buffers."""
        cdef const int32_t* words = &self.sets[(self.n_drawn - 1) & (STREAM - 1), 0]
        cdef Py_ssize_t j, stop = min(self.n_prefetched + self.prefetches_per_step, self.size)
        for j in range(self.n_prefetched, stop):
            prefetch_row(rows.row(max(words[j], ~words[j])), width)
        self.n_prefetched = stop

    def draw(self, Round round not None, int64_t chunk_start, Py_ssize_t n_steps):
        """The negatives of the first steps of the chunk that begins at token `chunk_start`."""
        cdef int32_t[:, ::1] drawn = np.empty((n_steps, self.size), np.int32)
        cdef Py_ssize_t n
        self.restart(chunk_seed(round.seed, chunk_start))
        for n in range(n_steps):
            memcpy(&drawn[n, 0], self.take(), 4 * self.size)
        return np.maximum(drawn, np.invert(drawn))


cdef inline uint64_t chunk_seed(uint64_t seed, int64_t chunk_start) noexcept nogil:
    return scramble(scramble(seed) + chunk_start)
