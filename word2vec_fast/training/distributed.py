"""Training on several machines: each rank trains a replica on its shard."""

import contextlib
import dataclasses
import hashlib
import math
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from word2vec_fast.corpus.blocks import Block
from word2vec_fast.corpus.readers import LineSentence
from word2vec_fast.corpus.sources import Source
from word2vec_fast.kernels import inner
from word2vec_fast.system import files, text
from word2vec_fast.training import merging
from word2vec_fast.training.weights import Weights
from word2vec_fast.vocabulary import Tally

SLAB_BYTES = 1 << 26  # of a matrix in one exchange, so that no message nears MPI's 2 GB limit
ROUNDS_PER_RANK = 64  # in an epoch, for each rank beyond the first
SHORTEST_ROUND = 4_000  # tokens, over all ranks
# A row is merged once it has taken about this load, so that cold rows travel seldom.
LOAD_BETWEEN_MERGES = 30
LEAST_FULL_MERGES = 2  # in an epoch; checkpoints can be made only at these


def world() -> Any:
    try:
        from mpi4py import MPI
    except ImportError as error:
        raise ImportError(
            "training across machines needs mpi4py: pip install 'word2vec-fast[mpi]' "
            "(and `pip install mpich` if there is no MPI)"
        ) from error
    return MPI.COMM_WORLD


@contextlib.contextmanager
def aborting(comm: Any) -> Iterator[None]:
    """End the whole job on an error, because the other ranks would wait for this one for ever."""
    try:
        yield
    except BaseException as error:
        if comm is None or comm.size == 1:
            raise
        cause = "".join(traceback.format_exception_only(error))
        frame = traceback.extract_tb(error.__traceback__)[-1]
        sys.stderr.write(f"rank {comm.rank} failed: {cause}  at {frame.filename}:{frame.lineno}\n")
        sys.stderr.flush()
        time.sleep(0.2)  # the launcher drops output that it has not forwarded yet
        comm.Abort(1)
        raise


class _Replica(NamedTuple):
    snapshot: np.ndarray  # each row as it was last merged
    rows: np.ndarray  # by rising period
    periods: np.ndarray  # rounds between the merges of each of `rows`: powers of two
    safe_alphas: np.ndarray  # by row


