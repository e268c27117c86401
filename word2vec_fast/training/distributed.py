"""Training on several machines: each rank trains a replica on its shard."""

import contextlib
import dataclasses
import hashlib
import itertools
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
from word2vec_fast.counting import Tally
from word2vec_fast.system import files, text
from word2vec_fast.system.limits import undo_default_binding
from word2vec_fast.training import exchange, tuning
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.ranks import Ranks
from word2vec_fast.training.schedule import Schedule
from word2vec_fast.training.weights import Weights


def world() -> Any:
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:  # the second is for a missing MPI library
        raise ImportError(
            "training across machines needs mpi4py and MPI: pip install 'word2vec-fast[mpi]' "
            "(and `pip install mpich` if there is no MPI)"
        ) from error
    return MPI.COMM_WORLD


class MpiRanks(Ranks):
    is_alone = False

    def __init__(self, comm: Any) -> None:
        world()
        undo_default_binding()
        from mpi4py.util import pkl5

        self._comm = pkl5.Intracomm(comm)  # lifts the 2 GB limit on Python objects
        self.rank: int = comm.rank
        self.size: int = comm.size
        self._n_cut_lines = 0
        self._exchanges: list[exchange.Exchange] = []
        self._planned_epoch: int | None = None

    @contextlib.contextmanager
    def aborting(self) -> Iterator[None]:
        """The other ranks would wait for this one for ever."""
        try:
            yield
        except BaseException as error:
            if self.size == 1:
                raise
            cause = "".join(traceback.format_exception_only(error))
            frame = traceback.extract_tb(error.__traceback__)[-1]
            sys.stderr.write(
                f"rank {self.rank} failed: {cause}  at {frame.filename}:{frame.lineno}\n"
            )
            sys.stderr.flush()
            time.sleep(0.2)  # the launcher drops output that it has not forwarded yet
            self._comm.Abort(1)
            raise

    def total(self, value: Any) -> Any:
        return sum(self._comm.allgather(value))

    def from_first(self, value: Any) -> Any:
        return self._comm.bcast(value)

    def require_same(self, what: str, value: Any) -> None:
        digest = hashlib.sha256(repr(value).encode()).digest()
        if len(set(self._comm.allgather(digest))) > 1:
            raise ValueError(f"the ranks have different {what}; give each the same")

    def _is_shared(self, source: Source) -> bool:
        """Whether every rank was given the whole corpus. Readers of distinct files are shards."""
        reader, is_reader = source.reader, source.reader is source.origin
        paths = reader.input_files if reader and not (is_reader and source.is_one_shot) else []
        digests = [_digest(path) for path in paths if files.plain_size(path) != 0]
        seen = self._comm.allgather((list(map(files.name_of, source.paths)), digests))
        if all(theirs == digests for _, theirs in seen):
            return bool(paths) and not (is_reader and None in digests)
        for (names, first), (other_names, second) in itertools.combinations(seen, 2):
            is_twice = first and first == second and None not in first
            if (
                is_twice
                or (first != second and names == other_names != [])
                or (paths and not is_reader)
            ):
                raise ValueError(
                    f"the ranks do not all see the same data as {', '.join(names):.200}; give each "
                    "the same files, or a LineSentence of its own shard under its own name"
                )
        return False

    def shard(self, source: Source, workers: int) -> Source:
        """This rank's part of the files. Parts are in corpus order, so ties break alike."""
        reader = source.reader
        if not self._is_shared(source) or reader is None:
            return source
        paths, can_cut = reader.input_files, reader.decoding.is_utf8 and reader.limit is None
        sizes = [files.plain_size(path) if can_cut else None for path in paths]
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
        whole = Tally(mine.max_size, mine.trim_rule)
        for rank in range(self.size):
            whole.add(*self._comm.bcast((mine.table.words, mine.table.counts), rank))
        whole.trim()
        mine.n_breaks -= self._n_cut_lines
        mine.n_sentences -= self._n_cut_lines
        for name in ("n_words", "n_breaks", "n_sentences"):
            setattr(whole, name, self.total(getattr(mine, name)))
        return whole

    def rounds_in_epoch(self, n_tokens: int, n_threads: int) -> int:
        return exchange.rounds_in_epoch(n_tokens, self.size)

    def start_from(self, weights: Weights, plan: Plan) -> None:
        self._exchanges = [
            exchange.Exchange(self._comm, getattr(weights, name), weights.vector_size, load)
            for name, load in plan.loads(weights).items()
        ]
        self._planned_epoch = None

    def synchronise(self, schedule: Schedule, n_tokens: int) -> bool:
        now = schedule.start
        first, last, alpha = schedule.alphas([0, 1, (now.n_rounds_done - 1) / now.n_rounds])
        for matrix in self._exchanges:
            if self._planned_epoch != now.epoch:
                matrix.plan_epoch(n_tokens, now.n_rounds, max(first, last))
            # What a ring sends from each rank; MPI chooses the real route.
            n_bytes = matrix.merge(now.n_rounds_done, alpha)
            self.n_bytes_sent += n_bytes * 2 * (self.size - 1) // self.size
        self._planned_epoch = now.epoch
        return now.n_rounds_done % (now.n_rounds // tuning.LEAST_FULL_MERGES) == 0


def _digest(source: Any) -> bytes | str | None:
    """None for what reading would use up. A remote file is the same for all."""
    if not files.is_path(source) or files.is_pipe(source):
        return None
    if (path := files.local_path(source)) is None:
        return str(source)
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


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
        yield from reader._blocks_of(path, workers, span)
