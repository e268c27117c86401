"""`LDA`."""

from collections import deque
from typing import Any

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.sources import CorpusFile, Sentences
from word2vec_fast.counts import documents, topics
from word2vec_fast.formats import native
from word2vec_fast.interop import spellings
from word2vec_fast.models.counted import CountedModel, options_from
from word2vec_fast.options import TopicOptions, checked_integer
from word2vec_fast.progress import progress_bar
from word2vec_fast.system.limits import require_memory
from word2vec_fast.vectors import search
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.queries import Neighbours

MOST_OCCURRENCES = 2**31 - 1  # of a word, whose counts have 32 bits


def _shares(counts: Any, prior: float) -> np.ndarray:
    """Each row with the prior, as a distribution."""
    require_memory(8 * counts.shape[0] * counts.shape[1], "a share for each topic", "ask for fewer")
    shares = counts.astype(np.float32)
    shares = shares if isinstance(shares, np.ndarray) else shares.toarray()
    shares += np.float32(prior)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


class LDA(CountedModel):
    """Latent Dirichlet allocation, by collapsed Gibbs sampling. A sentence or line is a document.

    A seed repeats bit for bit with one worker. A file's blank lines are no documents.

    Parameters
    ----------
    sentences, corpus_file, min_count, max_final_vocab, seed, workers, progress
        As for `Word2Vec`.
    encoding, unicode_errors, normalize
        Likewise.
    n_topics
        How many to find.
    epochs
        Sweeps over the tokens.
    alpha, beta
        The prior count of each topic in a document, and of each word in a topic.
    drop_commonest
        Leave out this many words, such as 100, which would otherwise head every topic.

    Attributes
    ----------
    wv
        Each word's distribution over the topics.
    log_likelihood
        Of the words and their topics at the end, for each token. A run can settle with two topics
        as one; of several seeds, the highest is the best.
    """

    _part, _options_type = "lda", TopicOptions

    @spellings.with_option_hints
    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        n_topics: int = 100,
        *,
        epochs: int = 200,
        alpha: float = 0.1,
        beta: float = 0.01,
        min_count: int = 5,
        drop_commonest: int = 0,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int | None = 1,
        progress: int | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: int = False,
    ) -> None:
        from scipy import sparse

        self.options = options = options_from(dict(locals()), TopicOptions)
        text = documents.read(sentences, corpus_file, options, options.drop_commonest)
        if text.counts[0] > MOST_OCCURRENCES:
            raise ValueError(f"a word occurs over {MOST_OCCURRENCES:,} times; use drop_commonest")
        if text.n_documents == 1:
            raise ValueError(
                "the corpus is one document; put each on its own line, or in its own list"
            )
        chain = topics.Chain(text.corpus, len(text.keys), options)
        with progress_bar(options.progress) as report:
            deque(chain.sweeps(options.epochs, report), maxlen=0)
        # Apart from `wv`, which may be edited.
        self._keys, self._word_topics = list(text.keys), chain.word_topics.copy()
        self._document_topics = chain.document_topics()
        self.log_likelihood = topics.log_likelihood(
            sparse.csr_array(self._word_topics).T, self._document_topics, options
        )
        shares = _shares(self._word_topics, options.beta)
        self.wv = KeyedVectors.from_arrays(text.keys, shares, text.counts)

    def top_words(self, topic: int, topn: int = 10) -> Neighbours:
        """Give the `topn` likeliest (word, probability) pairs of a `topic`, by its number."""
        counts = self._word_topics[:, checked_integer("topic", topic, 0, self.options.n_topics - 1)]
        chances = (counts + self.options.beta) / (counts.sum() + len(counts) * self.options.beta)
        top = search.best(chances, checked_integer("topn", topn, 0)).tolist()
        return [(self._keys[row], float(chances[row])) for row in top]

    def document_topics(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Give the mixture of topics in each document of the corpus, from `start` to `stop`."""
        return _shares(self._document_topics[start:stop], self.options.alpha)

    def infer(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        epochs: int = 30,
    ) -> np.ndarray:
        """Give the mixture of topics in each new document. The model does not change.

        Parameters
        ----------
        sentences, corpus_file
            As for the class.
        epochs
            Sweeps, of which the second half are averaged.
        """
        options = self.options.changed({"epochs": epochs})
        blocks = documents.source_of(sentences, corpus_file, options).documents()
        if not (corpus := documents.encoded(blocks, self._keys, options.workers)).length:
            return np.zeros((0, options.n_topics), np.float32)
        chain = topics.Chain(corpus, len(self._keys), options, self._word_topics)
        with progress_bar(options.progress, "sampling") as report:
            sweeps, n_passed = chain.sweeps(options.epochs, report), options.epochs // 2
            counts = sum(chain.document_topics() for n_done in sweeps if n_done > n_passed)
        return _shares(counts / (options.epochs - n_passed), options.alpha)

    def _store(self, contents: native.Contents) -> None:
        contents.document[self._part]["log_likelihood"] = self.log_likelihood
        contents.put_words("topic_keys", keys.pack(self._keys))
        contents.arrays["word_topics"] = self._word_topics
        for name in ("data", "indices", "indptr"):
            contents.arrays[f"document_topics.{name}"] = getattr(self._document_topics, name)

    def _restore(self, contents: native.Contents) -> None:
        from scipy import sparse

        self.log_likelihood = contents.field(self._part, "log_likelihood", float)
        self._keys, n_topics = contents.keys("topic_keys"), self.options.n_topics
        self._word_topics = contents.array("word_topics", (len(self._keys), n_topics))
        names = "data", "indices", "indptr"
        parts: Any = tuple(contents.array(f"document_topics.{n}", (None,)).copy() for n in names)
        self._document_topics = sparse.csr_array(parts, (len(parts[2]) - 1, n_topics))
        self._document_topics.check_format()
