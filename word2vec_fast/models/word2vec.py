"""`Word2Vec`: the public face of a vocabulary, its parameters and the trainer."""

import contextlib
import copy
import dataclasses
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from word2vec_fast import forwarding, storage
from word2vec_fast.corpus.readers import LineSentence, PathLineSentences, Text8Corpus
from word2vec_fast.corpus.sources import CorpusFile, Sentences
from word2vec_fast.counting import Tally, TrimRule
from word2vec_fast.forwarding import option
from word2vec_fast.interop import spellings
from word2vec_fast.kernels._table import WordTable
from word2vec_fast.keys import Key, as_tokens
from word2vec_fast.models import building, running
from word2vec_fast.options import Options
from word2vec_fast.parameters import Parameters
from word2vec_fast.progress import Report
from word2vec_fast.system import files, outputs
from word2vec_fast.training import measuring, trainable
from word2vec_fast.training.ranks import Ranks, ranks_of
from word2vec_fast.training.schedule import Schedule
from word2vec_fast.vectors import search
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.sequences import NextItemScores

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]


class Word2Vec:
    """Skip-gram and CBOW, with gensim's interface. The vectors are in `wv`.

    Given a corpus, it builds the vocabulary and trains. Each option from `vector_size` to
    `keep_rare_counts` is also an attribute, checked when assigned. Reading or storing the model
    gives current weights at any time, from any thread or a signal handler. Change them before
    or after training, or in a callback.

    Parameters
    ----------
    sentences
        Lists of tokens, a list column, `Sessions`, or a 2-D integer array. Tokens are strings,
        numbers, bytes or tuples.
    corpus_file
        In place of `sentences`: a path, several, or an open file, with a sentence on each line.
    vector_size
        Dimensions: 100, or as many as `pretrained` has.
    alpha
        The first learning rate: 0.05, or 0.025 for skip-gram.
    window
        The greatest distance to a context word; or (before, after), of which one may be 0.
    min_count
        Drop rarer words.
    max_vocab_size
        The most distinct words held while counting. Past it, counts are approximate.
    sample
        Thin out words more frequent than this. 0 or None keeps all; 1 or more is a count.
    seed
        None for a random one. A seed repeats bit for bit with one worker, or if `deterministic`.
    workers
        The most threads to run; never more than the usable CPUs, which -1 means.
    min_alpha
        The last learning rate: `alpha` × 1e-4. The rate falls linearly.
    sg
        1 for skip-gram, 0 for CBOW.
    hs
        Hierarchical softmax. Add `negative=0` to use it alone.
    negative, ns_exponent
        Negatives for each prediction, drawn by count to this power.
    cbow_mean
        CBOW's hidden vector is the mean of the context; 0 makes it the sum.
    epochs
        Passes over the corpus.
    sorted_vocab
        Rows by falling count; 0 for order of first appearance.
    compute_loss
        Fill `loss_history`.
    max_final_vocab
        Raise `min_count` until at most this many words remain.
    shrink_windows
        Draw each word's radius from 1 to `window`.
    exact
        Follow the C tool's procedure: corpus order, and fresh negatives for each pair.
    deterministic
        The same bits from the same corpus, options, seed and `workers`, on any number of CPUs with
        the same instruction set. It is slower.
    softmax
        The full softmax, in place of negatives.
    progress
        Show a bar: True, False, or None for terminals and notebooks only.
    encoding, unicode_errors
        How `corpus_file` is decoded.
    normalize
        Lower-case the text, and split it at punctuation and symbols. Combining marks stay.
    sentence_break
        A token that ends a sentence, as `</s>` does for the commands.
    keep_rare_counts
        Carry the counts under `min_count` across updates and saves, so that they add up.
    trim_rule
        `rule(word, count, min_count)` returns `RULE_KEEP`, `RULE_DISCARD` or `RULE_DEFAULT`.
    callbacks
        `CallbackAny2Vec` objects.
    comment
        A string that is saved with the model.
    pretrained, freeze
        Vectors (ours, gensim's or a path) that shared words start from; and whether they stay so.
    checkpoint, checkpoint_seconds
        Where to keep the whole model, and how often. It is also written at the end.
    comm
        An MPI communicator, to train across its ranks.
    hashfxn, null_word, batch_words
        Accepted for gensim programs, and unused.

    Attributes
    ----------
    loss_history
        The total loss of each epoch that measured it.
    corpus_count, corpus_total_words
        The sentences and the tokens in the latest `build_vocab`.
    n_epochs_trained, train_count, total_train_time
        The epochs, the runs and their seconds so far.
    trained_with
        The "version", "instruction_set" and "workers" of the latest run.
    """

    _kind = "words"
    _vectors_type: ClassVar[type[KeyedVectors]] = KeyedVectors

    syn1neg: np.ndarray | Any = forwarding.array(
        "_data.outputs", "syn1neg", "Each word's output vector, or None if unused."
    )
    syn1: np.ndarray | Any = forwarding.array(
        "_data.outputs", "syn1", "The output vector of each node of the tree, or None if unused."
    )
    corpus_total_breaks: int = forwarding.attribute(
        "_data", "n_breaks", "The ends of sentences in the latest `build_vocab`."
    )
    corpus_count: int
    corpus_total_words: int
    effective_min_count: int
    loss_history: list[float]
    running_training_loss: float
    n_epochs_trained: int
    train_count: int
    total_train_time: float
    trained_with: dict[str, Any]
    comment: str | None
    comm: Any

    vector_size: int = option("vector_size")
    alpha: float = option("alpha", "first_alpha")
    min_alpha: float = option("min_alpha", "last_alpha")
    window: int | tuple[int, int] = option("window")
    min_count: int = option("min_count")
    max_vocab_size: int | None = option("max_vocab_size")
    sample: float = option("sample")
    seed: int | None = option("seed")
    workers: int = option("workers")
    sg: int = option("sg")
    hs: int = option("hs")
    negative: int = option("negative")
    ns_exponent: float = option("ns_exponent")
    cbow_mean: int = option("cbow_mean")
    epochs: int = option("epochs")
    null_word: int = option("null_word")
    sorted_vocab: int = option("sorted_vocab")
    batch_words: int = option("batch_words")
    compute_loss: int = option("compute_loss")
    max_final_vocab: int | None = option("max_final_vocab")
    shrink_windows: int = option("shrink_windows")
    exact: int = option("exact")
    deterministic: int = option("deterministic")
    softmax: int = option("softmax")
    progress: int | None = option("progress")
    encoding: str = option("encoding")
    unicode_errors: str = option("unicode_errors")
    normalize: int = option("normalize")
    sentence_break: str | None = option("sentence_break")
    keep_rare_counts: int = option("keep_rare_counts")

    @spellings.with_option_hints
    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int | None = None,
        alpha: float | None = None,
        window: int | tuple[int, int] = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float | None = 1e-3,
        seed: int | None = 1,
        workers: int = -1,
        min_alpha: float | None = None,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: object = None,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10000,
        compute_loss: int = False,
        callbacks: Sequence[Any] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: int = True,
        *,
        exact: int = False,
        deterministic: int = False,
        softmax: int = False,
        progress: int | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: int = False,
        sentence_break: str | None = None,
        keep_rare_counts: int = False,
        pretrained: KeyedVectors | files.FilePath | object = None,
        freeze: bool = False,
        checkpoint: files.FilePath | None = None,
        checkpoint_seconds: float = running.CHECKPOINT_SECONDS,
        comm: Any = None,
    ) -> None:
        self._start(dict(locals()))

    def _start(self, given: dict[str, Any]) -> None:
        with ranks_of(given["comm"]).aborting():
            spellings.refuse_gensim_hooks(type(self))
            pretrained, freeze = given.pop("pretrained", None), given.get("freeze", False)
            if freeze and pretrained is None:
                raise ValueError("freeze=True needs pretrained= vectors to freeze")
            if given["checkpoint"] is not None:
                outputs.check_writable(given["checkpoint"], filter(files.is_path, [pretrained]))
            if pretrained is not None:
                pretrained = building.vectors_from(pretrained)
            if given["vector_size"] is None:
                given["vector_size"] = getattr(pretrained, "vector_size", Options.vector_size)
            options_type = storage.KINDS[self._kind].options_type
            options = options_type(
                **{f.name: given[f.name] for f in dataclasses.fields(options_type)}
            )
            options.check_objective()
            self.__setstate__({"options": options, "wv": self._vectors_type(options.vector_size)})
            self.comm, self.comment = given["comm"], given["comment"]
            self._beginning = building.Beginning(given["trim_rule"], pretrained, freeze)
            self._hooks = running.Hooks(
                given["callbacks"] or (), given["checkpoint"], given["checkpoint_seconds"]
            )
            del pretrained
            corpus = given["sentences"], given["corpus_file"]
            if corpus[0] is not None or corpus[1] is not None:
                self.build_vocab(*corpus, keep_encoded=True)
                self._data.is_unseen = not self._hooks.callbacks
                self.train(*corpus, total_words=self.corpus_total_words)
                self._hooks = running.Hooks()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "options" not in state:  # after `patch_gensim`, a pickle of gensim's model names this
            from word2vec_fast.interop import gensim_state

            (inputs, ours), old = gensim_state.model_of(gensim_state.Fields(state)), state.get("wv")
            state = gensim_state.added(state, type(self)) | ours
            state["wv"] = self._vectors_type._around(inputs)
            if isinstance(old, KeyedVectors):  # which the pickle may hold elsewhere too
                old._rows, state["wv"] = inputs, old
        state = copy.deepcopy(storage.HISTORY) | state
        self.options: Options = state["options"]
        self._wv: KeyedVectors = state.pop("wv")
        self._data = trainable.Trainable(self._wv._rows)
        self._data.vocabulary.tree = state.pop("_tree", None)
        position = state.pop("_position", None)
        self._schedule = Schedule(position) if position else None  # of an unfinished run
        self._beginning, self._hooks = building.Beginning(), running.Hooks()
        self._lock, self._recorded = threading.Lock(), building.Recorded()
        self._checkpoint_error: OSError | None = None
        self.comm = None
        self.bytes_sent = 0  # by this rank, in the latest run
        self.raw_vocab: dict[Key, int] = {}
        self._rare_counts = WordTable()
        for name, value in state.items():
            setattr(self, name, value)
        self._data.outputs.pad_rows()
        if position and position.first_alpha != self.alpha:
            self.alpha = position.first_alpha
        if position and position.last_alpha != self.min_alpha:
            self.min_alpha = position.last_alpha

    def _state(self) -> dict[str, Any]:
        """Call it while the parameters are settled."""
        self._data.vocabulary.check_unmoved()
        unstored = {"_wv", "_data", "_schedule", "_hooks", "_lock", "_recorded"}
        unstored |= {"_checkpoint_error", "comm", "raw_vocab"}
        names = (vars(self).keys() - unstored) | {"wv", "syn1neg", "syn1", *storage.HISTORY}
        return {name: getattr(self, name) for name in names} | {
            "_tree": self._data.vocabulary.tree,
            "_position": self._schedule and self._schedule.position,
        }

    def __getstate__(self) -> dict[str, Any]:
        with self._data.inputs.settled():
            state = self._state()
            if self._data.inputs.is_in_training:  # which goes on before the state is written
                state |= copy.deepcopy(
                    {n: state[n] for n in ("wv", "syn1neg", "syn1", "loss_history")}
                )
            return state

    if not TYPE_CHECKING:  # which would take any misspelling for an attribute

        def __getattr__(self, name: str) -> Any:
            raise spellings.no_attribute(self, name, spellings.GENSIM_3_MODEL_NAMES)

        def __getitem__(self, key: Key) -> None:
            raise TypeError("model[key] and `key in model` are gensim 3's spellings; use model.wv")

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    @property
    def layer1_size(self) -> int:
        """`vector_size`, by gensim's other name."""
        return self.vector_size

    @property
    def wv(self) -> KeyedVectors:
        """The vectors. Others with the same keys may be assigned; else the output rows go."""
        return self._wv

    @wv.setter
    def wv(self, vectors: KeyedVectors) -> None:
        if hasattr(vectors, "key_to_index"):
            vectors = building.vectors_from(vectors)
        if not isinstance(vectors, KeyedVectors) or vectors._kind != self._kind:
            raise TypeError(f"wv must be a word2vec_fast.{self._vectors_type.__name__}")
        with self._working():
            self._wv, self._data = vectors, self._data.with_inputs(vectors._rows)

    @contextlib.contextmanager
    def _working(self) -> Iterator[Ranks]:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("the model is already training or building its vocabulary")
        try:
            with (ranks := ranks_of(self.comm)).aborting():
                yield ranks
        finally:
            self._lock.release()

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        update: bool | None = None,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: int | None = None,
        sample: float | None = None,
        keep_encoded: bool = False,
        report: Callable[[int], None] | None = None,
    ) -> None:
        """Count a corpus, and start its words' vectors.

        Parameters
        ----------
        corpus_iterable, corpus_file
            As `sentences` and `corpus_file` of the class.
        update
            True adds to the vocabulary, and False starts afresh. A trained model needs one of them.
        progress_per
            Accepted for gensim programs, and unused.
        keep_raw_vocab
            Keep every word's count in `raw_vocab`.
        trim_rule, min_count
            In place of the model's, for this call.
        sample
            It becomes the model's.
        keep_encoded
            Let the next `train` on this corpus skip reading it, as it does for an iterator or pipe.
        report
            Called with the number of tokens counted so far.
        """
        with self._working() as ranks:
            building.check_restart(self, update)
            self.sample = self.sample if sample is None else sample
            rule = trim_rule or self._beginning.trim_rule
            source = building.open_shard(self, corpus_iterable, corpus_file, ranks)
            tally = Tally(self.max_vocab_size, rule)
            self._recorded.count(source, tally, keep_encoded, report)
            tally = ranks.combine(tally)
            building.adopt(self, tally, bool(update), keep_raw_vocab, rule, min_count)
            self.corpus_count = tally.n_sentences if source.reader else tally.n_breaks

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool | None = None,
    ) -> None:
        """Like `build_vocab`, from counts.

        Parameters
        ----------
        word_freq
            Each word's count.
        corpus_count
            The number of sentences, to keep as that attribute.
        keep_raw_vocab, trim_rule, update
            As for `build_vocab`.
        """
        with self._working():
            building.check_restart(self, update)
            rule = trim_rule or self._beginning.trim_rule
            building.adopt(self, Tally.of_counts(word_freq), bool(update), keep_raw_vocab, rule)
            self.corpus_count = corpus_count or 0

    def remove(self, keys: Iterable[Key], skip_unknown: bool = False) -> None:
        """Retire keys, with their rows and any rare counts. The model trains on.

        Parameters
        ----------
        keys
            One comes back only if a later update counts it `min_count` times.
        skip_unknown
            Pass over keys that the model does not hold, in place of a `KeyError`.
        """
        with self._working():
            building.remove(self, as_tokens(keys), skip_unknown)

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take the vocabulary of `other_model`, with fresh weights."""
        with self._working():
            other = other_model._data.vocabulary
            building.start_words(self, list(other.keys), other.counts.copy())
            self.corpus_count = other_model.corpus_count
            self.corpus_total_words = other_model.corpus_total_words

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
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
        *,
        checkpoint: files.FilePath | None = None,
        checkpoint_seconds: float | None = None,
        report: Report | None = None,
    ) -> tuple[int, int]:
        """Train on a corpus.

        Parameters
        ----------
        corpus_iterable, corpus_file
            As `sentences` and `corpus_file` of the class.
        total_examples, total_words
            The sentences or the tokens of an iterable that is read again for each epoch. With
            one, the first epoch too is trained as it is read.
        epochs, start_alpha, end_alpha
            They become the model's `epochs`, `alpha` and `min_alpha`.
        word_count, queue_factor, report_delay
            Accepted for gensim programs, and unused.
        compute_loss, callbacks, checkpoint, checkpoint_seconds
            In place of those that the model was made with, for this call.
        report
            Called with (the share done, the tokens read, the learning rate), in place of the bar.

        Returns
        -------
        n_words
            The known words read.
        n_tokens
            The same, with the ends of sentences.
        """
        with self._working() as ranks:
            changes = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
            schedule = running.new_schedule(
                self, changes, compute_loss, total_words, total_examples
            )
            hooks = self._hooks.with_given(callbacks, checkpoint, checkpoint_seconds, report)
            return running.run(self, (corpus_iterable, corpus_file), schedule, hooks, ranks)

    def finish_training(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        *,
        callbacks: Sequence[Any] = (),
        checkpoint: files.FilePath | None = None,
        checkpoint_seconds: float | None = None,
        report: Report | None = None,
    ) -> None:
        """Go on with a run that Ctrl-C or an error interrupted, or that was saved part-way.

        Parameters
        ----------
        sentences, corpus_file
            The run's corpus. One that is read only once is refused if it differs.
        callbacks, checkpoint, checkpoint_seconds, report
            As for `train`.
        """
        with self._working() as ranks:
            if self._schedule is None:
                raise ValueError("the model has no unfinished run; use train() to start another")
            hooks = running.Hooks().with_given(callbacks, checkpoint, checkpoint_seconds, report)
            running.run(self, (sentences, corpus_file), self._schedule, hooks, ranks)

    @classmethod
    def resume(
        cls,
        checkpoint: files.FilePath,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        *,
        workers: int | None = None,
        comm: Any = None,
        callbacks: Sequence[Any] = (),
        checkpoint_seconds: float | None = None,
        report: Report | None = None,
    ) -> Self:
        """Load a checkpoint and finish its run. If a seed repeats, so does the unbroken run.

        Parameters
        ----------
        checkpoint
            The path, which later checkpoints replace.
        workers, comm
            As for the class.
        sentences, corpus_file, callbacks, checkpoint_seconds, report
            As for `finish_training`.
        """
        model = cls.load_checkpoint(checkpoint, comm)
        model.workers = model.workers if workers is None else workers
        hooks: Any = {"callbacks": callbacks, "checkpoint_seconds": checkpoint_seconds}
        model.finish_training(sentences, corpus_file, checkpoint=checkpoint, report=report, **hooks)
        return model

    def get_latest_training_loss(self) -> float:
        """Give the loss summed over the finished epochs of the latest run."""
        return self.running_training_loss

    def evaluate_loss(
        self, sentences: Sentences | None = None, corpus_file: CorpusFile | None = None
    ) -> float:
        """Give the mean loss of a prediction on held-out `sentences` or `corpus_file`.

        The model does not change, and every call makes the same random draws.
        """
        source = building.open_shard(self, sentences, corpus_file, Ranks())
        return measuring.mean_loss(self._data, self.options, source.blocks())

    def evaluate_next_item(self, sequences: Sentences, topn: int = 10) -> NextItemScores:
        """Call `wv.evaluate_next_item` with `sequences` and `topn`."""
        return self.wv.evaluate_next_item(sequences, topn)

    def score(
        self,
        sentences: Sentences,
        total_sentences: int | None = None,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """Give each sentence's log probability, over full windows. Needs `hs` or `softmax`.

        Parameters
        ----------
        sentences
            Lists of tokens.
        total_sentences
            Score at most this many.
        chunksize, queue_factor, report_delay
            Accepted for gensim programs, and unused.
        """
        blocks = building.open_shard(self, sentences, None, Ranks()).documents()
        return measuring.log_probabilities(self._data, self.options, blocks, total_sentences)

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int | None = 10
    ) -> list[tuple[Key, float]] | Any:
        """Give the likeliest (word, probability) pairs beside some words; None if none is known.

        Parameters
        ----------
        context_words_list
            Unknown ones are left out.
        topn
            How many. None gives every word, and then the probabilities sum to 1.
        """
        if self.syn1neg is None:
            raise RuntimeError("predict_output_word needs a model with negatives or softmax=True")
        self._data.vocabulary.check_unmoved()
        context = self.wv.embedding_matrix(w for w in as_tokens(context_words_list) if w in self.wv)
        if not len(context):
            return None
        scores = self.syn1neg @ (context.mean(axis=0) if self.cbow_mean else context.sum(axis=0))
        odds = np.exp(scores - scores.max())
        total, keys = float(odds.sum(dtype=np.float64)), self.wv.index_to_key
        top = search.best(scores, len(scores) if topn is None else topn).tolist()
        return [(keys[row], float(odds[row]) / total) for row in top]

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Give the bytes that training needs, by part.

        Parameters
        ----------
        vocab_size
            The number of words, if not the present one.
        report
            A dictionary to fill and return.
        """
        report = {} if report is None else report
        report.update(trainable.memory_by_part(self.options, vocab_size or len(self.wv)))
        return report

    def init_sims(self, replace: bool = False) -> None:
        """Call `wv.unit_normalize_all` if `replace`, for gensim programs."""
        self.wv.init_sims(replace)

    def save(
        self,
        fname_or_handle: files.Source,
        separately: object = None,
        sep_limit: object = None,
        ignore: object = None,
        pickle_protocol: object = None,
    ) -> None:
        """Write one file in the native format, with the position of any unfinished run.

        Parameters
        ----------
        fname_or_handle, separately, sep_limit, ignore, pickle_protocol
            As for `KeyedVectors.save`.
        """
        with self._data.inputs.settled():
            state = self._state()
            storage.check_whole(self._data.inputs, self.wv.vector_size)
            storage.write_model(fname_or_handle, self._data.inputs, state)

    @classmethod
    def load(cls, fname: files.Source, mmap: str | None = None) -> Self:
        """Read a saved model or a checkpoint, or a model that gensim saved.

        Parameters
        ----------
        fname, mmap
            As for `KeyedVectors.load`. With "r", training works on a copy.
        """
        return cls._around(*storage.read_model(fname, mmap))

    @classmethod
    def _around(cls, inputs: Parameters, state: dict[str, Any]) -> Self:
        model_type = storage.class_for(inputs, "model_class", cls)
        if not issubclass(model_type, cls):
            raise RuntimeError(f"the file holds a {model_type.__name__}, not a {cls.__name__}")
        model = model_type.__new__(model_type)
        state = {
            n: v for n, v in state.items() if n.startswith("syn1") or not hasattr(model_type, n)
        }
        model.__setstate__(state | {"wv": model_type._vectors_type._around(inputs)})
        return model

    @classmethod
    def load_checkpoint(cls, checkpoint: files.FilePath, comm: Any = None) -> Self:
        """`load` a `checkpoint` that only the first rank of `comm` needs to be able to read."""
        with (ranks := ranks_of(comm)).aborting():
            model: Any = ranks.from_first(cls.load(checkpoint) if ranks.rank == 0 else None)
        model.comm = comm
        return model
