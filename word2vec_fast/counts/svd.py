"""A truncated SVD by subspace iteration, whose sparse products take many vectors at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from word2vec_fast.spelling import named
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import padded_width
from word2vec_fast.system.threads import blas_threads
from word2vec_fast.vectors.products import product

TOLERANCE = 1e-3  # on the change of any wanted singular value in a step
MOST_STEPS = 40
_SLAB_ROWS = 1 << 13


def _inner_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """first.T @ second in double precision, without a copy of either."""
    slabs = (slice(start, start + _SLAB_ROWS) for start in range(0, len(first), _SLAB_ROWS))
    return sum(first[s].T.astype(float) @ second[s].astype(float) for s in slabs)  # type: ignore[return-value]


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """With zeros for the directions that they lack."""
    squares, turn = np.linalg.eigh(_inner_products(columns, columns))
    is_real = squares > 1e-12 * squares[-1]
    return columns @ (turn * is_real / np.sqrt(np.where(is_real, squares, 1))).astype(np.float32)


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
            basis = _orthonormal(image)
            image = product(forth, product(back, basis, workers), workers)
            squares, turn = np.linalg.eigh(_inner_products(basis, image))
            earlier, values = values, np.sqrt(np.maximum(squares[::-1][:size], 0))
            if (abs(values - earlier) <= TOLERANCE * np.maximum(values, 0.01 * values[0])).all():
                break
            image -= np.float32(squares[0] / 2) * basis  # the unwanted directions then fade faster
            report(1 - 0.8**step)
        return basis @ turn[:, ::-1][:, :size].astype(np.float32), values
