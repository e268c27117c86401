"""`Word2Vec`: from a corpus to a vocabulary, and on to trained vectors."""

import contextlib
import dataclasses
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from word2vec_fast.corpus.blocks import Block
from word2vec_fast.corpus.sources import Recording, Source, open_source
from word2vec_fast.keys import Key
from word2vec_fast.models.prediction import Predictor
from word2vec_fast.options import checked_integer, checked_real
from word2vec_fast.system import files
from word2vec_fast.training import distributed
from word2vec_fast.training.progress import Report, progress_bar
from word2vec_fast.training.run import Run
from word2vec_fast.training.schedule import Extent, Position
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.loading import load_vectors
from word2vec_fast.vocabulary import Tally, TrimRule

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 600.0
# gensim calls these while it trains. We never do, so an override would be skipped in silence.
_GENSIM_HOOKS = (
    *("_do_train_job", "_do_train_epoch", "_train_epoch", "_train_epoch_corpusfile"),
    *("_worker_loop", "_worker_loop_corpusfile", "_job_producer", "_get_next_alpha"),
    *("_get_thread_working_mem", "_scan_vocab", "scan_vocab", "prepare_vocab", "prepare_weights"),
    *("init_weights", "update_weights", "make_cum_table", "create_binary_tree", "seeded_vector"),
)


