"""A model's answer to the trainer's events: its history, callbacks, progress and checkpoints."""

import contextlib
import dataclasses
import time
import warnings
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from word2vec_fast import __version__, kernels
from word2vec_fast.corpus.sources import Derived
from word2vec_fast.interop.spellings import refuse_gensim_hooks
from word2vec_fast.models import building
from word2vec_fast.models.callbacks import StopTraining
from word2vec_fast.options import checked_integer, checked_real
from word2vec_fast.progress import Report, progress_bar
from word2vec_fast.system import files, outputs
from word2vec_fast.system.threads import thread_count
from word2vec_fast.training.position import Extent, Position
from word2vec_fast.training.ranks import Ranks
from word2vec_fast.training.schedule import Schedule
from word2vec_fast.training.trainable import RUN_STREAM
from word2vec_fast.training.trainer import EpochDone, Hook, Progress, Trainer

if TYPE_CHECKING:
    from word2vec_fast.models.word2vec import Word2Vec

CHECKPOINT_SECONDS = 600.0


class Hooks(NamedTuple):
    callbacks: Sequence[Any] = ()
    checkpoint: files.FilePath | None = None
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    report: Report | None = None

    def with_given(self, *values: Any) -> "Hooks":
        return Hooks._make(
            old if new is None else new for old, new in zip(self, values, strict=True)
        )


def new_schedule(
    model: "Word2Vec",
    changes: dict[str, Any],
    compute_loss: bool | None,
    n_words: int | None,
    n_sentences: int | None,
) -> Schedule:
    size = checked_integer("the corpus size", n_words or n_sentences or 0, 0)
    changes = {name: value for name, value in changes.items() if value is not None}
    options = model.options = model.options.changed(changes)
    return Schedule(
        Position(
            *(options.epochs, options.first_alpha, options.last_alpha),
            seed=int(options.generator(RUN_STREAM).integers(1 << 63)),
            n_earlier_epochs=model.n_epochs_trained,
            measures_loss=bool(options.compute_loss if compute_loss is None else compute_loss),
            n_workers=options.deterministic
            and (thread_count() if options.workers < 0 else options.workers),
            extent=Extent(size, in_sentences=not n_words) if size else None,
        )
    )


def run(
    model: "Word2Vec", corpus: tuple[Any, Any], schedule: Schedule, hooks: Hooks, ranks: Ranks
) -> tuple[int, int]:
    started = time.monotonic()
    refuse_gensim_hooks(type(model))
    model._data.check_ready(model.options)
    checked_real("checkpoint_seconds", hooks.checkpoint_seconds, 0)
    if ranks.rank:
        hooks = hooks._replace(checkpoint=None)
    source = model._recorded.take(*corpus) or building.open_shard(model, *corpus, ranks)
    if hooks.checkpoint is not None:
        outputs.check_writable(hooks.checkpoint, source.paths)
    shared = vars(model.options) | {"workers": 1, "progress": None, "seed": 0}
    ranks.require_same("options", (shared, schedule.start.measures_loss))
    ranks.require_same("vocabularies", model.wv.index_to_key)

    if schedule is not model._schedule:
        model._schedule, model.running_training_loss = schedule, 0.0
    model._beginning = building.Beginning(
        was_pretrained=model._beginning.was_pretrained or model._beginning.pretrained is not None
    )
    schedule.follow(model.options)
    model._checkpoint_error = None
    trainer = Trainer(model._data, model.options, source, schedule, ranks)
    del source
    with progress_bar(False if ranks.rank or hooks.report else model.progress) as bar:
        hooks = hooks._replace(report=hooks.report or bar)
        _Answers(model, trainer, schedule, hooks, ranks, corpus[0]).give()
    model._schedule, model._recorded.source, model.bytes_sent = None, None, ranks.n_bytes_sent
    model.train_count += 1
    model.total_train_time += time.monotonic() - started
    return trainer.n_words, trainer.n_tokens


