"""One call of `train`: epochs, rounds, callbacks and checkpoints."""

import contextlib
import dataclasses
import itertools
import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from word2vec_fast.corpus.blocks import Block
from word2vec_fast.corpus.encoded import EncodedCorpus, Encoder
from word2vec_fast.corpus.sources import Source
from word2vec_fast.kernels import inner
from word2vec_fast.options import Options
from word2vec_fast.spelling import named
from word2vec_fast.system.threads import Pool, blas_threads, ordered_map, thread_count
from word2vec_fast.training import crew, schedule
from word2vec_fast.training.callbacks import StopTraining
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.progress import Report
from word2vec_fast.training.shortcuts import PIECE_TOKENS, is_short_run, with_shortcuts
from word2vec_fast.training.softmax import SoftmaxWorker
from word2vec_fast.training.weights import Weights
from word2vec_fast.vocabulary import ONE_TOKEN_SENTENCES

if TYPE_CHECKING:
    from word2vec_fast.training.distributed import Ranks

logger = logging.getLogger(__name__)


class Trainee(Protocol):
    """What a run needs of a model."""

    options: Options

    def _plan(self) -> Plan: ...

    def _open_weights(self, is_paged: bool) -> Weights: ...

    def _write_back(self, weights: Weights, and_close: bool = False) -> None: ...

    def _finish_epoch(self, loss: float | None) -> None: ...


def make_worker(options: Options, weights: Weights, plan: Plan) -> crew.Worker:
    return SoftmaxWorker(weights, plan) if options.softmax else inner.Worker(weights, plan)


