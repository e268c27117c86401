"""Cosine search over a matrix, a block at a time, so that it is never copied whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from word2vec_fast.kernels import search as loops
from word2vec_fast.system.threads import run_shares, thread_count

_BLOCK_VALUES = 1 << 19  # a block of unit rows and its scores stay in cache
_THREAD_VALUES = 1 << 21  # less is not worth waking a thread for
_QUERIES_AT_ONCE = 1024
_LONGEST_INSERTION_LIST = 256  # beyond this, sorting is faster


def lengths(matrix: np.ndarray) -> np.ndarray:
    dtype = np.promote_types(matrix.dtype, np.float32)
    return np.sqrt(np.einsum("...i,...i->...", matrix, matrix, dtype=dtype))


def reciprocal_lengths(matrix: np.ndarray) -> np.ndarray:
    """0 for a row without a direction, so that it scores 0."""
    norms = np.asarray(lengths(matrix))
    return np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)


def unit(matrix: np.ndarray) -> np.ndarray:
    """A vector, or each row of a matrix, scaled to length 1."""
    scales = reciprocal_lengths(matrix)
    if scales.all():
        return matrix * scales[..., None]
    return np.where(scales[..., None] > 0, matrix, 0) * scales[..., None]


def cosine(first: np.ndarray, second: np.ndarray) -> Any:
    first, second = first.astype(np.float64), second.astype(np.float64)
    squares = first.dot(first) * second.dot(second)
    return np.float32(first.dot(second) / squares**0.5 if 0 < squares < np.inf else 0)


def projections(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The dot product of `vector` with each row scaled to length 1."""
    if np.shape(vector) != matrix.shape[1:]:
        raise ValueError(f"expected a vector of shape {matrix.shape[1:]}, not {np.shape(vector)}")
    vector = np.ascontiguousarray(vector, np.float32)
    scores = np.empty(len(matrix), np.float32)
    is_ready = matrix.dtype == np.float32 and matrix.flags.c_contiguous
    n_threads = max(1, min(thread_count(), matrix.size // _THREAD_VALUES))
    step = len(matrix) // n_threads + 1 if is_ready else _block_rows(matrix)

    def score(share: int) -> None:
        for start in range(share * step, len(matrix), n_threads * step):
            block = np.require(matrix[start : start + step], np.float32, ["C", "A"])
            loops.cosines(block, vector, scores[start : start + step])

    run_shares(score, n_threads)
    return scores


def _block_rows(matrix: np.ndarray) -> int:
    return min(max(_BLOCK_VALUES // matrix.shape[1], 64), 4096)


def unit_blocks(
    matrix: np.ndarray, rows: np.ndarray | None = None
) -> Iterator[tuple[int, np.ndarray]]:
    """(position, unit rows) over the matrix, or over matrix[rows]."""
    step = _block_rows(matrix)
    for start in range(0, len(matrix if rows is None else rows), step):
        block = matrix[start : start + step] if rows is None else matrix[rows[start : start + step]]
        yield start, unit(block.astype(np.float32, copy=False))


def _empty_lists(n_queries: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full((n_queries, k), -np.inf, np.float32), np.full((n_queries, k), -1, np.int64)


def best(scores: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k highest scores, falling; the earlier first on ties."""
    if not 0 < k <= _LONGEST_INSERTION_LIST:
        return np.argsort(-scores, kind="stable")[: max(k, 0)]
    top_scores, top = _empty_lists(1, k)
    loops.keep_best(np.ascontiguousarray(scores, np.float32)[None], 0, top_scores, top)
    return top[top >= 0]


def nearest(
    matrix: np.ndarray, queries: np.ndarray, k: int, rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(scores, positions), each (n_queries, k), of the rows nearest to each unit query."""
    k = min(k, len(matrix if rows is None else rows))
    top_scores, top = _empty_lists(len(queries), k)
    if k > _LONGEST_INSERTION_LIST:
        for i, query in enumerate(queries):
            scores = projections(matrix, query)[slice(None) if rows is None else rows]
            top[i] = best(scores, k)
            top_scores[i] = scores[top[i]]
        return top_scores, top
    for start, block in unit_blocks(matrix, rows) if k else ():
        for first in range(0, len(queries), _QUERIES_AT_ONCE):
            some = slice(first, first + _QUERIES_AT_ONCE)
            loops.keep_best(queries[some] @ block.T, start, top_scores[some], top[some])
    return top_scores, top