class Word2Vec(Predictor):
    """Skip-gram and CBOW, with gensim's interface. docs/api.md lists the options.

    Given `sentences` (an iterable of token lists, or an integer array) or `corpus_file`
    (one path or several), it builds the vocabulary and trains. The vectors are in `wv`.
    """

    # Until the vocabulary is built.
    _trim_rule: TrimRule | None = None
    _pretrained: KeyedVectors | None = None
    _freeze = False
    _train_defaults: dict[str, Any]

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        *positional_options: Any,
        trim_rule: TrimRule | None = None,
        callbacks: Sequence[Any] = (),
        pretrained: KeyedVectors | files.FilePath | None = None,
        freeze: bool = False,
        checkpoint: files.FilePath | None = None,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        comm: Any = None,
        comment: str | None = None,
        hashfxn: Any = None,
        **options: Any,
    ) -> None:
        with distributed.aborting(comm):
            self._refuse_gensim_hooks()
            if freeze and pretrained is None:
                raise ValueError("freeze=True needs pretrained= vectors to freeze")
            if pretrained is not None and not isinstance(pretrained, KeyedVectors):
                pretrained = load_vectors(pretrained)
            if pretrained is not None and not positional_options:
                options.setdefault("vector_size", pretrained.vector_size)
            super().__init__(self.options_type.from_arguments(*positional_options, **options))
            if checkpoint is not None:
                files.check_writable(checkpoint)
            self.comment, self.comm = comment, comm
            self._trim_rule, self._pretrained, self._freeze = trim_rule, pretrained, freeze
            self._train_defaults = {
                "callbacks": callbacks or (),
                "checkpoint": checkpoint,
                "checkpoint_seconds": checkpoint_seconds,
            }
            if sentences is not None or corpus_file is not None:
                self.build_vocab(sentences, corpus_file, keep_encoded=True)
                self.train(sentences, corpus_file)
                self._train_defaults = {}

    def _reset_unstored(self) -> None:
        super()._reset_unstored()
        self.comm = None
        self.bytes_sent = 0  # by this rank, in the latest run
        self.raw_vocab: dict[Key, int] = {}
        self._train_defaults = {}
        self._recorded: Source | None = None
        self._counted_id: int | None = None  # of the corpus that `corpus_total_words` describes

    def _refuse_gensim_hooks(self) -> None:
        if hook := next((name for name in _GENSIM_HOOKS if hasattr(type(self), name)), None):
            raise TypeError(
                f"{type(self).__name__} overrides {hook}, a hook of gensim's that word2vec_fast "
                "never calls; pass its sentences as an iterable, or keep this class on gensim"
            )

    @contextlib.contextmanager
    def _working(self) -> Iterator["distributed.Ranks | None"]:
        with self._exclusively(), distributed.aborting(self.comm):
            yield None if self.comm is None else distributed.Ranks(self.comm)

    def _open(self, sentences: Any, corpus_file: Any, ranks: "distributed.Ranks | None") -> Source:
        source = open_source(sentences, corpus_file, self.options.decoding, self.workers)
        return ranks.shard(source, self.workers) if ranks and corpus_file is not None else source

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: int | None = None,
        keep_encoded: bool = False,
        report: Callable[[int], None] | None = None,
    ) -> None:
        """Count a corpus and start its words' vectors. With `update`, add to the vocabulary.

        With `keep_encoded`, and always for an iterator or a pipe, the next `train` on the
        same corpus uses what was read here. `report` is called with the tokens counted so far.
        """
        with self._working() as ranks:
            source = self._open(corpus_iterable, corpus_file, ranks)
            trim_rule = trim_rule or self._trim_rule
            tally, blocks = Tally(self.max_vocab_size, trim_rule), source.blocks()
            self._recorded, recording = source if source.is_one_shot else None, None
            if (source.is_one_shot or keep_encoded) and not source.may_change:
                recording = Recording()
                blocks = recording.record(blocks)
            tally.count(_reported(blocks, report) if report else blocks)
            if recording:
                self._recorded = dataclasses.replace(source, blocks=recording.blocks)
            tally = ranks.combine(tally) if ranks else tally
            self._adopt(tally, update, keep_raw_vocab, trim_rule, min_count)
            self.corpus_count = tally.n_sentences if source.reader else tally.n_breaks
            self._counted_id = id(source.origin)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, from a count for each word."""
        with self._working():
            self._adopt(Tally.of_counts(word_freq), update, keep_raw_vocab, trim_rule, None)
            self.corpus_count, self._counted_id = corpus_count or 0, None

    def _adopt(
        self,
        tally: Tally,
        update: bool,
        keep_raw_vocab: bool,
        trim_rule: TrimRule | None,
        min_count: int | None,
    ) -> None:
        min_count = (
            self.min_count if min_count is None else checked_integer("min_count", min_count, 0)
        )
        n_break_words = 0 if self.sentence_break is None else tally.discard(self.sentence_break)
        min_count = tally.effective_min_count(min_count, self.max_final_vocab)
        keys, counts = tally.choose(min_count, trim_rule or self._trim_rule, self.sorted_vocab)
        old_keys = self.wv.index_to_key if update else []
        if old_keys:
            new = [i for i, key in enumerate(keys) if key not in self.wv.key_to_index]
            old_counts = self.wv.expandos.get("count", 0) + tally.counts_of(old_keys)
            keys, counts = old_keys + [keys[i] for i in new], np.append(old_counts, counts[new])
        if not keys:
            raise tally.nothing_kept(min_count)
        self._set_vocabulary(keys, counts, len(old_keys))
        if self._pretrained is not None:
            self.wv.intersect(self._pretrained, lockf=0.0 if self._freeze else 1.0)
        self._pretrained = self._trim_rule = None
        self.effective_min_count = min_count
        self.corpus_total_words = tally.n_words - n_break_words
        self.corpus_total_breaks = tally.n_breaks + n_break_words
        self.raw_vocab = tally.as_dict() if keep_raw_vocab else {}
        logger.info("kept %d of %d distinct words", len(keys), len(tally.table))

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take another model's vocabulary, with fresh weights."""
        with self._working():
            other = other_model.wv
            self._set_vocabulary(list(other.index_to_key), other.expandos["count"].copy(), 0)
            self.corpus_count = other_model.corpus_count
            self.corpus_total_words = other_model.corpus_total_words

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool | None = None,
        callbacks: Sequence[Any] | None = None,
        **run_options: Any,
    ) -> tuple[int, int]:
        """Train, with the learning rate falling from `start_alpha` to `end_alpha`.

        The totals matter only for an iterable that is read again each epoch, and are found
        if absent. `run_options` are `checkpoint`, `checkpoint_seconds` and `report`. Returns
        the known words read, and the tokens read with sentence ends.
        """
        changes = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
        changes["compute_loss"] = compute_loss
        given: dict[str, Any] = {
            name: value for name, value in changes.items() if value is not None
        }
        settings = dataclasses.replace(self.options, **given)
        self.epochs = settings.epochs
        position = Position(
            epochs=settings.epochs,
            first_alpha=settings.first_alpha,
            last_alpha=settings.last_alpha,
            seed=int(self._generator(1 << 34).integers(1 << 63)),
            n_earlier_epochs=self.n_epochs_trained,
            measures_loss=bool(settings.compute_loss),
        )
        extent = None
        if total_words or total_examples:
            size = checked_integer("the corpus size", total_words or total_examples, 1)
            extent = Extent(size, in_sentences=not total_words)
        run_options = self._train_defaults | run_options
        if callbacks is not None:
            run_options["callbacks"] = callbacks
        return self._run(corpus_iterable, corpus_file, position, extent, **run_options)

    @classmethod
    def resume(
        cls,
        checkpoint: files.FilePath,
        sentences: Any = None,
        corpus_file: Any = None,
        *,
        workers: int | None = None,
        comm: Any = None,
        **run_options: Any,
    ) -> Self:
        """Finish the run that wrote a checkpoint, on the same corpus and schedule.

        `run_options` are `callbacks`, `checkpoint_seconds` and `report`.
        """
        model = cls.load_checkpoint(checkpoint, comm)
        if workers is not None:
            model.workers = workers
        model.finish_training(sentences, corpus_file, checkpoint=checkpoint, **run_options)
        return model

    @classmethod
    def load_checkpoint(cls, checkpoint: files.FilePath, comm: Any = None) -> Self:
        """`load`, which with `comm` only the first rank needs to be able to do."""
        with distributed.aborting(comm):
            model = cls.load(checkpoint) if comm is None or comm.rank == 0 else None
            loaded: Self = model if comm is None else distributed.Ranks(comm).from_first(model)  # type: ignore[assignment]
        loaded.comm = comm
        return loaded

    def finish_training(
        self, sentences: Any = None, corpus_file: Any = None, **run_options: Any
    ) -> None:
        """Go on with a run that was interrupted, or that a checkpoint recorded."""
        if self._position is None:
            raise ValueError("the model has no unfinished run; use train() to start another")
        self._run(sentences, corpus_file, self._position, None, **run_options)

    def _source_for_training(
        self, sentences: Any, corpus_file: Any, ranks: "distributed.Ranks | None"
    ) -> Source:
        recorded = self._recorded
        is_file = files.is_path(corpus_file) or isinstance(corpus_file, list | tuple)
        if recorded and (
            recorded.origin is (corpus_file if sentences is None else sentences)
            or (is_file and recorded.reader is not None and recorded.origin == corpus_file)
        ):
            # A used-up iterator can only ever mean what it gave. Anything else may change.
            if recorded.reader or not recorded.is_one_shot:
                self._recorded = None
            return recorded
        return self._open(sentences, corpus_file, ranks)

    def _extent_of(self, source: Source) -> Extent:
        with contextlib.suppress(TypeError):  # a wrapper's `len` fails if what it wraps has none
            return Extent(len(source.origin), in_sentences=True)
        if id(source.origin) == self._counted_id:
            return Extent(self.corpus_total_words, in_sentences=False)
        return Extent(sum(int(block.counts.sum()) for block in source.blocks()), in_sentences=False)

    def _run(
        self,
        sentences: Any,
        corpus_file: Any,
        position: Position,
        extent: Extent | None,
        callbacks: Sequence[Any] = (),
        checkpoint: files.FilePath | None = None,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        report: Report | None = None,
    ) -> tuple[int, int]:
        started = time.monotonic()
        with self._working() as ranks:
            self._refuse_gensim_hooks()
            self._require_weights()
            is_first_rank = ranks is None or ranks.rank == 0
            source = self._source_for_training(sentences, corpus_file, ranks)
            if checkpoint is not None and is_first_rank:
                files.check_writable(checkpoint, source.paths)
            if ranks:
                shared = dataclasses.replace(self.options, workers=1, progress=None, seed=0)
                ranks.require_same("options", (shared, position.settings))
                ranks.require_same("vocabularies", self.wv.index_to_key)
            if source.may_change and not ranks:
                position.extent = position.extent or extent or self._extent_of(source)
            if position is not self._position:
                self._position, self.running_training_loss = position, 0.0
            with progress_bar(self.progress if is_first_rank and not report else False) as bar:
                run = Run(self, source, self._encoder(), position, report or bar, callbacks)
                del source
                run.ranks = ranks
                run.checkpoint_seconds = checked_real("checkpoint_seconds", checkpoint_seconds, 0)
                if checkpoint is not None and is_first_rank:
                    run.save_checkpoint = lambda: self.save(checkpoint)
                run.execute()
            self._position, self.bytes_sent = None, ranks.n_bytes_sent if ranks else 0
        self.train_count += 1
        self.total_train_time += time.monotonic() - started
        return run.n_words, run.n_tokens

    def get_latest_training_loss(self) -> float:
        """The loss summed over the finished epochs of the latest `train`."""
        return self.running_training_loss

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)


def _reported(blocks: Iterator[Block], report: Callable[[int], None]) -> Iterator[Block]:
    n_tokens = 0
    for block in blocks:
        n_tokens += len(block.ids)
        report(n_tokens)
        yield block
