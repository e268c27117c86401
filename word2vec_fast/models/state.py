"""What a model holds: options, vocabulary and weights, and how they grow and are stored."""

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from word2vec_fast.corpus.encoded import Encoder
from word2vec_fast.formats import native
from word2vec_fast.huffman import Tree
from word2vec_fast.keys import Key
from word2vec_fast.options import Options
from word2vec_fast.spelling import any_of, named
from word2vec_fast.system import files
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import aligned_zeros, padded_width
from word2vec_fast.system.threads import for_slabs
from word2vec_fast.training import softmax
from word2vec_fast.training.plan import Plan, make_plan
from word2vec_fast.training.schedule import Position
from word2vec_fast.training.weights import Weights, as_trainable, working_copy
from word2vec_fast.vectors.keyed_vectors import KeyedVectors

Table = TypeVar("Table")

_STORED_ATTRIBUTES = (
    *("corpus_count", "corpus_total_words", "corpus_total_breaks", "effective_min_count"),
    *("loss_history", "running_training_loss", "train_count", "total_train_time"),
    *("n_epochs_trained", "comment"),
)
_MOVED_TO_WV = ("most_similar", "similarity", "doesnt_match", "save_word2vec_format")


def lock_factors(name: str, locks: Any, n_rows: int) -> np.ndarray:
    factors = np.asarray(locks, np.float32)
    if factors.shape not in ((1,), (n_rows,)) or not np.isfinite(factors).all():
        raise ValueError(f"{name} must hold 1 or {n_rows} finite numbers, not {factors.shape}")
    return np.broadcast_to(factors, n_rows)


def with_more_rows(matrix: np.ndarray | None, n_rows: int, size: int) -> np.ndarray:
    grown = aligned_zeros(n_rows, size)
    if matrix is not None:
        grown[: len(matrix)] = matrix
    return grown


