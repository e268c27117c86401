"""One run, as a stream of events. It knows plain data, and no model."""

import contextlib
import dataclasses
import itertools
import logging
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from typing import NamedTuple

from word2vec_fast.corpus.blocks import Block
from word2vec_fast.corpus.encoded import EncodedCorpus
from word2vec_fast.corpus.sources import Source
from word2vec_fast.counting import ONE_TOKEN_SENTENCES
from word2vec_fast.kernels._round import Round
from word2vec_fast.options import Options
from word2vec_fast.spelling import named
from word2vec_fast.system.memory import return_freed_memory
from word2vec_fast.system.threads import Pool, blas_threads, ordered_map, thread_count
from word2vec_fast.training import crew, shortcuts, tuning
from word2vec_fast.training.position import Extent
from word2vec_fast.training.ranks import Ranks
from word2vec_fast.training.schedule import Schedule
from word2vec_fast.training.trainable import Trainable
from word2vec_fast.training.weights import Weights, open_weights

logger = logging.getLogger(__name__)


class Progress(NamedTuple):
    share: float  # of the run
    n_tokens: int
    alpha: float
    can_checkpoint: bool


class EpochDone(NamedTuple):
    loss: float | None


class Hook(NamedTuple):
    """No worker is running. After `release`, the arrays and `options` may be changed."""

    name: str


Event = Progress | EpochDone | Hook


class NothingTrained(UserWarning):
    """The vectors are still their random starting values."""


