"""A walk over a pickle that builds nothing, to refuse what would exhaust the unpickler."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr

import numpy as np

cdef enum:  # the columns of `table`
    KIND, ARGUMENT, POPS, PUSHES

cdef enum:  # kinds
    FORBIDDEN, PLAIN, MARK, TUPLE, PUT, GET, STOP, KEEPS_FIRST

cdef enum:
    LINE = -9  # and -10 is two lines. Other arguments are n bytes, or for -n a length in n bytes
    TO_MARK = 4  # added to what is popped beneath a mark


@cython.internal
cdef class Pile:
    """For each value, how deep its tuples nest and what hashing it costs."""

    cdef int64_t[:, ::1] values
    cdef Py_ssize_t size

    def __cinit__(self):
        self.values = np.empty((64, 2), np.int64)

    cdef int push(self, int64_t depth, int64_t cost) except -1:
        if self.size == self.values.shape[0]:
            self.values = np.concatenate([self.values, self.values])
        self.values[self.size, 0], self.values[self.size, 1] = depth, cost
        self.size += 1
        return 0


def check(const uint8_t[::1] data not None, const int32_t[:, ::1] table not None, int max_depth):
    """Lengths must lie within the data, and the memo be filled in order, as picklers do."""
    cdef Pile stack = Pile(), memo = Pile()
    cdef Py_ssize_t i, at = 0, end = data.shape[0], n_bytes, n_popped
    cdef int64_t number, depth, cost, total_cost = 0
    cdef const int32_t* code
    cdef const uint8_t* line_end
    if table.shape[0] != 256 or table.shape[1] != 4:
        raise ValueError("the table does not match the opcodes")
    while at < end:
        code, at = &table[data[at], 0], at + 1
        if code[KIND] == STOP:
            return
        if code[KIND] == FORBIDDEN:
            raise ValueError(f"byte {at - 1} is no opcode that gensim writes")
        n_bytes, number, depth, cost = abs(code[ARGUMENT]), 0, 0, 1
        if code[ARGUMENT] <= LINE:
            for _ in range(1 + LINE - code[ARGUMENT]):
                line_end = <const uint8_t*>memchr(&data[0] + at, c"\n", end - at)
                at = end if line_end == NULL else line_end - &data[0] + 1
        elif n_bytes > end - at:
            break
        else:
            for i in range(min(n_bytes, 7)):
                number |= <int64_t>data[at + i] << 8 * i
            at += n_bytes
            if (code[ARGUMENT] < 0 or code[PUSHES] < 0) and (
                number > end - at or (n_bytes == 8 and data[at - 1])
            ):
                break
            if code[ARGUMENT] < 0:
                at += number
                cost += number // 64 if code[KIND] == TUPLE else 0

        if code[KIND] == PUT:
            number = number if n_bytes else memo.size
            if not stack.size or number > memo.size + 1:  # Python 2 counts from 1
                raise ValueError("its memo is out of order")
            while memo.size <= number:
                memo.push(0, 1)
            for i in range(2):
                memo.values[number, i] = stack.values[stack.size - 1, i]
            continue
        if code[KIND] == GET:
            if number >= memo.size:
                raise ValueError("its memo is out of order")
            depth, cost = memo.values[number, 0], memo.values[number, 1]
        n_popped = code[POPS] % TO_MARK
        if code[POPS] >= TO_MARK:
            i = stack.size - 1
            while i >= 0 and stack.values[i, 1]:  # a mark costs nothing
                i -= 1
            n_popped += stack.size - i
        if n_popped > stack.size:
            raise ValueError("its stack is empty")
        stack.size -= n_popped
        if code[KIND] == KEEPS_FIRST:
            depth, cost = stack.values[stack.size, 0], stack.values[stack.size, 1]
        for i in range(stack.size, stack.size + n_popped if code[KIND] == TUPLE else 0):
            depth, cost = max(depth, stack.values[i, 0] + 1), cost + stack.values[i, 1]
        total_cost += cost
        if depth > max_depth or total_cost > 64 * end:
            raise ValueError(f"its tuples nest over {max_depth} deep, or repeat without bound")
        if code[PUSHES] > 0:
            stack.push(depth, 0 if code[KIND] == MARK else cost)
    raise ValueError("it is cut short")
