# A matrix as one thread sees them: private copies of the hottest rows, and the shared rest.

cdef inline void merge_row(
    float* shared, const float* mine, const float* snapshot, Py_ssize_t width,
    float safe_alpha, float alpha, float least_share,
) noexcept nogil:
    """Add a share of my change to a row. `training/merging.py` gives the reasons."""
    cdef vec share = splat(1 if alpha <= safe_alpha else max(safe_alpha / alpha, least_share))
    cdef Py_ssize_t k
    for k from 0 <= k < width by LANES:
        store(shared + k, load(shared + k) + share * (load(mine + k) - load(snapshot + k)))


def merge_rows(
    float[:, ::1] shared not None,
    const float[:, ::1] snapshot not None,
    const int64_t[::1] rows not None,
    const float[:, ::1] mine not None,
    const float[::1] safe_alphas not None,
    float alpha,
    float least_share,
):
    """Merge the unpadded mine[i] into shared[rows[i]]. Both began as snapshot[rows[i]]."""
    cdef Py_ssize_t i, at, width = shared.shape[1]
    cdef float[::1] row = np.zeros(width, np.float32)
    if (
        width % LANES
        or not 0 < mine.shape[1] <= width == snapshot.shape[1]
        or not snapshot.shape[0] == shared.shape[0] == safe_alphas.shape[0]
        or mine.shape[0] != rows.shape[0]
    ):
        raise ValueError("the matrices do not match")
    check_indices(rows, shared.shape[0])
    with nogil:
        for i in range(rows.shape[0]):
            at = rows[i]
            memcpy(&row[0], &mine[i, 0], 4 * mine.shape[1])
            merge_row(
                &shared[at, 0], &row[0], &snapshot[at, 0], width,
                safe_alphas[at], alpha, least_share,
            )


def changed_rows(
    const float[:, ::1] matrix not None,
    const float[:, ::1] snapshot not None,
    const int64_t[::1] rows not None,
):
    """Those of `rows` in which the two differ."""
    cdef int64_t[::1] changed = np.empty(rows.shape[0], np.int64)
    cdef Py_ssize_t i, n = 0
    if matrix.shape[0] != snapshot.shape[0] or matrix.shape[1] != snapshot.shape[1]:
        raise ValueError("the matrices do not match")
    check_indices(rows, matrix.shape[0])
    with nogil:
        for i in range(rows.shape[0]):
            changed[n] = rows[i]
            n += memcmp(&matrix[rows[i], 0], &snapshot[rows[i], 0], 4 * matrix.shape[1]) != 0
    return changed.base[:n]


@cython.final
cdef class Rows:
    cdef object owners
    cdef const float[::1] safe_alphas
    cdef float* shared
    cdef float* mine
    cdef float* snapshot
    cdef Py_ssize_t n_rows, n_private, stride

    def __cinit__(self, float[:, ::1] matrix not None, safe_alphas):
        """The first rows are private, one for each of `safe_alphas`."""
        cdef float[:, ::1] copies
        self.n_rows, self.stride = matrix.shape[0], matrix.shape[1]
        if matrix.size == 0:
            raise ValueError("the matrix is empty")
        self.safe_alphas = np.array(safe_alphas, np.float32)
        self.n_private = min(self.safe_alphas.shape[0], self.n_rows)
        copies = aligned_zeros(2 * self.n_private + 1, self.stride)
        self.owners = matrix, copies
        self.shared = &matrix[0, 0]
        self.mine, self.snapshot = &copies[0, 0], &copies[self.n_private, 0]

    cdef inline float* row(self, Py_ssize_t index) noexcept nogil:
        return (self.mine if index < self.n_private else self.shared) + index * self.stride

    cdef void exchange(self, bint push, float alpha, float least_share) noexcept nogil:
        """Merge my changes into the shared rows if `push`, then copy those afresh."""
        cdef Py_ssize_t i, at
        for i in range(self.n_private):
            at = i * self.stride
            if push:
                merge_row(
                    self.shared + at, self.mine + at, self.snapshot + at, self.stride,
                    self.safe_alphas[i], alpha, least_share,
                )
            memcpy(self.snapshot + at, self.shared + at, 4 * self.stride)
            memcpy(self.mine + at, self.snapshot + at, 4 * self.stride)
