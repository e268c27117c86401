# Copies of rows that drift apart and are merged: a rank's whole matrix, or a thread's hottest rows.

cdef inline float merge_share(float safe_alpha, float alpha, float least_share) noexcept nogil:
    """How much of a replica's change to a row counts. `training/merging.py` gives the reasons."""
    return 1 if alpha <= safe_alpha else max(safe_alpha / alpha, least_share)


@cython.final
cdef class Replica:
    """One rank's copy of a matrix, beside each row as it was last merged."""

    cdef float[:, ::1] matrix, snapshot
    cdef Py_ssize_t size

    def __cinit__(self, matrix, Py_ssize_t size):
        self.matrix, self.size = matrix, size
        if not 0 < size <= matrix.shape[1]:
            raise ValueError("the size does not match the matrix")
        self.snapshot = np.array(matrix[:, :size])

    def has_changed(self, const int64_t[::1] rows not None):
        cdef uint8_t[::1] flags = np.empty(rows.shape[0], np.uint8)
        cdef Py_ssize_t i
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            flags[i] = 0 != memcmp(
                &self.matrix[rows[i], 0], &self.snapshot[rows[i], 0], 4 * self.size
            )
        return flags.base

    def changes(self, const int64_t[::1] rows not None):
        cdef float[:, ::1] changes = np.empty((rows.shape[0], self.size), np.float32)
        cdef Py_ssize_t i, k
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            mine, old, change = &self.matrix[rows[i], 0], &self.snapshot[rows[i], 0], &changes[i, 0]
            for k in range(self.size):
                change[k] = mine[k] - old[k]
        return changes.base

    def merge(
        self, const int64_t[::1] rows not None, const float[:, ::1] changes not None,
        const float[::1] safe_alphas not None, float alpha, float least_share,
    ):
        """Replace this rank's changes to the rows by a share of all ranks' `changes`."""
        cdef Py_ssize_t i, k, row
        cdef float share
        if changes.shape[1] != self.size or not len(changes) == len(rows) == len(safe_alphas):
            raise ValueError("the changes do not match the rows")
        check_indices(rows, self.matrix.shape[0])
        for i in range(rows.shape[0]):
            row = rows[i]
            share = merge_share(safe_alphas[i], alpha, least_share)
            for k in range(self.size):
                # Rounded in double, so that ranks with and without fused multiply-add agree.
                self.snapshot[row, k] += <double>share * changes[i, k]
            memcpy(&self.matrix[row, 0], &self.snapshot[row, 0], 4 * self.size)


@cython.final
cdef class Rows:
    cdef object owners
    cdef Pages pages
    cdef const float[::1] safe_alphas
    cdef float* shared
    cdef float* mine
    cdef float* snapshot
    cdef Py_ssize_t n_rows, n_private, stride

    def __cinit__(self, matrix, safe_alphas):
        """`matrix` is an array or `Pages`. Its first rows are private, one for each safe alpha."""
        if isinstance(matrix, Pages):
            self.pages, matrix, safe_alphas = matrix, (<Pages>matrix).room, ()
        cdef float[:, ::1] copies, whole = matrix
        if matrix is None or whole.size == 0:
            raise ValueError("the matrix is empty")
        self.n_rows, self.stride = whole.shape[0], whole.shape[1]
        self.safe_alphas = np.array(safe_alphas, np.float32)
        self.n_private = min(self.safe_alphas.shape[0], self.n_rows)
        copies = aligned_zeros(2 * self.n_private + 1, self.stride)
        self.owners = whole, copies
        self.shared = &whole[0, 0]
        self.mine, self.snapshot = &copies[0, 0], &copies[self.n_private, 0]

    cdef inline float* row(self, Py_ssize_t index) noexcept nogil:
        if self.pages is not None:
            return self.pages.row(index)
        return (self.mine if index < self.n_private else self.shared) + index * self.stride

    cdef inline void gather(
        self, float** rows, const int32_t* words, Py_ssize_t first, Py_ssize_t stop,
        Py_ssize_t skipped,
    ) noexcept nogil:
        """The rows of stop - first words from `first` on, passing over the one at `skipped`."""
        cdef float* bases[2]  # locals, which the stores below cannot alias
        cdef Py_ssize_t i, word, n_mine = self.n_private, stride = self.stride
        cdef bint is_paged = self.pages is not None
        bases[0], bases[1] = self.shared, self.mine
        for i in range(first, stop):
            word = words[i + (i >= skipped)]
            rows[i - first] = self.row(word) if is_paged else bases[word < n_mine] + word * stride

    cdef inline Py_ssize_t index_of(self, const float* row) noexcept nogil:
        """The inverse of `row`, for a row that is not private."""
        cdef Py_ssize_t place = (row - self.shared) // self.stride
        return place if self.pages is None else self.pages.row_of_slot[place]

    cdef void exchange(self, Lock* locks, float alpha, float least_share) noexcept nogil:
        """Merge my changes into the shared rows, and copy those afresh. With no locks, only copy.

        Each lock guards a part of the rows, since a race here would lose a whole chunk's change.
        """
        cdef Py_ssize_t part, i, at, n = self.n_private
        cdef vec share, merged
        for part in range(MERGE_LOCKS if n else 0):
            if locks != NULL:
                acquire(locks + part)
            for i in range(part * n // MERGE_LOCKS, (part + 1) * n // MERGE_LOCKS):
                share = splat(merge_share(self.safe_alphas[i], alpha, least_share))
                for at from i * self.stride <= at < (i + 1) * self.stride by LANES:
                    merged = load(self.shared + at)
                    if locks != NULL:
                        merged += share * (load(self.mine + at) - load(self.snapshot + at))
                        store(self.shared + at, merged)
                    store(self.snapshot + at, merged)
                    store(self.mine + at, merged)
            if locks != NULL:
                release(locks + part)
