"""Training on several machines: each rank trains a replica on its shard."""

import contextlib
import dataclasses
import hashlib
import math
import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from word2vec_fast.corpus.blocks import Block
from word2vec_fast.corpus.readers import LineSentence
from word2vec_fast.corpus.sources import Source
from word2vec_fast.kernels import inner
from word2vec_fast.system import files, text
from word2vec_fast.training.plan import merge_caution
from word2vec_fast.training.weights import Weights
from word2vec_fast.vocabulary import Tally


SLAB_BYTES = 1 << 26  # of a matrix in one exchange, so that no message nears MPI's 2 GB limit
MERGES_PER_RANK = float(os.environ.get("MPR", 4))  # in each epoch
MIN_MERGES_PER_RANK = int(os.environ.get("MMPR", 20))  # in a whole run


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


class Ranks:
    def __init__(self, comm: Any) -> None:
        world()
        from mpi4py.util import pkl5

        self._comm = pkl5.Intracomm(comm)  # lifts the 2 GB limit on Python objects
        self.rank: int = comm.rank
        self.size: int = comm.size
        self.n_bytes_sent = 0
        self._n_cut_lines = 0
        self._snapshots: list[np.ndarray] = []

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

    def rounds_per_epoch(self, epochs: int) -> int:
        return math.ceil(self.size * max(MERGES_PER_RANK, MIN_MERGES_PER_RANK / epochs))

    def start_from(self, weights: Weights) -> None:
        """Give every rank the first one's weights, and remember them."""
        for matrix in weights.matrices:
            for rows in _slabs(matrix):
                self._comm.Bcast(matrix[rows])
        self._snapshots = [matrix.copy() for matrix in weights.matrices]

    def synchronise(self, weights: Weights) -> None:
        for matrix, snapshot in zip(weights.matrices, self._snapshots, strict=True):
            for rows in _slabs(matrix):
                self._merge(matrix[rows], snapshot[rows], weights.vector_size)

    def _merge(self, matrix: np.ndarray, snapshot: np.ndarray, size: int) -> None:
        """Send each touched row to its owner, who merges the versions and tells everyone."""
        touched = inner.changed_rows(matrix, snapshot)
        parts = [touched[touched % self.size == owner] for owner in range(self.size)]
        outgoing = [(rows, matrix[rows, :size]) for rows in parts]
        versions = self._comm.alltoall(outgoing)

        mine = np.unique(np.concatenate([rows for rows, _ in versions]))
        matrix[mine] = snapshot[mine]
        for rows, values in versions:
            inner.merge_rows(matrix, snapshot, rows, values, merge_caution(self.size))
        merged = mine, matrix[mine, :size]
        for rows, values in self._comm.allgather(merged):
            matrix[rows, :size] = snapshot[rows, :size] = values

        del outgoing[self.rank]
        messages = outgoing + [merged] * (self.size - 1)
        self.n_bytes_sent += sum(rows.nbytes + values.nbytes for rows, values in messages)


def _slabs(matrix: np.ndarray) -> list[slice]:
    n_rows = max(1, SLAB_BYTES // matrix[0].nbytes)
    return [slice(start, start + n_rows) for start in range(0, len(matrix), n_rows)]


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
