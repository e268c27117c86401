"""Counts of words in windows or documents, and their SVD: PPMI, HAL and LSA."""

from typing import Any, Literal

import numpy as np

from word2vec_fast.corpus.sources import CorpusFile, Sentences
from word2vec_fast.counts import documents, matrices, svd
from word2vec_fast.interop import spellings
from word2vec_fast.models.counted import options_from
from word2vec_fast.options import Options, checked_choice, checked_integer
from word2vec_fast.progress import progress_bar
from word2vec_fast.vectors.keyed_vectors import KeyedVectors

CONTEXT_SMOOTHING = 0.75


class Cooccurrence:
    """Counts of words near each other or in documents, which `factorize` turns into vectors.

    As in training, words under `min_count` vanish first, and windows stop at sentence ends.

    Parameters
    ----------
    sentences, corpus_file, window, min_count, max_final_vocab, workers, progress
        As for `Word2Vec`.
    encoding, unicode_errors, normalize
        Likewise.
    weighting
        What a word at distance d adds: "flat" 1, "harmonic" 1 / d as in GloVe, or "linear"
        `window` + 1 − d as in HAL.
    context
        The columns: "window" has one for each word; "sides" has those for the words before, and
        then those for the words after, as in HAL; "document" has one for each sentence, as in LSA.
        A file's blank lines are no documents.

    Attributes
    ----------
    counts
        A SciPy CSR array, with a row for each word.
    index_to_key, key_to_index, word_counts
        Each row's word, each word's row, and how often each occurs.
    """

    context = "window"
    _options = Options()

    @spellings.with_option_hints
    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        *,
        window: int | tuple[int, int] = 5,
        weighting: Literal["flat", "harmonic", "linear"] = "flat",
        context: Literal["window", "sides", "document"] = "window",
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        progress: int | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: int = False,
    ) -> None:
        self._options = options = options_from(locals(), Options)
        checked_choice("weighting", weighting, matrices.WEIGHTINGS)
        self.context = checked_choice("context", context, ["window", "sides", "document"])
        if context == "document" and weighting != "flat":
            raise ValueError("weighting is by distance, which a document's counts do not have")
        text = documents.read(sentences, corpus_file, options)
        self.index_to_key, self.word_counts = text.keys, text.counts
        self.key_to_index = {key: row for row, key in enumerate(text.keys)}
        if context == "document":
            parts = documents.segments(text.corpus)
            self.counts = matrices.in_documents(parts, len(text.keys), options.workers).T.tocsr()
            return
        with progress_bar(options.progress, "counting") as report:
            slabs = matrices.in_windows(text, options, weighting, context == "sides", report)
        self.counts = matrices.stacked(slabs)

    def __repr__(self) -> str:
        return f"Cooccurrence<{len(self.index_to_key)} words, {self.counts.nnz} cells>"

    def ppmi(self) -> Any:
        """Give the positive pointwise mutual information, with contexts smoothed by 0.75."""
        totals, contexts = self.counts.sum(axis=1), self.counts.sum(axis=0) ** CONTEXT_SMOOTHING
        matrix = self.counts.astype(np.float32)
        matrix.data /= np.repeat(totals.astype(np.float32), np.diff(matrix.indptr))
        matrix.data /= (contexts / (contexts.sum() or 1)).astype(np.float32)[matrix.indices]
        np.log(np.maximum(matrix.data, 1, out=matrix.data), out=matrix.data)
        matrix.eliminate_zeros()
        return matrix

    def tfidf(self) -> Any:
        """Give the counts times a smoothed inverse document frequency, in columns of length 1."""
        matrix, n_holders = self.counts.astype(np.float32), np.diff(self.counts.indptr)
        rarities = 1 + np.log((1 + matrix.shape[1]) / (1 + n_holders))
        matrix.data *= np.repeat(rarities.astype(np.float32), n_holders)
        squares = np.bincount(matrix.indices, np.square(matrix.data))
        matrix.data /= np.sqrt(squares, dtype=np.float32)[matrix.indices]
        return matrix

    def factorize(self, vector_size: int = 100, seed: int | None = 1) -> KeyedVectors:
        """Make vectors by a truncated SVD: U·√S of `ppmi()`, or for documents U·S of `tfidf()`.

        Parameters
        ----------
        vector_size
            Dimensions.
        seed
            Of the solver's start.
        """
        size = checked_integer("vector_size", vector_size, 1, min(self.counts.shape))
        options, is_lsa = self._options.changed({"seed": seed}), self.context == "document"
        if not (matrix := self.tfidf() if is_lsa else self.ppmi()).nnz:
            raise ValueError(
                "no two words occur together more than by chance; nothing to factorize"
            )
        with progress_bar(options.progress, "factorising") as report:
            left, values = svd.truncated(matrix, size, options.generator(), options.workers, report)
        left *= (values if is_lsa else np.sqrt(values)).astype(np.float32)
        return KeyedVectors.from_arrays(self.index_to_key, left, self.word_counts.copy())
