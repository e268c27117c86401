"""A truncated SVD by subspace iteration, whose sparse products take many vectors at once."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from word2vec_fast.spelling import named
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import padded_width
from word2vec_fast.system.threads import blas_threads, ordered_map
from word2vec_fast.vectors.products import product

TOLERANCE = 2e-3  # on the change of any wanted singular value in a step
MOST_STEPS = 40
_SLAB_ROWS = 1 << 13


def _by_slabs(function: Callable[[slice], Any], n_rows: int, workers: int) -> Iterator[Any]:
    slabs = (slice(start, start + _SLAB_ROWS) for start in range(0, n_rows, _SLAB_ROWS))
    return ordered_map(function, slabs, workers)


def _inner_products(first: np.ndarray, second: np.ndarray, dtype: Any, workers: int) -> Any:
    def part(rows: slice) -> np.ndarray:
        left = first[rows].astype(dtype, copy=False)
        return left.T @ (left if second is first else second[rows].astype(dtype, copy=False))

    return sum(_by_slabs(part, len(first), workers), np.zeros(()))


def _make_orthonormal(columns: np.ndarray, workers: int) -> None:
    """With zeros for the directions that they lack."""
    squares, turn = np.linalg.eigh(_inner_products(columns, columns, np.float64, workers))
    is_real = squares > 1e-12 * squares[-1]
    turn = (turn * is_real / np.sqrt(np.where(is_real, squares, 1))).astype(np.float32)
    deque(_by_slabs(lambda s: np.copyto(columns[s], columns[s] @ turn), len(columns), workers), 0)


def truncated(
    matrix: Any, size: int, random: np.random.Generator, workers: int, report: Callable[..., None]
) -> tuple[np.ndarray, np.ndarray]:
    """The first left singular vectors of a float32 CSR array, and their values."""
    n_vectors = min(padded_width(size + size // 3 + 10), matrix.shape[0])
    n_bytes = 4 * n_vectors * (5 * matrix.shape[0] + 2 * matrix.shape[1]) + 16 * matrix.nnz
    require_memory(n_bytes, "the factorisation", f"lower {named('vector_size')}")
    forth, back = ((m.data, m.indices, m.indptr) for m in (matrix, matrix.T.tocsr()))
    image, values = random.random((matrix.shape[0], n_vectors), np.float32) - 0.5, np.zeros(size)
    # Idle threads of BLAS would spin beside the sparse products.
    with blas_threads(1):
        for step in range(1, MOST_STEPS):
            _make_orthonormal(basis := image, workers)
            image = product(forth, product(back, basis, workers), workers)
            squares, turn = np.linalg.eigh(_inner_products(basis, image, np.float32, workers))
            earlier, values = values, np.sqrt(np.maximum(squares[::-1][:size], 0))
            if (abs(values - earlier) <= TOLERANCE * np.maximum(values, 0.01 * values[0])).all():
                break
            image -= np.float32(squares[0] / 2) * basis  # the unwanted directions then fade faster
            report(1 - 0.8**step)
        return basis @ turn[:, ::-1][:, :size].astype(np.float32), values
