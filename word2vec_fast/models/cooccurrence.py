"""The count-based baseline: co-occurrence, positive PMI and a truncated SVD."""

import functools
from typing import Any

import numpy as np

from word2vec_fast.corpus.encoded import EncodedCorpus, Encoder
from word2vec_fast.corpus.sources import CorpusFile, Recording, Sentences, open_source
from word2vec_fast.counting import Tally
from word2vec_fast.kernels._neighbours import count_neighbours
from word2vec_fast.options import Options, checked_integer
from word2vec_fast.system.threads import ordered_map, thread_count
from word2vec_fast.vectors.keyed_vectors import KeyedVectors

SEGMENT_TOKENS = 1 << 25  # held in memory at a time
CONTEXT_SMOOTHING = 0.75


class Cooccurrence:
    """Counts of words near each other: the count-based baseline.

    `counts[i, j]`, a symmetric SciPy CSR array, is how often word j is within `window` of word i.
    `index_to_key` and `key_to_index` name its rows. As in training, words under `min_count`
    vanish first, and windows stop at sentence ends.

    Parameters
    ----------
    sentences, corpus_file, window, min_count, workers, encoding, unicode_errors
        As for `Word2Vec`.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        *,
        window: int = 5,
        min_count: int = 5,
        workers: int = -1,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
    ) -> None:
        options = Options(
            window=window,
            min_count=min_count,
            workers=workers,
            encoding=encoding,
            unicode_errors=unicode_errors,
        )
        source = open_source(sentences, corpus_file, options.decoding, options.workers)
        recording = Recording()
        tally = Tally().count(recording.record(source.blocks()))
        self.index_to_key, self.word_counts = tally.choose(options.min_count)
        if not self.index_to_key:
            raise tally.nothing_kept(options.min_count)
        self.key_to_index = {key: row for row, key in enumerate(self.index_to_key)}
        corpus = EncodedCorpus(map(Encoder(self.index_to_key), recording.blocks()))
        self.counts = _count(corpus, len(self.index_to_key), options)

    def __repr__(self) -> str:
        return f"Cooccurrence<{len(self.index_to_key)} words, {self.counts.nnz} cells>"

    def ppmi(self) -> Any:
        """Give the positive pointwise mutual information, with contexts smoothed by 0.75."""
        totals = np.maximum(self.counts.sum(axis=1), 1)
        contexts = totals**CONTEXT_SMOOTHING / (totals**CONTEXT_SMOOTHING).sum()
        matrix = self.counts.astype(np.float32)
        matrix.data /= np.repeat(totals.astype(np.float32), np.diff(matrix.indptr))
        matrix.data /= contexts.astype(np.float32)[matrix.indices]
        np.log(np.maximum(matrix.data, 1), out=matrix.data)
        matrix.eliminate_zeros()
        return matrix

    def factorize(self, vector_size: int = 100, seed: int = 1) -> KeyedVectors:
        """Make vectors U·√S from the truncated SVD of `ppmi()`.

        Parameters
        ----------
        vector_size
            Dimensions.
        seed
            Of the solver's start.
        """
        from scipy.sparse.linalg import svds

        size = checked_integer("vector_size", vector_size, 1, len(self.index_to_key))
        matrix = self.ppmi()
        if not matrix.nnz:
            raise ValueError(
                "no two words occur together more than by chance; nothing to factorize"
            )
        if 2 * size >= matrix.shape[0]:  # too near full rank for an iterative solver
            left, values, _ = np.linalg.svd(matrix.toarray())
        else:
            start = np.random.default_rng(seed).standard_normal(matrix.shape[0], np.float32)
            left, values, _ = svds(matrix, size, tol=1e-2, v0=start, return_singular_vectors="u")
        top = np.argsort(-values)[:size]
        vectors = np.ascontiguousarray(left[:, top] * np.sqrt(values[top]), np.float32)
        return KeyedVectors.from_arrays(self.index_to_key, vectors, self.word_counts.copy())


def _count(corpus: EncodedCorpus, n_words: int, options: Options) -> Any:
    from scipy import sparse

    n_parts, shape = thread_count(options.workers), (n_words, n_words)

    def count_part(ids: np.ndarray, part: int) -> Any:
        end = min(SEGMENT_TOKENS, len(ids))
        counts, columns, offsets = count_neighbours(
            ids, end, n_words, options.window, part, n_parts
        )
        offsets = offsets.astype(np.int32) if offsets[-1] < 1 << 31 else offsets
        return sparse.csr_array((counts, columns, offsets), shape).tocsc()  # which sorts it

    following: Any = sparse.csc_array(shape, dtype=np.int64)
    for start in range(0, corpus.length, SEGMENT_TOKENS):
        ids = corpus.read(start, min(start + SEGMENT_TOKENS + options.window, corpus.length))
        for part in ordered_map(functools.partial(count_part, ids), range(n_parts), n_parts):
            following = following + part
    return following.T + following.tocsr()
