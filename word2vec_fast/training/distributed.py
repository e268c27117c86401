"""Training on several machines: each rank trains a replica on its shard."""

import contextlib
import dataclasses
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
from word2vec_fast.system import files, text
from word2vec_fast.training import exchange
from word2vec_fast.training.schedule import Position
from word2vec_fast.training.weights import Weights
from word2vec_fast.vocabulary import Tally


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
        self._epoch_tokens = self._n_rounds = 0
        self._exchanges: list[exchange.Exchange] = []
        self._planned_epoch: int | None = None

    def total(self, value: Any) -> Any:
        return sum(self._comm.allgather(value))

    def from_first(self, value: Any) -> Any:
        return self._comm.bcast(value)

    def require_same(self, what: str, value: Any) -> None:
        import hashlib  # slow to import, and one machine never needs it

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
        """The number of rounds in an epoch, the same on every rank and in every epoch."""
        self._epoch_tokens = self.total(n_tokens)
        self._n_rounds = self._n_rounds or exchange.rounds_in_epoch(self._epoch_tokens, self.size)
        return self._n_rounds

    def are_in_step(self, n_rounds_done: int) -> bool:
        """Whether every row has just been merged."""
        return n_rounds_done % (self._n_rounds // exchange.LEAST_FULL_MERGES) == 0

    def start_from(self, weights: Weights, loads: dict[str, np.ndarray]) -> None:
        self._exchanges = [
            exchange.Exchange(self._comm, getattr(weights, name), weights.vector_size, load)
            for name, load in loads.items()
        ]
        self._planned_epoch = None

    def synchronise(self, position: Position) -> None:
        """Call it after each round."""
        n_done = position.n_rounds_done
        first, last, alpha = position.alphas(np.array([0, 1, (n_done - 1) / self._n_rounds]))
        for matrix in self._exchanges:
            if self._planned_epoch != position.epoch:
                matrix.plan_epoch(self._epoch_tokens, self._n_rounds, max(first, last))
            # What a ring sends from each rank; MPI chooses the real route.
            self.n_bytes_sent += matrix.merge(n_done, alpha) * 2 * (self.size - 1) // self.size
        self._planned_epoch = position.epoch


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