class Ranks:
    def __init__(self, comm: Any) -> None:
        world()
        from mpi4py.util import pkl5

        self._comm = pkl5.Intracomm(comm)  # lifts the 2 GB limit on Python objects
        self.rank: int = comm.rank
        self.size: int = comm.size
        self.n_bytes_sent = 0
        self._n_cut_lines = 0
        self._epoch_tokens = self._n_rounds = 0
        self._replicas: dict[str, _Replica] = {}

    def total(self, value: Any) -> Any:
        return sum(self._comm.allgather(value))

    def from_first(self, value: Any) -> Any:
        return self._comm.bcast(value)

    def require_same(self, what: str, value: Any) -> None:
        digest = hashlib.sha256(repr(value).encode()).digest()
        if len(set(self._comm.allgather(digest))) > 1:
            raise ValueError(f"the ranks have different {what}; give each the same")

    def shard(self, source: Source, workers: int) -> Source:
        """This rank's part of the files. Parts are in corpus order, so ties break alike."""
        reader = source.reader
        assert reader is not None
        paths = reader.input_files
        sizes = [files.plain_size(path) if reader.decoding.is_utf8 else None for path in paths]
        spans: list[tuple[Any, tuple[int, int] | None]] = []
        if None in sizes:
            if len(paths) < self.size:
                warnings.warn(
                    f"{len(paths)} file(s) for {self.size} ranks leave some idle: only plain "
                    "UTF-8 files can be cut, so unpack the corpus or split it",
                    stacklevel=2,
                )
            mine = np.array_split(np.arange(len(paths)), self.size)[self.rank]
            spans = [(paths[i], None) for i in mine]
        else:
            starts = np.cumsum([0, *sizes]).tolist()
            cuts = [starts[-1] * rank // self.size for rank in (self.rank, self.rank + 1)]
            for path, start in zip(paths, starts, strict=False):
                begin, end = (_boundary(path, cut - start) for cut in cuts)
                if begin < end:
                    spans.append((path, (begin, end)))
                    is_cut = end != files.plain_size(path)
                    self._n_cut_lines += (
                        is_cut and next(text.raw_chunks(path, (end - 1, end))) in b" \t"
                    )
        return dataclasses.replace(source, blocks=lambda: _read_spans(reader, spans, workers))

    def combine(self, mine: Tally) -> Tally:
        """The counts of the whole corpus, on every rank."""
        whole = Tally(mine.max_size, mine.trim_rule)
        for rank in range(self.size):
            whole.add(*self._comm.bcast((mine.table.words, mine.table.counts), rank))
        whole.trim()
        mine.n_breaks -= self._n_cut_lines
        mine.n_sentences -= self._n_cut_lines
        for name in ("n_words", "n_breaks", "n_sentences"):
            setattr(whole, name, self.total(getattr(mine, name)))
        return whole

    def plan_rounds(self, n_tokens: int) -> int:
        """The number of rounds in an epoch: a power of two, the same on every rank."""
        self._epoch_tokens = self.total(n_tokens)
        wanted = min(ROUNDS_PER_RANK * (self.size - 1), self._epoch_tokens / SHORTEST_ROUND)
        wanted = max(wanted, LEAST_FULL_MERGES)
        self._n_rounds = self._n_rounds or 1 << math.ceil(math.log2(wanted))
        return self._n_rounds

    def are_in_step(self, n_rounds_done: int) -> bool:
        """Whether every row has just been merged."""
        return n_rounds_done % (self._n_rounds // LEAST_FULL_MERGES) == 0

    def start_from(self, weights: Weights, loads: dict[str, np.ndarray]) -> None:
        """Give every rank the first one's weights, and choose how often to merge each row."""
        self._replicas = {}
        for name, load in loads.items():
            matrix = getattr(weights, name)
            for rows in _slabs(matrix, len(matrix)):
                self._comm.Bcast(matrix[rows])
            per_round = np.maximum(load * self._epoch_tokens / self._n_rounds, 1e-9)
            periods = np.clip(
                LOAD_BETWEEN_MERGES / per_round, 1, self._n_rounds // LEAST_FULL_MERGES
            )
            periods = 2 ** np.log2(periods).astype(np.int64)
            order = np.argsort(periods, kind="stable")
            safe_alphas = merging.safe_alphas(per_round * periods)
            self._replicas[name] = _Replica(matrix.copy(), order, periods[order], safe_alphas)

    def synchronise(self, weights: Weights, n_rounds_done: int, alpha: float) -> None:
        longest_due = n_rounds_done & -n_rounds_done
        for name, replica in self._replicas.items():
            matrix = getattr(weights, name)
            for part in _slabs(matrix, int(np.searchsorted(replica.periods, longest_due, "right"))):
                self._merge(matrix, replica, replica.rows[part], weights.vector_size, alpha)

    def _merge(
        self, matrix: np.ndarray, replica: _Replica, due: np.ndarray, size: int, alpha: float
    ) -> None:
        """Send each touched row to its owner, who merges the versions and tells everyone."""
        snapshot, floor = replica.snapshot, merging.least_share(self.size)
        touched = inner.changed_rows(matrix, snapshot, due)
        parts = [touched[touched % self.size == owner] for owner in range(self.size)]
        outgoing = [(rows, matrix[rows, :size]) for rows in parts]
        versions = self._comm.alltoall(outgoing)

        mine = np.unique(np.concatenate([rows for rows, _ in versions]))
        matrix[mine] = snapshot[mine]
        for rows, values in versions:
            inner.merge_rows(matrix, snapshot, rows, values, replica.safe_alphas, alpha, floor)
        merged = mine, matrix[mine, :size]
        for rows, values in self._comm.allgather(merged):
            matrix[rows, :size] = snapshot[rows, :size] = values

        del outgoing[self.rank]
        messages = outgoing + [merged] * (self.size - 1)
        self.n_bytes_sent += sum(rows.nbytes + values.nbytes for rows, values in messages)


def _slabs(matrix: np.ndarray, n_rows: int) -> list[slice]:
    step = max(1, SLAB_BYTES // matrix[0].nbytes)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def _boundary(path: files.FilePath, offset: int) -> int:
    """The next line start, or the next word start if the line goes on for long."""
    size = files.plain_size(path) or 0
    if not 0 < offset < size:
        return min(max(offset, 0), size)
    ahead = b"".join(text.raw_chunks(path, (offset, offset + 2 * text.MAX_WORD_BYTES)))
    for separator in (b"\n", b"\r", b" ", b"\t"):
        if (found := ahead.find(separator)) >= 0:
            return offset + found + 1
    if offset + len(ahead) < size:
        raise text.word_too_long(files.name_of(path))
    return size


def _read_spans(
    reader: LineSentence, spans: list[tuple[Any, tuple[int, int] | None]], workers: int
) -> Iterator[Block]:
    for path, span in spans:
        yield from reader.blocks_of(path, workers, span)
