"""Sweeps of LDA's Gibbs sampler over a corpus."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from word2vec_fast import kernels
from word2vec_fast.corpus.encoded import EncodedCorpus
from word2vec_fast.counts import documents, matrices
from word2vec_fast.kernels._round import Round
from word2vec_fast.options import TopicOptions
from word2vec_fast.spelling import any_of, named
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import aligned_zeros, padded_width
from word2vec_fast.system.threads import Pool, thread_count
from word2vec_fast.training import crew

CHUNK_TOKENS = 2048  # after which a thread's totals are merged
THREAD_TOKENS = 1 << 15


class Chain:
    """A topic for every token. With `known` counts of words by topic, those stay fixed."""

    def __init__(
        self, corpus: EncodedCorpus, n_words: int, options: TopicOptions, known: Any = None
    ) -> None:
        self._options, n_topics, n_tokens = options, options.n_topics, corpus.n_words
        require_memory(
            6 * n_tokens + 12 * n_words * padded_width(n_topics),
            f"a model of {n_tokens:,} tokens, {n_words:,} words and {n_topics:,} topics",
            f"lower {any_of('n_topics', 'max_final_vocab')}, or raise {named('min_count')}",
        )
        self._bounds = np.concatenate([[0], *(part[1:] for part in documents.bounds(corpus))])
        self._words, self._topics = np.empty(n_tokens, np.int32), np.zeros(n_tokens, np.uint16)
        counts = aligned_zeros(n_words, padded_width(n_topics)).view(np.int32)
        self.word_topics, spans = counts[:, :n_topics], [(0, 0)]
        self.word_topics[:] = 0 if known is None else known
        for words, _ in documents.segments(corpus):
            spans.append((spans[-1][1], spans[-1][1] + len(words)))
            self._words[slice(*spans[-1])] = words
        state = self._words, self._topics, counts, self.word_topics.sum(axis=0, dtype=np.int64)
        sampler = kernels.load("kernels._topics").Sampler
        self._samplers = [
            sampler(*state, options.alpha, options.beta, known is None)
            for _ in range(min(thread_count(options.workers), n_tokens // THREAD_TOKENS + 1))
        ]
        self._random = options.generator()
        for span in spans:
            self._samplers[0].start(*span, self._random.integers(1 << 63))

    def sweeps(self, n_sweeps: int, report: Callable[..., None]) -> Iterator[int]:
        """Yields the number done after each."""
        bounds, n_tokens = self._bounds, len(self._words)
        chunk, no_rates = CHUNK_TOKENS * len(bounds) // (n_tokens + 1) + 1, np.zeros(len(bounds))
        with Pool(len(self._samplers)) as pool:
            for sweep in range(n_sweeps):
                seed = int(self._random.integers(1 << 63))
                pieces = bounds[:-1], bounds[1:], no_rates
                work = Round(self._words, n_tokens, *pieces, seed, min(chunk, CHUNK_TOKENS))
                with crew.working(pool, self._samplers, work) as polls:
                    for _ in polls:
                        report((sweep + work.n_tokens_done / max(n_tokens, 1)) / n_sweeps)
                report((sweep + 1) / n_sweeps, (sweep + 1) * n_tokens)
                yield sweep + 1

    def document_topics(self) -> Any:
        """A CSR array of counts."""
        ends, size = self._bounds[1:], documents.SEGMENT_TOKENS
        starts = range(0, len(self._topics) + 1, size)
        parts = np.split(ends, np.searchsorted(ends, starts[1:]))
        pairs = zip(starts, parts, strict=True)
        segments = ((self._topics[start : start + size], part - start) for start, part in pairs)
        return matrices.in_documents(segments, self._options.n_topics, self._options.workers)


def log_likelihood(by_topic: Any, by_document: Any, options: TopicOptions) -> float:
    """log p(words, topics) for each token, from CSR counts of a topic's words and a document's."""
    from scipy.special import gammaln

    def total(counts: Any, prior: float) -> float:
        whole = prior * counts.shape[1]
        cells = gammaln(counts.data + prior) - gammaln(prior)
        return float(cells.sum() - (gammaln(counts.sum(axis=1) + whole) - gammaln(whole)).sum())

    return (total(by_topic, options.beta) + total(by_document, options.alpha)) / by_document.sum()
