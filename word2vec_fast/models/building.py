"""From a corpus to a model's vocabulary and starting vectors."""

import dataclasses
import logging
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import word2vec_fast
from word2vec_fast.corpus.blocks import Block
from word2vec_fast.corpus.sources import Recording, Source, open_source
from word2vec_fast.counting import Tally, TrimRule, without
from word2vec_fast.kernels._table import WordTable
from word2vec_fast.keys import Key, UnknownKey, pack
from word2vec_fast.options import checked_integer
from word2vec_fast.system import files
from word2vec_fast.training.ranks import Ranks
from word2vec_fast.vectors import editing
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.loading import load_vectors

if TYPE_CHECKING:
    from word2vec_fast.models.word2vec import Word2Vec

logger = logging.getLogger(__name__)


class Beginning(NamedTuple):
    """What each vocabulary starts from, until the model has trained."""

    trim_rule: TrimRule | None = None
    pretrained: KeyedVectors | None = None
    freeze: bool = False
    was_pretrained: bool = False


class Recorded:
    """What `build_vocab` read, for the next run on the same corpus."""

    source: Source | None = None

    def count(
        self, source: Source, tally: Tally, is_wanted: bool, report: Callable[[int], None] | None
    ) -> None:
        self.source, recording = source if source.is_one_shot else None, Recording()
        is_recorded = (source.is_one_shot or is_wanted) and not source.may_change
        blocks = recording.record(source.blocks()) if is_recorded else source.blocks()
        tally.count(_reported(blocks, report) if report else blocks)
        if is_recorded:
            self.source = dataclasses.replace(source, blocks=recording.blocks)

    def take(self, sentences: Any, corpus_file: Any) -> Source | None:
        """A used-up iterator stays, so that an interrupted run can be finished."""
        source, given = self.source, corpus_file if sentences is None else sentences
        is_named = files.is_path(corpus_file) or isinstance(corpus_file, list | tuple)
        if not source or not (
            source.origin is given or (is_named and source.reader and source.origin == given)
        ):
            return None
        self.source = source if source.is_one_shot else None
        return source


def _reported(blocks: Iterator[Block], report: Callable[[int], None]) -> Iterator[Block]:
    n_tokens = 0
    for block in blocks:
        report(n_tokens := n_tokens + len(block.ids))
        yield block


def vectors_from(given: Any) -> KeyedVectors:
    """Of a path, or of vectors or a model, ours or gensim's."""
    if files.is_path(given):
        return load_vectors(given)
    vectors = getattr(given, "wv", given)
    if not hasattr(vectors, "key_to_index"):
        raise TypeError(f"expected vectors, a model or a path, not {given!r:.60}")
    return vectors if isinstance(vectors, KeyedVectors) else word2vec_fast.from_gensim(vectors)


def open_shard(model: "Word2Vec", sentences: Any, corpus_file: Any, ranks: Ranks) -> Source:
    source = open_source(sentences, corpus_file, model.options.decoding, model.workers)
    shard = ranks.shard(source, model.workers)
    return shard.normalized(model.normalize, model.workers, model.sentence_break)


def check_restart(model: "Word2Vec", update: bool | None) -> None:
    beginning = model._beginning
    is_intersected = len(model.wv.vectors_lockf) > 1 and beginning.pretrained is None
    if update is None and (model.n_epochs_trained or model._schedule or is_intersected):
        raise ValueError(
            "a new vocabulary would discard the model's vectors; pass update=True to add words to "
            "them, or update=False to start afresh"
        )
    if not update and beginning.was_pretrained:
        raise ValueError("the model no longer holds its pretrained= vectors; make a new model")


def start_words(model: "Word2Vec", new_keys: list[Key], counts: np.ndarray) -> None:
    model._data.start_words(model.options, new_keys, counts)
    model.wv.vector_size, model._schedule = model.vector_size, None
    if len(new_keys) == len(counts):
        model.n_epochs_trained, model._rare_counts = 0, WordTable()
    pretrained, lock = model._beginning.pretrained, float(not model._beginning.freeze)
    if pretrained is not None and not editing.intersect(model.wv, pretrained, lock):
        raise ValueError("the pretrained vectors share no key with the vocabulary")


def adopt(
    model: "Word2Vec",
    tally: Tally,
    update: bool,
    keep_raw_vocab: bool,
    trim_rule: TrimRule | None,
    min_count: int | None = None,
) -> None:
    least = model.min_count if min_count is None else checked_integer("min_count", min_count, 0)
    n_break_words = 0 if model.sentence_break is None else tally.discard(model.sentence_break)
    raw_vocab = tally.as_dict() if keep_raw_vocab else {}
    if update and model.keep_rare_counts:
        tally.add(model._rare_counts.words, model._rare_counts.counts)
        tally.trim()
    bar = tally.effective_min_count(least, model.max_final_vocab)
    keys, counts = tally.choose(bar, trim_rule, bool(model.sorted_vocab))
    if update and (old_keys := model.wv.index_to_key):
        index = model.wv.key_to_index
        new = [i for i, key in enumerate(keys) if key not in index]
        old_counts = model.wv.expandos.get("count", 0) + tally.counts_of(old_keys)
        keys, counts = [keys[i] for i in new], np.append(old_counts, counts[new])
    if not len(counts):
        raise tally.nothing_kept(least, model.max_final_vocab)
    start_words(model, keys, counts)
    model.effective_min_count = bar
    model.corpus_total_words = tally.n_words - n_break_words
    model.corpus_total_breaks = tally.n_breaks + n_break_words
    model.raw_vocab = raw_vocab
    if model.keep_rare_counts:
        model._rare_counts = without(tally.table, model.wv.index_to_key)
    logger.info("kept %d of %d distinct words", len(counts), len(tally.table))


def remove(model: "Word2Vec", keys: list[Key], skip_unknown: bool) -> None:
    index, are_rare = model.wv.key_to_index, model._rare_counts.find(pack(keys)) >= 0
    for key, is_rare in zip(keys, are_rare, strict=True):
        if not (key in index or is_rare or skip_unknown):
            raise UnknownKey(key, model.wv.index_to_key)
    model.wv.remove([key for key in keys if key in index])
    model._rare_counts = without(model._rare_counts, keys)
