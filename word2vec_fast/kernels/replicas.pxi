# A matrix as one thread sees them: private copies of the hottest rows, and the shared rest.

cdef inline void merge_row(
    float* shared, const float* mine, const float* snapshot, Py_ssize_t width, float caution
) noexcept nogil:
    """Add my change to a row, less the part that others have made already.

    With c = shared - snapshot and d = mine - snapshot:
    shared += d - caution * clamp(c.d / c.c, 0, 1) * c. Plain addition overshoots when
    many replicas move a row the same way, and averaging forgets what only one has learnt.
    """
    cdef vec totals[TILE]
    cdef float sums[SLOT]
    cdef vec c, d
    cdef float overlap = 0
    cdef Py_ssize_t k
    for k in range(TILE):
        totals[k] = splat(0)
    for k from 0 <= k < width by LANES:
        c = load(shared + k) - load(snapshot + k)
        totals[0] += c * (load(mine + k) - load(snapshot + k))
        totals[1] += c * c
    store_sums(sums, totals)
    if sums[0] > 0 and sums[1] > 0:
        overlap = caution * min(sums[0] / sums[1], <float>1)
    for k from 0 <= k < width by LANES:
        c = load(shared + k) - load(snapshot + k)
        d = load(mine + k) - load(snapshot + k)
        store(shared + k, load(shared + k) + d - splat(overlap) * c)


def merge_rows(
    float[:, ::1] shared not None,
    const float[:, ::1] snapshot not None,
    const int64_t[::1] rows not None,
    const float[:, ::1] mine not None,
    float caution,
):
    """Merge the unpadded mine[i] into shared[rows[i]]. Both began as snapshot[rows[i]]."""
    cdef Py_ssize_t i, width = shared.shape[1]
    cdef float[::1] row = np.zeros(width, np.float32)
    if (
        width % LANES
        or not 0 < mine.shape[1] <= width == snapshot.shape[1]
        or snapshot.shape[0] != shared.shape[0]
        or mine.shape[0] != rows.shape[0]
    ):
        raise ValueError("the matrices do not match")
    check_indices(rows, shared.shape[0])
    with nogil:
        for i in range(rows.shape[0]):
            memcpy(&row[0], &mine[i, 0], 4 * mine.shape[1])
            merge_row(&shared[rows[i], 0], &row[0], &snapshot[rows[i], 0], width, caution)


def changed_rows(const float[:, ::1] matrix not None, const float[:, ::1] snapshot not None):
    cdef int64_t[::1] rows = np.empty(matrix.shape[0], np.int64)
    cdef Py_ssize_t i, n = 0
    if matrix.shape[0] != snapshot.shape[0] or matrix.shape[1] != snapshot.shape[1]:
        raise ValueError("the matrices do not match")
    with nogil:
        for i in range(matrix.shape[0]):
            rows[n] = i
            n += memcmp(&matrix[i, 0], &snapshot[i, 0], 4 * matrix.shape[1]) != 0
    return rows.base[:n]


@cython.final
cdef class Rows:
    cdef object owners
    cdef float* shared
    cdef float* mine
    cdef float* snapshot
    cdef Py_ssize_t n_rows, n_private, stride

    def __cinit__(self, float[:, ::1] matrix not None, Py_ssize_t n_private):
        cdef float[:, ::1] copies
        self.n_rows, self.stride = matrix.shape[0], matrix.shape[1]
        if matrix.size == 0:
            raise ValueError("the matrix is empty")
        self.n_private = max(0, min(n_private, self.n_rows))
        copies = aligned_zeros(2 * self.n_private + 1, self.stride)
        self.owners = matrix, copies
        self.shared = &matrix[0, 0]
        self.mine, self.snapshot = &copies[0, 0], &copies[self.n_private, 0]

    cdef inline float* row(self, Py_ssize_t index) noexcept nogil:
        return (self.mine if index < self.n_private else self.shared) + index * self.stride

    cdef void exchange(self, bint push, float caution) noexcept nogil:
        """Merge my changes into the shared rows if `push`, then copy those afresh."""
        cdef Py_ssize_t i, at
        for i in range(self.n_private):
            at = i * self.stride
            if push:
                merge_row(
                    self.shared + at, self.mine + at, self.snapshot + at, self.stride, caution
                )
            memcpy(self.snapshot + at, self.shared + at, 4 * self.stride)
            memcpy(self.mine + at, self.snapshot + at, 4 * self.stride)