def _fingerprint(sentences: Any) -> int:
    """Of a corpus that is read only once, but that a callback can change."""
    if isinstance(sentences, Derived):
        return _fingerprint(sentences._corpus)
    if isinstance(sentences, np.ndarray) and sentences.dtype != object:
        return zlib.crc32(np.ascontiguousarray(sentences).data)
    if type(sentences) in (list, tuple, np.ndarray):
        return hash(
            tuple(hash(tuple(s)) if isinstance(s, Collection) else id(s) for s in sentences)
        )
    return 0


@dataclasses.dataclass
class _Answers:
    model: "Word2Vec"
    trainer: Trainer
    schedule: Schedule
    hooks: Hooks
    ranks: Ranks
    sentences: Any
    saved_at: float = dataclasses.field(default_factory=time.monotonic)

    def give(self) -> None:
        model, schedule, first = self.model, self.schedule, self.schedule.start
        setting = {"version": __version__, "instruction_set": kernels.INSTRUCTION_SET}
        has_callbacks = self.ranks.total(len(self.hooks.callbacks))
        seen = has_callbacks and _fingerprint(self.sentences)
        with contextlib.closing(self.trainer.events()) as events:
            for event in events:
                match event:
                    case Progress(share, n_tokens, alpha, can_checkpoint):
                        model.trained_with = setting | {"workers": self.trainer.n_workers}
                        if can_checkpoint:
                            self._checkpoint(self.hooks.checkpoint_seconds)
                        self.hooks.report(share, n_tokens, alpha)  # type: ignore[misc]
                    case EpochDone(loss):
                        model.n_epochs_trained += 1
                        model.loss_history += [] if loss is None else [loss]
                        model.running_training_loss += loss or 0
                    case Hook(name) if has_callbacks and self._stops_after(name):
                        break
                    case Hook("on_epoch_begin") if has_callbacks:
                        before, seen = seen, _fingerprint(self.sentences)
                        if self.ranks.total(before != seen):
                            source = building.open_shard(model, self.sentences, None, self.ranks)
                            self.trainer.read_again(source)
                    case Hook("on_epoch_end") if schedule.start.epoch < first.epochs:
                        self._checkpoint(self.hooks.checkpoint_seconds)
        is_fresh = first.epoch == first.n_rounds_done == first.n_pieces_done == 0
        has_whole_epoch = is_fresh and schedule.start.epoch > 0
        schedule.update(epoch=first.epochs)  # also after an early stop
        self._checkpoint(0)
        if has_whole_epoch:
            self.trainer.warn_if_untrained(max(first.first_alpha, first.last_alpha))
        if has_callbacks:
            self._stops_after("on_train_end")

    def _stops_after(self, hook: str) -> bool:
        """Call the callbacks. If any rank stops, all do; the first one's rate holds for all."""
        model, stops = self.model, True
        self.trainer.release()
        with contextlib.suppress(StopTraining):
            for callback in self.hooks.callbacks:
                getattr(callback, hook)(model)
            stops = False
        rates = self.ranks.from_first(
            {n: getattr(model.options, n) for n in ("alpha", "min_alpha")}
        )
        self.trainer.options = model.options = model.options.changed(rates)
        self.schedule.follow(model.options)
        return bool(self.ranks.total(stops))

    def _checkpoint(self, after_seconds: float) -> None:
        """A failure here must not cost the run that the checkpoint is there to protect."""
        model, path = self.model, self.hooks.checkpoint
        if path is None or time.monotonic() - self.saved_at < after_seconds:
            return
        earlier, model._checkpoint_error = model._checkpoint_error, None
        try:
            with self.trainer.settled(if_sane=True):
                outputs.write_or_keep(path, model.save)
        except OSError as error:
            model._checkpoint_error = error.with_traceback(None)
            warnings.warn(f"the checkpoint failed: {error}", stacklevel=2)
        is_newer = isinstance(model._checkpoint_error, outputs.Undelivered | None)
        if isinstance(earlier, outputs.Undelivered) and is_newer:
            Path(earlier.kept).unlink(missing_ok=True)
        self.saved_at = time.monotonic()
