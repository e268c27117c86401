"""Fitting GloVe's vectors to counts. `kernels/_glove.pyx` explains the tiles."""

import functools
import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from word2vec_fast import kernels
from word2vec_fast.options import GloVeOptions
from word2vec_fast.spelling import any_of, named
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import aligned_zeros, padded_width, return_freed_memory
from word2vec_fast.system.threads import ordered_map, run_shares, thread_count
from word2vec_fast.training.trainable import RUN_STREAM, fill_at_random
from word2vec_fast.training.weights import DIVERGED

BLOCK_BYTES = 1 << 20
MOST_BLOCKS = 256  # beyond this, a tile meets each row too seldom to gain by the cache
TILE_CELLS = 1 << 14  # larger tiles are a fifth faster, and lose up to a point of analogies
DIAGONAL_VALUES = 1 << 29  # Ctrl-C is heard between diagonals
THREAD_VALUES = 1 << 20


def check_size(options: GloVeOptions, n_words: int) -> None:
    require_memory(
        20 * n_words * padded_width(options.vector_size),
        f"a model of {n_words:,} words and {options.vector_size:,} dimensions",
        f"lower {any_of('vector_size', 'max_final_vocab')}, or raise {named('min_count')}",
    )


def _n_blocks(n_words: int, n_cells: int, width: int) -> int:
    """A power of two, which does not depend on the threads."""
    for_cache = max(8 * width * n_words / BLOCK_BYTES, math.sqrt(n_cells / TILE_CELLS))
    least = max(n_words / 2**16, min(n_cells * width / DIAGONAL_VALUES, n_words), 1)
    return 1 << math.ceil(math.log2(max(min(for_cache, MOST_BLOCKS), least)))


def _tiles(slabs: list[Any], rows: np.ndarray, biases: np.ndarray, options: GloVeOptions) -> Any:
    """The slabs are freed as they are read."""
    n_blocks, firsts = rows.shape[1], np.cumsum([0, *(slab.shape[0] for slab in slabs)])

    def sizes(number: int) -> np.ndarray:
        slab, words = slabs[number], np.arange(firsts[number], firsts[number + 1]) % n_blocks
        tiles = (words * n_blocks).repeat(np.diff(slab.indptr)) + (slab.indices & (n_blocks - 1))
        return np.bincount(tiles, minlength=n_blocks**2).reshape(n_blocks, n_blocks)

    total = sum(ordered_map(sizes, range(len(slabs)), options.workers))
    tiles = kernels.load("kernels._glove").Tiles(rows, biases, options.vector_size, total)
    for first in firsts[:-1]:
        return_freed_memory()
        slab = slabs.pop(0)
        columns = slab.indices.astype(np.int32, copy=False)
        tiles.add(first, slab.data, columns, slab.indptr.astype(np.int64))
    shuffle = functools.partial(tiles.shuffle, seed=options.generator(RUN_STREAM).integers(1 << 63))
    deque(ordered_map(shuffle, range(n_blocks), options.workers), maxlen=0)
    return tiles


def fit(
    slabs: list[Any], options: GloVeOptions, report: Callable[[float], None]
) -> tuple[np.ndarray, list[float]]:
    """Each word's vector plus its context vector, and the mean loss of each epoch."""
    n_words, n_cells, size = slabs[0].shape[1], sum(s.nnz for s in slabs), options.vector_size
    n_blocks = _n_blocks(n_words, n_cells, width := padded_width(size))
    shape = 2, n_blocks, -(-n_words // n_blocks)
    flat, biases = aligned_zeros(math.prod(shape), 2 * width), np.zeros((*shape, 2), np.float32)
    tiles = _tiles(slabs, rows := flat.reshape(*shape, -1), biases, options)
    fill_at_random(start := np.empty((len(flat), size), np.float32), options, stream=0)
    # AdaGrad with a rate of 1, whose first steps these sums make `alpha` for vectors.
    flat[:, :size], flat[:, width:], biases[..., 1] = start, options.alpha**-2, 1
    del start
    n_threads = min(thread_count(options.workers), n_blocks)
    n_threads = min(n_threads, n_cells * width // (n_blocks * THREAD_VALUES) + 1)
    losses, history, random = np.zeros(n_blocks), [], options.generator(RUN_STREAM, 1)

    def train(diagonal: int, share: int) -> None:
        tiles.train(diagonal, range(share, n_blocks, n_threads), options.x_max, losses)

    for epoch in range(options.epochs):
        losses[:] = 0
        for n_done, diagonal in enumerate(random.permutation(n_blocks).tolist(), 1):
            run_shares(functools.partial(train, diagonal), n_threads)
            report((epoch + n_done / n_blocks) / options.epochs)
        history.append(float(losses.sum()) / n_cells)
        if not history[-1] < DIVERGED:
            raise FloatingPointError(
                f"training diverged in epoch {epoch + 1}; lower {named('alpha')} "
                f"(now {options.alpha:g})"
            )
    vectors = np.add(*rows[..., :size].swapaxes(1, 2), order="C")
    return vectors.reshape(-1, size)[:n_words], history