@dataclass
class Run:
    model: Trainee
    source: Source
    encoder: Encoder
    position: schedule.Position
    report: Report
    callbacks: Sequence[Any] = ()
    save_checkpoint: Callable[[], None] | None = None
    checkpoint_seconds: float = 0
    ranks: "Ranks | None" = None
    n_tokens: int = 0
    n_words: int = 0
    n_examples: int = 0

    def execute(self) -> None:
        options, position = self.model.options, self.position
        self._weights: Weights | None = None
        self._workers: list[crew.Worker] = []
        self._saved_at, self._is_alpha_zero = time.monotonic(), position.highest_alpha == 0
        self._n_threads = 1 if options.softmax else thread_count(options.workers)
        self._has_callbacks = self._total(len(self.callbacks)) > 0
        self._corpus = None if self.source.may_change else self._encode()
        if self._corpus:
            self._check_same_corpus(self._corpus)
        is_whole = position.epoch == position.n_rounds_done == 0
        try:
            with (
                Pool(self._n_threads) as pool,
                blas_threads(options.workers) if options.softmax else contextlib.nullcontext(),
                contextlib.suppress(StopTraining),
            ):
                self._call("on_train_begin")
                while position.epoch < position.epochs:
                    self._call("on_epoch_begin")
                    self._train_epoch(pool)
                    self._call("on_epoch_end")
                    if position.epoch < position.epochs:
                        self._checkpoint()
            is_whole = is_whole and position.epoch > 0
            position.epoch = position.epochs  # also after an early stop
            self._checkpoint(force=True)
        finally:
            self._close_weights()
        if is_whole:
            self._warn_if_untrained()
        with contextlib.suppress(StopTraining):
            self._call("on_train_end")

    def _read(self) -> Iterator[Block]:
        self._n_words_read = 0
        for block in self.source.blocks():
            self._n_words_read += int(block.counts.sum())
            yield block

    def _encode(self) -> EncodedCorpus:
        blocks = self._read()
        options = self.model.options
        corpus = EncodedCorpus(ordered_map(self.encoder, blocks, options.workers), PIECE_TOKENS)
        # From here on the run needs the ids alone, and a recording can free its disk space.
        if not self.source.may_change:
            self.source = Source(lambda: iter(()), None, is_one_shot=self.source.is_one_shot)
        return corpus

    def _check_same_corpus(self, corpus: EncodedCorpus) -> None:
        checksum = self._total(corpus.checksum + (self._n_words_read << 32))
        if self.position.corpus_checksum not in (None, checksum):
            raise ValueError(
                "this is not the corpus (or the number of ranks) that the checkpoint was made with"
            )
        self.position.corpus_checksum = checksum

    def _total(self, value: Any) -> Any:
        return self.ranks.total(value) if self.ranks else value

    def _call(self, event: str) -> None:
        if not self._has_callbacks:
            return
        self._close_weights()
        before, stops = self.model.options, True
        with contextlib.suppress(StopTraining):
            for callback in self.callbacks:
                getattr(callback, event)(self.model)
            stops = False
        after = self.model.options
        is_moved = (after.alpha, after.min_alpha) != (before.alpha, before.min_alpha)
        alphas = (after.first_alpha, after.last_alpha) if is_moved else None
        if alphas := self.ranks.from_first(alphas) if self.ranks else alphas:
            self.position.first_alpha, self.position.last_alpha = alphas
        if self._total(stops):  # if any rank stops, all do
            raise StopTraining

    def _open_weights(self, stretch: schedule.Stretch) -> None:
        if self._weights is None:
            options, corpus = self.model.options, stretch.corpus
            plan = dataclasses.replace(
                self.model._plan(), measures_loss=self.position.measures_loss
            )
            is_short = is_short_run(options, len(plan.counts), stretch.run_tokens)
            is_paged = is_short and not self.ranks
            weights = self.model._open_weights(is_paged)
            n_threads = 1 if is_paged else min(self._n_threads, len(corpus.bounds) - 1)
            if not options.exact:
                plan = with_shortcuts(
                    plan,
                    options,
                    weights,
                    self.position.highest_alpha,
                    stretch.run_tokens,
                    n_threads,
                )
            self._workers = [make_worker(options, weights, plan) for _ in range(n_threads)]
            self._weights = weights
            if self.ranks:
                self.ranks.start_from(weights, plan.loads(weights))

    def _close_weights(self) -> None:
        weights, self._weights, self._workers = self._weights, None, []
        if weights:
            self.model._write_back(weights, and_close=True)

    @property
    def _is_streamed(self) -> bool:
        return self.source.may_change and not self.ranks

    def _stretches(self) -> Iterator[schedule.Stretch]:
        position, options, plan = self.position, self.model.options, self.model._plan()
        if self._is_streamed:
            return schedule.streamed_stretches(
                self._read(), self.encoder, position, options, plan, self._n_threads
            )
        corpus = self._corpus or self._encode()
        if self.ranks:
            position.n_rounds = self.ranks.plan_rounds(corpus.length)
        elif not position.n_rounds:
            position.n_rounds = corpus.length // (schedule.ROUND_TOKENS * self._n_threads) + 1
        part = self.ranks.rank if self.ranks else 0
        return schedule.stretches(
            corpus, position, options, plan, self._n_threads, position.n_rounds, part=part
        )

    def _train_epoch(self, pool: Pool) -> None:
        position, started = self.position, time.monotonic()
        is_resumed, covered = position.n_rounds_done > 0, 0.0
        stretches = self._stretches()
        if is_resumed:
            # The first stretch of the epoch sets the plan, as it did before the break.
            self._open_weights(next(stretches))
            stretches = itertools.islice(stretches, position.n_rounds_done - 1, None)
        stretch = next(stretches, None)
        while stretch:
            self._open_weights(stretch)
            with crew.working(pool, self._workers, stretch.round, self._poller(stretch)):
                upcoming = next(stretches, None)
            self.n_tokens += stretch.round.n_tokens
            self.n_examples += stretch.round.n_examples
            self.n_words += round(
                stretch.round.n_tokens * stretch.corpus.n_words / max(stretch.corpus.length, 1)
            )
            if position.measures_loss:
                position.epoch_loss += self._total(float(stretch.round.losses.sum()))
            position.n_rounds_done += 1
            if self.ranks:
                self.ranks.synchronise(position)
            covered, stretch = stretch.end, upcoming
            if stretch and (not self.ranks or self.ranks.are_in_step(position.n_rounds_done)):
                self._checkpoint()

        self._check_sane()
        can_run_dry = self.source.may_change or self.source.is_one_shot
        if not self._total(self._n_words_read or not can_run_dry):
            raise RuntimeError(
                f"the corpus gave no word in epoch {position.epoch + 1}; it is empty, or it is or "
                "wraps an iterator that is used up (pass a new iterator itself, or a list)"
            )
        if self._is_streamed and not is_resumed and abs(covered - 1) > 0.1:
            warnings.warn(
                f"the corpus was {covered:.0%} of the expected size, so the learning rate was off "
                "its schedule; pass the right total_examples or total_words",
                stacklevel=2,
            )
        self.model._finish_epoch(position.epoch_loss if position.measures_loss else None)
        position.epoch, position.n_rounds_done, position.epoch_loss = position.epoch + 1, 0, 0.0
        logger.info(
            "epoch %d of %d took %.2f s",
            position.epoch,
            position.epochs,
            time.monotonic() - started,
        )

    def _poller(self, stretch: schedule.Stretch) -> Callable[[], None]:
        def poll() -> None:
            work, position = stretch.round, self.position
            part = work.n_tokens_done / work.n_tokens if work.n_tokens else 1
            share = min(stretch.begin + (stretch.end - stretch.begin) * part, 1)
            self.report(
                (position.epoch + share) / position.epochs,
                self.n_tokens + work.n_tokens_done,
                float(position.alphas(np.array(share))),
            )

        return poll

    def _check_sane(self) -> None:
        if self._weights and not self._weights.is_sane():
            self._weights = None
            raise FloatingPointError(
                f"training diverged in epoch {self.position.epoch + 1}: the weights are huge or "
                f"not finite; lower {named('alpha')} (now {self.position.highest_alpha:g})"
            )

    def _checkpoint(self, force: bool = False) -> None:
        if not self.save_checkpoint:
            return
        if force or time.monotonic() - self._saved_at >= self.checkpoint_seconds:
            self._check_sane()
            if self._weights:
                self.model._write_back(self._weights)
            self.save_checkpoint()
            self._saved_at = time.monotonic()

    def _warn_if_untrained(self) -> None:
        if self._is_alpha_zero:
            warnings.warn(
                f"no pair was trained, because {named('alpha')} is 0", NothingTrained, stacklevel=2
            )
        elif not self._total(self.n_examples):
            causes = (
                "no sentence kept two words. Either few are in the vocabulary, or subsampling "
                f"dropped them (on a tiny corpus, use {named('sample', 0)}), or {ONE_TOKEN_SENTENCES}"
            )
            warnings.warn(f"no pair was trained: {causes}", NothingTrained, stacklevel=2)


class NothingTrained(UserWarning):
    """The vectors are still their random starting values."""
