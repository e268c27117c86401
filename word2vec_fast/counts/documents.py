"""A corpus with its vocabulary, in which each sentence is a document."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from word2vec_fast.corpus.blocks import BREAK
from word2vec_fast.corpus.encoded import EncodedCorpus, Encoder
from word2vec_fast.corpus.sources import Recording, Source, open_source
from word2vec_fast.counting import Tally
from word2vec_fast.keys import Key
from word2vec_fast.options import Options
from word2vec_fast.system.threads import ordered_map

SEGMENT_TOKENS = 1 << 22


class Documents(NamedTuple):
    keys: list[Key]
    counts: np.ndarray
    corpus: EncodedCorpus

    @property
    def n_documents(self) -> int:
        return self.corpus.length - self.corpus.n_words


def source_of(sentences: Any, corpus_file: Any, options: Options) -> Source:
    source = open_source(sentences, corpus_file, options.decoding, options.workers)
    return source.normalized(options.normalize, options.workers)


def encoded(blocks: Iterable[Any], keys: list[Key], workers: int) -> EncodedCorpus:
    """A document with no known word keeps its place."""
    return EncodedCorpus(ordered_map(Encoder(keys), blocks, workers), keeps_empty=True)


def read(sentences: Any, corpus_file: Any, options: Options, n_dropped: int = 0) -> Documents:
    """Without the `n_dropped` commonest words."""
    recording, least, most = Recording(), options.min_count, options.max_final_vocab
    tally = Tally().count(recording.record(source_of(sentences, corpus_file, options).documents()))
    keys, counts = tally.choose(tally.effective_min_count(least, most and most + n_dropped))
    if not keys:
        raise tally.nothing_kept(least, most)
    if len(keys) <= n_dropped:
        raise RuntimeError(f"there are only {len(keys):,} words; drop fewer of the commonest")
    keys, counts = keys[n_dropped:], counts[n_dropped:]
    return Documents(keys, counts, encoded(recording.blocks(), keys, options.workers))


def segments(corpus: EncodedCorpus) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The words of a part of the corpus, and where among them documents end."""
    for start in range(0, corpus.length, SEGMENT_TOKENS):
        ids = corpus.read(start, min(start + SEGMENT_TOKENS, corpus.length))
        breaks = np.flatnonzero(ids == BREAK)
        yield ids[ids != BREAK], breaks - np.arange(len(breaks))


def bounds(corpus: EncodedCorpus) -> Iterator[np.ndarray]:
    """For each segment, where a document starts, and where those from there end, in words."""
    n_words = start = 0
    for words, ends in segments(corpus):
        yield (found := np.append(start, n_words + ends))
        n_words, start = n_words + len(words), found[-1]
