"""The plain data that training works on, and how it starts and grows."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from word2vec_fast.corpus.encoded import Encoder
from word2vec_fast.huffman import Tree
from word2vec_fast.keys import Key
from word2vec_fast.options import MAX_SOFTMAX_WORDS, Options
from word2vec_fast.parameters import Parameters
from word2vec_fast.spelling import any_of, named
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import aligned_zeros, padded_width
from word2vec_fast.system.threads import for_slabs
from word2vec_fast.training.plan import Plan, make_plan
from word2vec_fast.training.weights import as_trainable

Table = TypeVar("Table")
# Streams of random numbers. Those below are for words, by the row that they start at.
NGRAM_STREAM, NO_WORD_STREAM, RUN_STREAM = 1 << 32, 1 << 33, 1 << 34


def fill_at_random(rows: np.ndarray, options: Options, stream: int) -> None:
    """With the C tool's starting values, uniform in ±0.5 / vector_size."""

    def fill(slab: slice) -> None:
        values = options.generator(stream, slab.start).random(dtype=np.float32, out=rows[slab])
        values -= 0.5
        values *= np.float32(1) / options.vector_size

    for_slabs(fill, rows, options.workers)


def memory_by_part(options: Options, n_words: int) -> dict[str, int]:
    n_rows = {name: n_words * (name in options.outputs) for name in ("syn1neg", "syn1")}
    n_rows["vectors"], size = n_words, options.vector_size
    if options.n_buckets is not None:
        n_rows |= {"vectors_vocab": n_words, "vectors_ngrams": options.n_buckets}
    parts = {name: 4 * n * size for name, n in n_rows.items()}
    if size != padded_width(size):
        parts["working_copies"] = 4 * sum(n_rows.values()) * padded_width(size)
    parts["vocab"] = 200 * n_words
    return {**parts, "total": sum(parts.values())}


def _check_size(options: Options, n_words: int) -> None:
    if options.softmax and n_words > MAX_SOFTMAX_WORDS:
        raise ValueError(
            f"{named('softmax')} is for up to {MAX_SOFTMAX_WORDS:,} words, and there are "
            f"{n_words:,}; use negative sampling, or {any_of('min_count', 'max_final_vocab')}"
        )
    if options.hs and n_words < 2:
        raise ValueError(f"{named('hs', 1)} needs at least two words; lower {named('min_count')}")
    shrinkers = "vector_size", *["bucket"] * bool(options.n_buckets), "max_final_vocab"
    require_memory(
        memory_by_part(options, n_words)["total"],
        f"a model of {n_words:,} words and {options.vector_size:,} dimensions",
        f"lower {any_of(*shrinkers)}, or raise {named('min_count')}",
    )


class Trainable:
    """Input and output rows of one vocabulary. The inputs are shared with the model's vectors."""

    def __init__(self, inputs: Parameters) -> None:
        self.inputs, self.vocabulary = inputs, inputs.vocabulary
        self.outputs = Parameters(self.vocabulary)
        self.is_unseen = False  # nothing has read the arrays, or will before the next run ends
        self.n_breaks = 0  # ends of sentences in the counted corpus
        self.vocabulary.keys_of_outputs = list(self.vocabulary.keys)
        self._tables: dict[str, tuple[Any, Any]] = {}

    def with_inputs(self, inputs: Parameters) -> "Trainable":
        """The output rows come along if the keys are the same."""
        result = Trainable(inputs)
        if inputs.vocabulary.keys == self.vocabulary.keys_of_outputs:
            result.outputs.arrays, result.n_breaks = self.outputs.arrays.copy(), self.n_breaks
            result.vocabulary.tree = self.vocabulary.tree
        return result

    def start_words(self, options: Options, keys: list[Key], counts: np.ndarray) -> None:
        """Add new keys. There is a count for each old key first; with none, the old ones go."""
        _check_size(options, len(counts))
        n_kept, size, arrays = len(counts) - len(keys), options.vector_size, self.inputs.arrays
        if n_kept:
            self.vocabulary.check_unmoved()
        else:
            self._clear(options)
        for name in ("syn1neg", "syn1"):
            kept = self.outputs.arrays.get(name, aligned_zeros(n_kept, size))
            self.outputs.set(name, kept if name in options.outputs else None)
        for owner in (self.inputs, self.outputs):
            for name in owner.arrays.keys() & {"vectors", "vectors_vocab", "syn1neg", "syn1"}:
                owner.arrays[name] = as_trainable(name, owner.arrays[name], (n_kept, size))
        tree = self.vocabulary.tree if options.hs else None
        self.vocabulary.grow(keys)
        self.vocabulary.attributes["count"] = counts
        if options.hs and not tree:
            tree, self.outputs.arrays["syn1"] = Tree.build(counts), aligned_zeros(len(counts), size)
        self.vocabulary.tree = tree
        fill_at_random(arrays["vectors"][n_kept:], options, stream=n_kept)
        if self.inputs.has_ngrams:
            arrays["vectors_vocab"][n_kept:] = arrays["vectors"][n_kept:]
            self.inputs.derive_vectors()

    def _clear(self, options: Options) -> None:
        self.vocabulary.clear()
        self.vocabulary.keys_of_outputs, self.outputs.arrays = [], {}
        for name in list(self.inputs.arrays):
            if name.endswith("lockf"):
                self.inputs.set(name, np.ones(1, np.float32))
            elif name != "whole_words":
                self.inputs.set(name, aligned_zeros(0, options.vector_size))
        if options.n_buckets is not None:
            self.inputs.min_n, self.inputs.max_n = options.ngram_lengths
            ngrams = np.empty((options.n_buckets, options.vector_size), np.float32)
            fill_at_random(ngrams, options, NGRAM_STREAM)
            self.inputs.set("vectors_ngrams", ngrams)

    def check_ready(self, options: Options) -> None:
        options.check_objective()
        if not len(self.vocabulary):
            raise RuntimeError("the model has no vocabulary; call build_vocab first")
        self.vocabulary.check_unmoved()
        lacks_tree = options.hs and self.vocabulary.tree is None
        if lacks_tree or not self.outputs.arrays.keys() >= set(options.outputs):
            raise ValueError(
                "the model has no output weights for its objective; call build_vocab "
                "with update=True, which keeps the present vectors"
            )

    def _table(self, name: str, inputs: Any, make: Callable[[], Table]) -> Table:
        """Kept while its inputs stay equal, so that many short calls do not each build it."""
        if name not in self._tables or self._tables[name][0] != inputs:
            self._tables[name] = inputs, make()
        return self._tables[name][1]

    def encoder(self, options: Options) -> Encoder:
        """Call `check_ready` first."""
        # That list is replaced or grows whenever the keys change, so no key need be compared.
        keys = self.vocabulary.keys_of_outputs or list(self.vocabulary.keys)
        inputs = keys, len(keys), options.sentence_break
        return self._table("encoder", inputs, lambda: Encoder(keys, options.sentence_break))

    def plan(self, options: Options) -> Plan:
        counts, rest = self.vocabulary.counts, (self.vocabulary.tree, self.n_breaks)
        inputs = options, counts.dtype, counts.tobytes(), *rest
        return self._table("plan", inputs, lambda: make_plan(options, counts.astype(float), *rest))