class ModelState:
    """Each option is also an attribute, checked when it is assigned."""

    options_type: ClassVar[type[Options]] = Options
    vectors_type: ClassVar[type[KeyedVectors]] = KeyedVectors
    wv: KeyedVectors

    def __init__(self, options: Options) -> None:
        self.options = options
        self.wv = self.vectors_type(options.vector_size)
        self.syn1neg: np.ndarray | None = None  # (n_words, vector_size) output vectors
        self.syn1: np.ndarray | None = None  # the same shape; a row for each node of the tree
        self._tree: Tree | None = None
        self._position: Position | None = None  # of an unfinished run
        self.corpus_count = self.corpus_total_words = self.corpus_total_breaks = 0
        self.effective_min_count = options.min_count
        self.loss_history: list[float] = []
        self.running_training_loss = self.total_train_time = 0.0
        self.train_count = self.n_epochs_trained = 0
        self.comment: str | None = None
        self._reset_unstored()

    def _reset_unstored(self) -> None:
        self._lock = threading.Lock()
        self._tables: dict[str, tuple[Any, Any]] = {}

    def __getattr__(self, name: str) -> Any:
        if name in self.options_type.__dataclass_fields__:
            resolved = {"alpha": "first_alpha", "min_alpha": "last_alpha"}.get(name, name)
            return getattr(self.options, resolved)
        if name in ("iter", "size"):
            new_name = "epochs" if name == "iter" else "vector_size"
            raise AttributeError(f"{name} is gensim 3's spelling; use {new_name}")
        hint = f"; use model.wv.{name}" if name in _MOVED_TO_WV else ""
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}{hint}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.options_type.__dataclass_fields__ and "options" in vars(self):
            name, value = "options", dataclasses.replace(self.options, **{name: value})
        super().__setattr__(name, value)

    def __getitem__(self, key: Key) -> None:
        raise TypeError("model[key] and `key in model` are gensim 3's spellings; use model.wv")

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    @contextlib.contextmanager
    def _exclusively(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("the model is already training or building its vocabulary")
        try:
            yield
        finally:
            self._lock.release()

    def estimate_memory(self, vocab_size: int | None = None) -> dict[str, int]:
        """Bytes by part. Training needs padded copies, unless 16 divides vector_size."""
        n_words, size = vocab_size or len(self.wv), self.vector_size
        parts = {name: 4 * n_rows * size for name, n_rows in self._matrix_rows(n_words).items()}
        if size != padded_width(size):
            parts["working_copies"] = sum(parts.values()) // size * padded_width(size)
        parts["vocab"] = 200 * n_words
        return {**parts, "total": sum(parts.values())}

    def _matrix_rows(self, n_words: int) -> dict[str, int]:
        return {
            "vectors": n_words,
            "syn1neg": n_words * self.options.has_word_outputs,
            "syn1": n_words * self.hs,
        }

    def _check_vocabulary_size(self, n_words: int) -> None:
        if self.softmax and n_words > softmax.MAX_WORDS:
            raise ValueError(
                f"{named('softmax')} is for up to {softmax.MAX_WORDS:,} words, and there are "
                f"{n_words:,}; use negative sampling, or {any_of('min_count', 'max_final_vocab')}"
            )
        if self.hs and n_words < 2:
            raise ValueError(
                f"{named('hs', 1)} needs at least two words; lower {named('min_count')}"
            )
        shrinkers = "vector_size", *["bucket"] * hasattr(self, "bucket"), "max_final_vocab"
        require_memory(
            self.estimate_memory(n_words)["total"],
            f"a model of {n_words:,} words and {self.vector_size:,} dimensions",
            f"lower {any_of(*shrinkers)}, or raise {named('min_count')}",
        )

    def _random_rows(self, rows: np.ndarray, stream: int) -> None:
        """Fill with the C tool's starting values, uniform in ±0.5 / vector_size."""

        def fill(slab: slice) -> None:
            values = self._generator(stream, slab.start).random(dtype=np.float32, out=rows[slab])
            values -= 0.5
            values *= np.float32(1) / self.vector_size

        for_slabs(fill, rows, self.workers)

    def untrained_vector(self) -> np.ndarray:
        """A starting vector that belongs to no word."""
        vector = np.empty(self.vector_size, np.float32)
        self._random_rows(vector[None], stream=1 << 33)
        return vector

    def _generator(self, *stream: int) -> "np.random.Generator":
        return np.random.default_rng(None if self.seed is None else [self.seed % 2**64, *stream])

    def _set_vocabulary(self, keys: list[Key], counts: np.ndarray, n_kept: int) -> None:
        """The first `n_kept` keys are the present ones, and keep their rows."""
        self._check_vocabulary_size(len(keys))
        size = self.vector_size

        def grown(name: str, matrix: np.ndarray | None) -> np.ndarray:
            kept = (
                as_trainable(name, matrix, (min(len(matrix), n_kept), size))
                if n_kept and matrix is not None
                else None
            )
            return with_more_rows(kept, len(keys), size)

        vectors = grown("wv.vectors", self.wv.vectors)
        syn1neg = grown("syn1neg", self.syn1neg) if self.options.has_word_outputs else None
        self.syn1, self.syn1neg = grown("syn1", self.syn1) if self.hs else None, syn1neg
        if self.hs:
            self._tree = (
                self._tree.extended(counts) if n_kept and self._tree else Tree.build(counts)
            )
        self._random_rows(vectors[n_kept:], n_kept)

        wv, n_new = self.wv, len(keys) - n_kept
        old_columns = wv.expandos.items() if n_kept else ()
        wv.expandos = {
            name: np.append(old, np.zeros(n_new, old.dtype)) for name, old in old_columns
        }
        wv.expandos["count"] = counts
        if len(wv.vectors_lockf) > 1 or not n_kept:
            old_locks = wv.vectors_lockf[:n_kept]
            wv.vectors_lockf = np.append(old_locks, np.ones(n_new if n_kept else 1, np.float32))
        wv.vector_size = size
        wv._set_rows(keys, vectors)
        self._position = None
        if not n_kept:
            self.n_epochs_trained = 0

    def _require_weights(self) -> None:
        self.options.check_objective()
        if not len(self.wv):
            raise RuntimeError("the model has no vocabulary; call build_vocab first")
        needs_outputs = self.options.has_word_outputs and self.syn1neg is None
        if needs_outputs or (self.hs and self._tree is None):
            raise ValueError(
                "the model has no output weights for its objective; call build_vocab "
                "(with update=True to keep the present vectors)"
            )

    def _table(self, name: str, inputs: Any, make: Callable[[], Table]) -> Table:
        """Kept while its inputs stay equal, so that many short calls do not each build it."""
        if name not in self._tables or self._tables[name][0] != inputs:
            self._tables[name] = inputs, make()
        return self._tables[name][1]

    def _encoder(self) -> Encoder:
        inputs = list(self.wv.index_to_key), self.sentence_break
        return self._table("encoder", inputs, lambda: Encoder(*inputs))

    def _plan(self) -> Plan:
        counts = np.array(self.wv.expandos.get("count", ()), np.float64)
        if counts.shape != (len(self.wv),) or not (counts >= 0).all():
            raise ValueError("wv.expandos['count'] must hold a count for each key")
        inputs = self.options, counts.tobytes(), self._tree, self.corpus_total_breaks
        return self._table("plan", inputs, lambda: make_plan(self.options, counts, *inputs[2:]))

    def _open_inputs(self, is_paged: bool) -> Weights:
        shape = len(self.wv), self.vector_size
        self.wv.vectors = as_trainable("wv.vectors", self.wv.vectors, shape)
        locks = lock_factors("wv.vectors_lockf", self.wv.vectors_lockf, len(self.wv))
        inputs = working_copy(self.wv.vectors, is_paged, self.workers)
        weights = Weights(self.vector_size, inputs, locks=locks)
        weights.origins.append((self.wv.vectors, slice(None), weights.inputs))
        return weights

    def _open_weights(self, is_paged: bool = False) -> Weights:
        self._require_weights()
        weights = self._open_inputs(is_paged)
        if weights.locks is not None:
            weights.locks = None if (weights.locks == 1).all() else np.array(weights.locks)
        for name, role, is_used in (
            ("syn1neg", "word_outputs", self.options.has_word_outputs),
            ("syn1", "node_outputs", self.hs),
        ):
            if is_used:
                matrix = as_trainable(name, getattr(self, name), (len(self.wv), self.vector_size))
                setattr(self, name, matrix)
                setattr(weights, role, working_copy(matrix, is_paged, self.workers))
                weights.origins.append((matrix, slice(None), getattr(weights, role)))
        return weights

    def _write_back(self, weights: Weights, and_close: bool = False) -> None:
        weights.write_back(and_close)

    def _finish_epoch(self, loss: float | None) -> None:
        self.n_epochs_trained += 1
        if loss is not None:
            self.loss_history.append(loss)
            self.running_training_loss += loss

    def __getstate__(self) -> dict[str, Any]:
        unstored = type(self).__new__(type(self))
        unstored._reset_unstored()
        return {name: value for name, value in vars(self).items() if name not in vars(unstored)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._reset_unstored()

    def save(self, fname_or_handle: files.Source, **pickle_options: Any) -> None:
        """Write one native file. gensim's options for its pickles are accepted and unused."""
        contents = native.Contents({}, {})
        self.wv._store(contents)
        contents.document["model"] = {
            "options": dataclasses.asdict(self.options),
            "position": self._position and dataclasses.asdict(self._position),
            **{name: getattr(self, name) for name in _STORED_ATTRIBUTES},
        }
        arrays = {"syn1neg": self.syn1neg, "syn1": self.syn1}
        if self._tree:
            arrays |= {f"tree.{name}": turns for name, turns in vars(self._tree).items()}
        contents.arrays.update({name: a for name, a in arrays.items() if a is not None})
        native.write(fname_or_handle, contents)

    @classmethod
    def load(cls, fname: files.Source, mmap: str | None = None) -> Self:
        """Read a saved model or checkpoint. With `mmap="r"`, training works on a copy."""
        with native.reading(fname, ("model",), mmap) as contents:
            stored, wv = contents.document["model"], KeyedVectors._restore(contents)
            model_type = cls._type_for(wv)
            model = model_type.__new__(model_type)
            ModelState.__init__(model, model_type.options_type(**stored["options"]))
            model.wv = wv
            vars(model).update({name: stored[name] for name in _STORED_ATTRIBUTES})
            model._position = stored["position"] and Position(**stored["position"])
            for name in ("syn1neg", "syn1"):
                if name in contents.arrays:
                    shape = len(contents.arrays[name]), wv.vector_size
                    setattr(model, name, contents.array(name, shape, "fiu"))
            if model.syn1 is not None:
                model._tree = Tree(*(contents.arrays[f"tree.{n}_turns"] for n in ("word", "node")))
                model._tree.check(len(model.syn1))
        return model

    @classmethod
    def _type_for(cls, wv: KeyedVectors) -> type[Self]:
        """This class, or the subclass that trains such vectors."""
        for model_type in (cls, *cls.__subclasses__()):
            if model_type.vectors_type.kind == wv.kind:
                return model_type
        raise RuntimeError(f"the file holds a model of {wv.kind}, not a {cls.__name__}")
