"""GloVe's AdaGrad steps, built once for each instruction set.

With n blocks, word w is in block w % n, so each block is a fair sample of the words. A tile
is the cells of one block of words and one of contexts, whose rows fit in cache together.
Tiles on a diagonal share no row, so threads can take them at once and leave no trace.
"""

cimport cython
from libc.math cimport expf, logf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from word2vec_fast.kernels.draws cimport below, scramble
from word2vec_fast.kernels.simd cimport (
    LANES, inverse_root, load, prefetch, prefetch_row, splat, store, total, unrolled, vec,
)

import numpy as np

from word2vec_fast.kernels.checks import check_indices

cdef enum:
    AHEAD = 6  # cells between a prefetch and its use


cdef struct Cell:
    uint16_t word, context  # within their blocks
    float log_count


cdef inline unrolled descend(float* row, float* squares, vec old, vec gradient) noexcept nogil:
    cdef vec sums = load(squares)
    store(row, old - gradient * inverse_root(sums))
    store(squares, sums + gradient * gradient)


cdef inline unrolled descend_bias(float* bias, float gradient) noexcept nogil:
    bias[0] -= gradient / sqrtf(bias[1])
    bias[1] += gradient * gradient


@cython.final
cdef class Tiles:
    """`rows[side, block, word]` is a vector and then its sums of squared gradients, and
    `biases[side, block, word]` the same for a bias. Side 0 is the words, and 1 the contexts.
    """

    cdef float[:, :, :, ::1] rows, biases
    cdef int64_t[::1] starts, ends
    cdef object owner
    cdef Cell* cells
    cdef Py_ssize_t n_blocks, width, shift

    def __cinit__(self, rows, biases, Py_ssize_t vector_size, sizes):
        """`sizes[a, b]` is the number of cells that `add` will bring to each tile."""
        cdef uint64_t[::1] room = np.zeros(sizes.sum() + AHEAD, np.uint64)
        self.rows, self.biases, self.owner, self.cells = rows, biases, room, <Cell*>&room[0]
        self.n_blocks, self.shift = rows.shape[1], rows.shape[1].bit_length() - 1
        self.width = (vector_size + LANES - 1) // LANES * LANES
        if (
            biases.shape != (2, self.n_blocks, rows.shape[2], 2)
            or (len(rows), *sizes.shape) != (2, 1 << self.shift, self.n_blocks)
            or not (0 < 2 * self.width <= rows.shape[3] and 0 < rows.shape[2] <= 1 << 16)
            or sizes.min() < 0
        ):
            raise ValueError("the rows do not match the tiles")
        self.starts = np.append(0, np.cumsum(sizes, dtype=np.int64))
        self.ends = np.array(self.starts)

    def add(
        self, Py_ssize_t first_word, const float[::1] counts not None,
        const int32_t[::1] columns not None, const int64_t[::1] offsets not None,
    ):
        """Take CSR rows of positive counts."""
        cdef Py_ssize_t word, at, tile, mask = self.n_blocks - 1
        cdef Py_ssize_t n_words = self.n_blocks * self.rows.shape[2]
        check_indices(offsets, min(counts.shape[0], columns.shape[0]) + 1)
        check_indices(columns, n_words)
        check_indices([first_word, first_word + offsets.shape[0] - 1], n_words + 1)
        with nogil:
            for word in range(first_word, first_word + offsets.shape[0] - 1):
                for at in range(offsets[word - first_word], offsets[word - first_word + 1]):
                    tile = (word & mask) * self.n_blocks + (columns[at] & mask)
                    if self.ends[tile] == self.starts[tile + 1]:
                        raise ValueError("a tile has more cells than its size")
                    self.cells[self.ends[tile]] = Cell(
                        word >> self.shift, columns[at] >> self.shift, logf(counts[at])
                    )
                    self.ends[tile] += 1

    def shuffle(self, Py_ssize_t block, uint64_t seed):
        """The cells within each tile of a block of words."""
        cdef Py_ssize_t tile, at, other
        check_indices(block, self.n_blocks)
        with nogil:
            for tile in range(block * self.n_blocks, (block + 1) * self.n_blocks):
                for at in range(self.starts[tile], self.ends[tile]):
                    other = at - below(scramble(seed + at), at - self.starts[tile] + 1)
                    self.cells[at], self.cells[other] = self.cells[other], self.cells[at]

    def train(self, Py_ssize_t diagonal, blocks, float x_max, double[::1] losses not None):
        """A step for each cell in the tiles (b, b + diagonal) of the `blocks`, a range."""
        cdef Py_ssize_t block, first = blocks.start, stop = blocks.stop, step = blocks.step
        if not 0 <= first <= stop <= losses.shape[0] == self.n_blocks or step < 1:
            raise ValueError("the blocks are out of range")
        with nogil:
            for block from first <= block < stop by step:
                losses[block] += self.train_tile(
                    block, (block + diagonal) & (self.n_blocks - 1), logf(x_max)
                )

    cdef double train_tile(self, Py_ssize_t a, Py_ssize_t b, float log_max) noexcept nogil:
        cdef Py_ssize_t at, k, tile = a * self.n_blocks + b, width = self.width
        cdef Py_ssize_t stride = self.rows.shape[3], half = stride // 2
        cdef float* words = &self.rows[0, a, 0, 0]
        cdef float* contexts = &self.rows[1, b, 0, 0]
        cdef float* word_biases = &self.biases[0, a, 0, 0]
        cdef float* context_biases = &self.biases[1, b, 0, 0]
        cdef float* word
        cdef float* context
        cdef float error, gradient, weight, power = 0.75
        cdef double loss = 0
        cdef Cell cell
        cdef vec dot, w, c
        for at in range(self.starts[tile], self.ends[tile]):
            cell = self.cells[at + AHEAD]
            prefetch_row(words + cell.word * stride, stride, True)
            prefetch_row(contexts + cell.context * stride, stride, True)
            prefetch(self.cells + at + AHEAD + 64)
            cell = self.cells[at]
            weight = expf(power * min(cell.log_count - log_max, <float>0))
            word, context = words + cell.word * stride, contexts + cell.context * stride
            dot = splat(0)
            for k from 0 <= k < width by LANES:
                dot += load(word + k) * load(context + k)
            error = word_biases[2 * cell.word] + context_biases[2 * cell.context] - cell.log_count
            error += total(dot)
            gradient = weight * error
            loss += gradient * error
            for k from 0 <= k < width by LANES:
                w, c = load(word + k), load(context + k)
                descend(word + k, word + half + k, w, splat(gradient) * c)
                descend(context + k, context + half + k, c, splat(gradient) * w)
            descend_bias(word_biases + 2 * cell.word, gradient)
            descend_bias(context_biases + 2 * cell.context, gradient)
        return loss / 2