class Trainer:
    def __init__(
        self, data: Trainable, options: Options, source: Source, schedule: Schedule, ranks: Ranks
    ) -> None:
        self.options, self.is_ahead = options, False
        self.n_tokens = self.n_words = self.n_examples = self.n_workers = 0
        self._data, self._source, self._schedule, self._ranks = data, source, schedule, ranks
        self._encoder = data.encoder(options)
        self._n_threads = 1 if options.softmax else thread_count(options.workers)
        self._corpus: EncodedCorpus | None = None
        self._weights: Weights | None = None
        self._workers: crew.Workers = []
        self._round: Round | None = None
        # Keeps other threads from storing the model between two states. A signal handler can
        # still do so, and so each change of state is one assignment.
        self._lock = threading.RLock()

    @property
    def has_copies(self) -> bool:
        return self._weights is not None

    @contextlib.contextmanager
    def settled(self, if_sane: bool = False) -> Iterator[None]:
        """Within the block, the arrays and the schedule's position are current, and stay so."""
        with self._lock:
            work = self._round
            try:
                if work:
                    work.pause(True)
                while work and work.n_chunks_open:
                    time.sleep(1e-3)
                if if_sane:
                    self._check_sane()
                self.is_ahead = False
                if weights := self._weights:
                    weights.write_back()
                yield
            finally:
                if work:
                    work.pause(False)

    def release(self) -> None:
        """Hand the arrays back, until training needs them again."""
        with self._lock:
            self._workers = []
            if self._weights:
                self._weights.write_back(and_close=True)
            self._weights, self.is_ahead = None, False

    def events(self) -> Generator[Event, None, None]:
        """Train. Closing the generator stops the workers, and leaves the arrays current."""
        options, schedule, data = self.options, self._schedule, self._data
        if not self._source.may_change:
            self._encode_once()
        try:
            data.inputs.borrower = data.outputs.borrower = self
            with (
                Pool(self._n_threads) as pool,
                blas_threads(1 if schedule.start.n_workers else options.workers)
                if options.softmax
                else contextlib.nullcontext(),
            ):
                yield Hook("on_train_begin")
                while schedule.start.epoch < schedule.start.epochs:
                    yield Hook("on_epoch_begin")
                    yield from self._epoch(pool)
                    yield Hook("on_epoch_end")
        finally:
            schedule.begin_round(None)
            self.release()
            data.inputs.state = object()
            data.inputs.borrower = data.outputs.borrower = None

    def _encode_once(self) -> None:
        self._corpus = self._encoded()
        # From here on the ids alone are needed, and a recording can free its disk space.
        self._source = Source(lambda: iter(()), None, is_one_shot=self._source.is_one_shot)
        self._check_same_corpus(self._corpus)

    def read_again(self, source: Source) -> None:
        """Between epochs, a fixed corpus that has been changed."""
        self._source = source
        self._schedule.update(corpus_checksum=None)
        self._encode_once()

    def _read(self) -> Iterator[Block]:
        self._n_words_read = self._n_sentences_read = 0
        for block in self._source.blocks():
            self._n_words_read += (n_words := int(block.counts.sum()))
            self._n_sentences_read += len(block.ids) - n_words
            yield block

    def _encoded(self) -> EncodedCorpus:
        blocks = ordered_map(self._encoder, self._read(), self.options.workers)
        return EncodedCorpus(blocks, tuning.PIECE_TOKENS)

    def _check_same_corpus(self, corpus: EncodedCorpus) -> None:
        checksum = self._ranks.total(corpus.checksum + (self._n_words_read << 32))
        if self._schedule.start.corpus_checksum not in (None, checksum):
            raise ValueError(
                "this is not the corpus (or the number of ranks) that the checkpoint was made with"
            )
        self._schedule.update(corpus_checksum=checksum)

    def _size_read(self, extent: Extent) -> int:
        return self._n_sentences_read if extent.in_sentences else self._n_words_read

    def _rounds(self, extent: Extent | None) -> Iterator[Round]:
        """With an extent, each round trains while the next is read."""
        if not extent:
            corpus = self._corpus or self._encoded()
            self._epoch_tokens = self._ranks.total(corpus.length)
            if not self._schedule.start.n_rounds:
                n_threads = 1 if self._schedule.start.n_workers else self._n_threads
                n_rounds = self._ranks.rounds_in_epoch(self._epoch_tokens, n_threads)
                self._schedule.update(n_rounds=n_rounds)
            yield from self._pass(corpus, (0, 1), self._ranks.rank, self._schedule.start.n_rounds)
            return
        blocks, end, self._epoch_tokens = self._read(), 0.0, 0
        for part in itertools.count():
            begin, encoded = end, []
            for block in blocks:
                encoded.append(self._encoder(block))
                if sum(map(len, encoded)) >= tuning.REREAD_ROUND_TOKENS:
                    break
            if not encoded:
                return
            end = self._size_read(extent) / max(extent.size, 1)
            yield from self._pass(
                EncodedCorpus(encoded, tuning.PIECE_TOKENS), (begin, end), part, 1
            )

    def _pass(
        self, corpus: EncodedCorpus, span: tuple[float, float], part: int, n_rounds: int
    ) -> Iterator[Round]:
        if not self._schedule.start.run_tokens:
            n_tokens = self._schedule.start.epochs * corpus.length / max(span[1] - span[0], 1e-9)
            self._schedule.update(run_tokens=n_tokens if self._ranks.is_alone else 0)
        n_tokens = self._schedule.start.run_tokens or self._schedule.start.epochs * corpus.length
        if not self._weights:
            with self._lock:
                self._open(n_tokens, len(corpus.bounds) - 1)
        in_order, chunk = self._plan.in_order, self._plan.chunk_tokens
        n_workers = self.n_workers if self._schedule.start.n_workers else self._n_threads
        return self._schedule.rounds(corpus, span, part, n_rounds, in_order, chunk, n_workers)

    def _open(self, run_tokens: float, n_pieces: int) -> None:
        options, data, measures_loss = self.options, self._data, self._schedule.start.measures_loss
        data.check_ready(options)
        plan = data.plan(options)
        self._is_brief = shortcuts.is_brief_run(options, run_tokens)
        is_short = shortcuts.is_short_run(options, len(plan.counts), run_tokens)
        is_paged = is_short and self._ranks.is_alone
        is_unseen, data.is_unseen = data.is_unseen, False
        if is_unseen and not (is_short or self._is_brief):
            return_freed_memory()
        weights = open_weights(data.inputs, data.outputs, options, is_paged, are_unseen=is_unseen)
        n_threads = 1 if is_paged or self._is_brief else min(self._n_threads, n_pieces)
        alpha = self._schedule.highest_alpha
        n_lanes = self._schedule.start.n_workers
        n_racing = 1 if n_lanes else n_threads
        plan = shortcuts.with_shortcuts(plan, options, weights, alpha, run_tokens, n_racing)
        if n_lanes and not (is_paged or options.softmax or options.exact):
            plan = shortcuts.in_lanes(plan, weights, alpha, run_tokens, n_lanes)
        plan = dataclasses.replace(plan, measures_loss=measures_loss)
        self.n_workers = plan.n_lanes or n_racing
        self._workers = crew.hire(options, weights, plan, min(n_threads, self.n_workers))
        self._weights, self._plan, self.is_ahead = weights, plan, True
        self._ranks.start_from(weights, plan)

    def _epoch(self, pool: Pool) -> Iterator[Event]:
        schedule, ranks, started = self._schedule, self._ranks, time.monotonic()
        start = schedule.start
        is_streamed = start.extent and self._source.may_change and ranks.is_alone
        extent = Extent(*start.extent) if start.extent and is_streamed else None
        rounds = itertools.islice(self._rounds(extent), start.n_rounds_done, None)
        work = next(rounds, None)
        work = work and work.without_first(start.n_pieces_done)
        while work:
            with self._lock:
                self._round, self.is_ahead = work, True
                schedule.begin_round(work if ranks.is_alone else None)
            with crew.working(Pool(0) if self._is_brief else pool, self._workers, work) as polls:
                upcoming = next(rounds, None)
                for _ in polls:
                    self.is_ahead = True
                    yield self._progress(work, can_checkpoint=ranks.is_alone)
            with self._lock:
                schedule.end_round(start.measures_loss and ranks.total(float(work.losses.sum())))
                are_in_step = ranks.synchronise(schedule, self._epoch_tokens)
                self._round, self.is_ahead = None, True
            yield self._progress(work, can_checkpoint=are_in_step and upcoming is not None)
            self.n_tokens += work.n_tokens
            self.n_examples += work.n_examples
            self.n_words += round(work.n_tokens * work.corpus.n_words / max(work.corpus.length, 1))
            work = upcoming

        self._check_sane()
        self._check_size_read(extent)
        with self._lock:
            loss = schedule.start.epoch_loss if start.measures_loss else None
            schedule.update(epoch=start.epoch + 1, n_rounds_done=0, epoch_loss=0.0)
            yield EpochDone(loss)
        seconds = time.monotonic() - started
        logger.info("epoch %d of %d took %.2f s", start.epoch + 1, start.epochs, seconds)

    def _progress(self, work: Round, can_checkpoint: bool) -> Progress:
        (begin, end), now = work.span, self._schedule.start
        share = min(end - (end - begin) * (1 - work.n_tokens_done / max(work.n_tokens, 1)), 1)
        n_tokens, alpha = self.n_tokens + work.n_tokens_done, float(self._schedule.alphas(share))
        return Progress(float(now.epoch + share) / now.epochs, n_tokens, alpha, can_checkpoint)

    def _check_size_read(self, expected: Extent | None) -> None:
        """The next epoch's learning rate follows what this one counted."""
        can_run_dry = self._source.may_change or self._source.is_one_shot
        if not self._ranks.total(self._n_words_read or not can_run_dry):
            raise RuntimeError(
                f"the corpus gave no word in epoch {self._schedule.start.epoch + 1}; it is empty, "
                "or it is or wraps an iterator that is used up (pass a new iterator, or a list)"
            )
        unit = expected or Extent(0, in_sentences=False)
        size = self._size_read(unit)
        if expected and abs(size / max(expected.size, 1) - 1) > 0.1:
            warnings.warn(
                f"the corpus was {size / max(expected.size, 1):.0%} of the expected size, so this "
                "epoch's learning rate was off its schedule; leave out a total that is not known",
                stacklevel=2,
            )
        self._schedule.update(extent=unit._replace(size=size) if self._source.may_change else None)

    def _check_sane(self) -> None:
        if self._weights and not self._weights.is_sane():
            self._weights = None
            raise FloatingPointError(
                f"training diverged in epoch {self._schedule.start.epoch + 1}: the weights are "
                f"huge or not finite; lower {named('alpha')} (now {self._schedule.highest_alpha:g})"
            )

    def warn_if_untrained(self, highest_alpha: float) -> None:
        if highest_alpha == 0:
            cause = f"{named('alpha')} is 0"
        elif not self._ranks.total(self.n_examples):
            cause = (
                "no sentence kept two words. Either few are in the vocabulary, or subsampling "
                f"dropped them (on a tiny corpus, use {named('sample', 0)}), or "
            ) + ONE_TOKEN_SENTENCES
        else:
            return
        warnings.warn(f"no pair was trained: {cause}", NothingTrained, stacklevel=2)
