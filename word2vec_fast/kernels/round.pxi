# The work that threads share between two pauses.

cdef enum:
    MERGE_LOCKS = 16

UNREADABLE = "the encoded corpus could not be read back"


cdef struct Tokens:
    const int32_t* memory  # NULL when the tokens are in `file`
    int file
    int64_t length


@cython.final
cdef class Round:
    """Pieces starts[i]:stops[i] of the tokens, trained at rates alphas[i] to alphas[i + 1].

    `tokens` is an int32 array, or the descriptor of a file of them. Workers claim
    chunks of `pieces_per_chunk` pieces.
    """

    cdef Tokens tokens
    cdef const int32_t[::1] memory
    cdef const int64_t[::1] starts
    cdef const int64_t[::1] stops
    cdef const double[::1] alphas
    cdef double[::1] piece_losses
    cdef int64_t cancelled
    cdef char apart[64]  # keeps the counters off the cache line that workers poll
    cdef int64_t next_piece
    cdef readonly uint64_t seed
    cdef readonly int64_t longest_piece
    cdef readonly int64_t pieces_per_chunk
    cdef readonly int64_t n_tokens
    cdef readonly int64_t n_tokens_done
    cdef readonly int64_t n_examples
    cdef Lock merge_locks[MERGE_LOCKS]

    def __cinit__(
        self, tokens, int64_t length, starts, stops, alphas, uint64_t seed,
        int64_t pieces_per_chunk,
    ):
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
        self.piece_losses = np.zeros(len(starts))
        self.seed = seed
        self.pieces_per_chunk = pieces_per_chunk

    @property
    def losses(self):
        return np.asarray(self.piece_losses)

    def cancel(self):
        """Make every worker return after its current window."""
        fetch_add(&self.cancelled, 1, RELAXED)

    def claim(self):
        """For workers in Python: the next chunk's (piece, rate) pairs, or none at the end."""
        cdef int64_t first = fetch_add(&self.next_piece, self.pieces_per_chunk, RELAXED)
        cdef int64_t stop = min(first + self.pieces_per_chunk, self.starts.shape[0])
        if self.cancelled:
            return []
        return [(i, (self.alphas[i] + self.alphas[i + 1]) / 2) for i in range(first, stop)]

    def report(self, Py_ssize_t piece, int64_t n_examples, double loss):
        """For workers in Python: record a finished piece."""
        if not 0 <= piece < self.starts.shape[0]:
            raise IndexError(piece)
        self.finish(piece, piece + 1, n_examples, loss)

    @property
    def is_cancelled(self):
        return self.cancelled > 0

    cdef void finish(
        self, Py_ssize_t first, Py_ssize_t stop, int64_t n_examples, double loss
    ) noexcept nogil:
        """Pieces that were trained together have their loss recorded under the first."""
        cdef int64_t piece, n_tokens = 0
        for piece in range(first, stop):
            n_tokens += self.stops[piece] - self.starts[piece]
        self.piece_losses[first] = loss
        fetch_add(&self.n_examples, n_examples, RELAXED)
        fetch_add(&self.n_tokens_done, n_tokens, RELAXED)
