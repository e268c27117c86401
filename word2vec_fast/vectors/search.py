"""Cosine search over a matrix, a block at a time, so that it is never copied whole."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from word2vec_fast.kernels import search as loops
from word2vec_fast.system.threads import blas_threads, ordered_map, run_shares, thread_count

_BLOCK_VALUES = 1 << 19  # a block of unit rows and its scores stay in cache
_THREAD_VALUES = 1 << 21  # less is not worth waking a thread for
_THREAD_PRODUCTS = 1 << 31  # nor is less worth finding BLAS's threads for
_JOB_PRODUCTS = 1 << 32
_JOB_QUERIES = 4096  # for which a block is scaled once
_TILE_QUERIES = 256
_FIRST_QUERY = np.zeros(1, np.int64)
_LONGEST_INSERTION_LIST = 256  # beyond this, sorting is faster


class Task(NamedTuple):
    """What a search is for, besides its queries."""

    k: int
    exclusions: tuple[np.ndarray, np.ndarray] | None = None  # as for `Best`
    workers: int = -1
    report: Callable[[float], None] = lambda share: None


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
    return min(max(_BLOCK_VALUES // matrix.shape[1], 64), 2048)


def unit_blocks(
    matrix: np.ndarray, rows: np.ndarray | None = None
) -> Iterator[tuple[int, np.ndarray]]:
    """(position, unit rows) over the matrix, or over matrix[rows]."""
    step = _block_rows(matrix)
    for start in range(0, len(matrix if rows is None else rows), step):
        block = matrix[start : start + step] if rows is None else matrix[rows[start : start + step]]
        yield start, unit(block.astype(np.float32, copy=False))


def best(scores: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k highest scores, falling; the earlier first on ties."""
    if not 0 < k <= _LONGEST_INSERTION_LIST:
        return np.argsort(-scores, kind="stable")[: max(k, 0)]
    found = loops.Best(1, k)
    found.add(np.ascontiguousarray(scores, np.float32)[None], _FIRST_QUERY, 0)
    top = found.lists[1]
    return top[top >= 0]


def in_parallel(
    function: Callable[[Any], float], stages: Iterable[Sequence[Any]], task: Task, is_large: bool
) -> None:
    """Each stage's items at once, a stage after another. `function` returns the share it did.

    BLAS keeps to one thread in each, so that its scores are read while they are in cache.
    """
    n_threads, done = thread_count(task.workers) if is_large else 1, 0.0
    with blas_threads(1) if is_large else contextlib.nullcontext():
        for stage in stages:
            for share in ordered_map(function, stage, n_threads):
                task.report(done := done + share)


def _tile(queries: np.ndarray, rows: np.ndarray, room: np.ndarray) -> np.ndarray:
    return np.matmul(queries, rows.T, out=room[: len(queries) * len(rows)].reshape(-1, len(rows)))


def offer(
    found: loops.Best, units: np.ndarray, asked: np.ndarray, block: np.ndarray, *place: Any
) -> None:
    """Score a block of unit rows for the queries `asked`. `place` is as for `Best.add`."""
    room = np.empty(min(len(asked), _TILE_QUERIES) * len(block), np.float32)
    for first in range(0, len(asked), _TILE_QUERIES):
        some = slice(first, first + _TILE_QUERIES)
        found.add(_tile(units[some], block, room), asked[some], *place)


def nearest(
    matrix: np.ndarray, queries: np.ndarray, task: Task, rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(scores, rows), each (n_queries, k), of the matrix's nearest to each unit query.

    With `rows`, only those are searched.
    """
    n_rows = len(matrix if rows is None else rows)
    found = loops.Best(len(queries), k := min(task.k, n_rows), task.exclusions)
    step = _block_rows(matrix) if k <= _LONGEST_INSERTION_LIST else n_rows
    is_large = len(queries) * n_rows * matrix.shape[1] > _THREAD_PRODUCTS
    n_shares = thread_count(task.workers) if is_large else 1
    # No job is long, so that Ctrl-C is heard.
    n_asked = min(-(-len(queries) // n_shares), _JOB_QUERIES) or 1
    n_searched = max(_JOB_PRODUCTS // (n_asked * step * matrix.shape[1] + 1), 1) * step or 1

    def search(job: tuple[int, int]) -> float:
        units, stop = queries[job[0] : job[0] + n_asked], min(job[1] + n_searched, n_rows)
        asked = np.arange(job[0], job[0] + len(units), dtype=np.int64)
        part = np.arange(job[1], stop, dtype=np.int64) if rows is None else rows[job[1] : stop]
        blocks = unit_blocks(matrix[job[1] : stop]) if rows is None else unit_blocks(matrix, part)
        if k > _LONGEST_INSERTION_LIST:  # best first, so that nothing is moved in a list
            whole = np.concatenate([block for _, block in blocks])
            for i, scores in enumerate(whole @ unit for unit in units):
                order = np.argsort(-scores, kind="stable")
                found.add(scores[None, order], asked[i : i + 1], 0, part[order])
        for start, block in blocks:
            offer(found, units, asked, block, 0, part[start : start + len(block)])
        return len(units) * len(part) / (len(queries) * n_rows)

    if k > _LONGEST_INSERTION_LIST:
        n_asked = max(_JOB_PRODUCTS // (n_rows * 3000), 1)
    firsts = range(0, len(queries), n_asked)
    stages = ([(first, start) for first in firsts] for start in range(0, k and n_rows, n_searched))
    in_parallel(search, stages, task, is_large)
    return found.lists


def nearest_to_each(matrix: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """`nearest` for the matrix's own rows, in half the time: one product serves two queries."""
    units = unit(matrix.astype(np.float32, copy=False))
    if task.k > _LONGEST_INSERTION_LIST:
        return nearest(matrix, units, task)
    n, step = len(units), _block_rows(matrix)
    found, n_blocks = loops.Best(n, min(task.k, n), task.exclusions), -(-n // step)
    asked = np.arange(n, dtype=np.int64)

    def search(pair: tuple[int, int]) -> float:
        first, second = (slice(i * step, (i + 1) * step) for i in pair)
        offer(found, units[first], asked[first], units[second], second.start, None, first != second)
        return 2 / (n_blocks * (n_blocks + 1))

    # A round robin, so that no two pairs of a stage share a block.
    stages = (
        [(i, j) for i in range(n_blocks) if i <= (j := (total - i) % n_blocks)]
        for total in range(n_blocks)
    )
    in_parallel(search, stages, task, n * units.size > _THREAD_PRODUCTS)
    return found.lists
