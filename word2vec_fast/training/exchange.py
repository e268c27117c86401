"""When each row of the ranks' replicas is merged, and how it travels."""

import math
from typing import Any

import numpy as np

from word2vec_fast.kernels._copies import Replica
from word2vec_fast.kernels._machine import yield_thread
from word2vec_fast.training import merging
from word2vec_fast.training.tuning import (
    FEW_RANKS,
    LEAST_FULL_MERGES,
    LEAST_ROUNDS,
    MOST_RANKS_IN_16_BITS,
    ROUNDS_PER_RANK,
    SAFE_STEP,
    SHORTEST_ROUND,
)

SLAB_BYTES = 1 << 21  # of a matrix in one message: in cache, and far from MPI's 2 GB limit


def rounds_in_epoch(n_tokens: int, n_ranks: int) -> int:
    wanted = min(max(LEAST_ROUNDS, ROUNDS_PER_RANK * n_ranks), n_tokens / SHORTEST_ROUND)
    return 1 << math.ceil(math.log2(max(wanted if n_ranks > 1 else 0, LEAST_FULL_MERGES)))


def periods(round_loads: np.ndarray, alpha: float, n_rounds: int, n_ranks: int) -> np.ndarray:
    """Rounds between each row's merges: powers of two, so that a few lists of rows fall due.

    A row waits for as long as its changes can simply be added.
    """
    step = SAFE_STEP * max(1, FEW_RANKS / n_ranks)
    longest = step / np.maximum(round_loads * alpha, 1e-12)
    return 2 ** np.log2(np.clip(longest, 1, n_rounds // LEAST_FULL_MERGES)).astype(np.int64)


class Exchange:
    """One matrix, kept in step over the ranks. Each starts from the first one's values."""

    def __init__(self, comm: Any, matrix: np.ndarray, size: int, loads: np.ndarray) -> None:
        for rows in _slabs(*matrix.shape):
            comm.Bcast(matrix[rows])
        self._comm, self._size, self._loads = comm, size, loads
        self._replica = Replica(matrix, size)

    def plan_epoch(self, n_tokens: int, n_rounds: int, alpha: float) -> None:
        loads = self._loads * n_tokens / n_rounds
        # Rounding may differ between processors, and the ranks must agree on what is due.
        waits = periods(loads, alpha, n_rounds, self._comm.size)
        safe_alphas = merging.safe_alphas(loads * waits)
        for table in (waits, safe_alphas):
            self._comm.Bcast(table)
        self._rows = np.argsort(waits, kind="stable")
        self._periods, self._safe_alphas = waits[self._rows], safe_alphas

    def merge(self, n_rounds_done: int, alpha: float) -> int:
        """Merge the rows that are due, and that some rank has changed. Returns the bytes summed."""
        from mpi4py import MPI

        due = self._rows[: np.searchsorted(self._periods, n_rounds_done & -n_rounds_done, "right")]
        exponents = self._reduce(self._replica.exponents(due), MPI.MAX)
        touched, exponents, n_ranks = due[exponents > 0], exponents[exponents > 0], self._comm.size
        whole: Any = np.dtype(np.int16 if n_ranks <= MOST_RANKS_IN_16_BITS else np.int32)
        limit, least_share = (
            min(np.iinfo(whole).max // n_ranks, 1 << 22),
            merging.least_share(n_ranks),
        )
        for slab in _slabs(len(touched), self._size):
            rows = touched[slab]
            changes = np.zeros((len(rows), self._size), whole)
            self._replica.changes(rows, exponents[slab], limit, changes)
            sums, safe_alphas = self._reduce(changes, MPI.SUM), self._safe_alphas[rows]
            self._replica.merge(rows, exponents[slab], limit, sums, safe_alphas, alpha, least_share)
        return len(due) + whole.itemsize * self._size * len(touched)

    def _reduce(self, values: np.ndarray, operation: Any) -> np.ndarray:
        from mpi4py import MPI

        request = self._comm.Iallreduce(MPI.IN_PLACE, values, operation)
        while not request.Test():
            yield_thread()  # MPI's own wait spins, which starves ranks that share the core
        return values


def _slabs(n_rows: int, width: int) -> list[slice]:
    step = max(1, SLAB_BYTES // (4 * width))
    return [slice(start, start + step) for start in range(0, n_rows, step)]
