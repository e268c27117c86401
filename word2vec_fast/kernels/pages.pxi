# Working copies of just the rows that a short run meets, which spares it copying the model.

@cython.final
cdef class Pages:
    """Pads each row of `matrix` on its first use. For one thread."""

    cdef const float[:, ::1] matrix
    cdef float[:, ::1] room
    cdef int32_t[::1] slot_of_row  # slot + 1; 0 until the row is met
    cdef int32_t[::1] row_of_slot
    cdef Py_ssize_t n_slots
    cdef readonly tuple shape

    def __cinit__(self, matrix):
        self.matrix = matrix
        self.shape = len(matrix), padded_width(matrix.shape[1])
        self.room = aligned_empty(*self.shape)  # costs nothing until it is written
        self.slot_of_row = np.zeros(len(matrix), np.int32)
        self.row_of_slot = np.empty(len(matrix), np.int32)

    cdef float* row(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t size = self.matrix.shape[1]
        cdef float* copy
        if not self.slot_of_row[index]:
            copy = &self.room[self.n_slots, 0]
            memset(copy + self.room.shape[1] - CACHE_LINE, 0, 4 * CACHE_LINE)
            memcpy(copy, &self.matrix[index, 0], 4 * size)
            self.row_of_slot[self.n_slots] = index
            self.n_slots += 1
            self.slot_of_row[index] = self.n_slots
        return &self.room[self.slot_of_row[index] - 1, 0]

    def met(self):
        """(rows, their copies)"""
        return self.row_of_slot.base[:self.n_slots], self.room.base[:self.n_slots]
