"""`FastText`: word2vec in which a word is the mean of its own row and its n-grams' rows."""

import numpy as np

from word2vec_fast.keys import Key
from word2vec_fast.models.state import lock_factors, with_more_rows
from word2vec_fast.models.word2vec import Word2Vec
from word2vec_fast.options import SubwordOptions
from word2vec_fast.system.memory import aligned_zeros, padded_width
from word2vec_fast.training.weights import Weights, as_trainable
from word2vec_fast.vectors.subwords import FastTextKeyedVectors


class FastText(Word2Vec):
    """Takes `Word2Vec`'s arguments, and `min_n`, `max_n` and `bucket`."""

    options_type = SubwordOptions
    vectors_type = FastTextKeyedVectors
    wv: FastTextKeyedVectors

    @property
    def _n_buckets(self) -> int:
        return self.bucket if self.max_n >= max(self.min_n, 1) else 0

    def _matrix_rows(self, n_words: int) -> dict[str, int]:
        extra = {"vectors_vocab": n_words, "vectors_ngrams": self._n_buckets}
        return super()._matrix_rows(n_words) | extra

    def _set_vocabulary(self, keys: list[Key], counts: np.ndarray, n_kept: int) -> None:
        super()._set_vocabulary(keys, counts, n_kept)
        wv, old_rows = self.wv, self.wv.vectors_vocab[:n_kept]
        wv.vectors_vocab = with_more_rows(old_rows if n_kept else None, len(keys), self.vector_size)
        wv.vectors_vocab[len(old_rows) :] = wv.vectors[len(old_rows) :]
        if not n_kept:
            wv.min_n, wv.max_n = self.min_n, self.max_n
            wv.vectors_ngrams = np.empty((self._n_buckets, self.vector_size), np.float32)
            self._random_rows(wv.vectors_ngrams, stream=1 << 32)
        wv.adjust_vectors()

    def _open_inputs(self, is_paged: bool) -> Weights:
        """Only the buckets that the vocabulary uses are copied, after the words' own rows.

        They are never paged, because the means in `wv.vectors` are all remade afterwards.
        """
        wv, n_words, size = self.wv, len(self.wv), self.vector_size
        wv.vectors_vocab = as_trainable("wv.vectors_vocab", wv.vectors_vocab, (n_words, size))
        wv.vectors_ngrams = as_trainable("wv.vectors_ngrams", wv.vectors_ngrams, (wv.bucket, size))
        offsets, buckets = wv.ngram_rows(wv.index_to_key)
        used, rows = np.unique(buckets, return_inverse=True)
        inputs = aligned_zeros(n_words + len(used), padded_width(size))
        inputs[:n_words, :size], inputs[n_words:, :size] = wv.vectors_vocab, wv.vectors_ngrams[used]
        bag_rows = np.insert(rows + n_words, offsets[:-1], np.arange(n_words)).astype(np.int32)
        word_locks = lock_factors("wv.vectors_vocab_lockf", wv.vectors_vocab_lockf, n_words)
        ngram_locks = lock_factors("wv.vectors_ngrams_lockf", wv.vectors_ngrams_lockf, wv.bucket)
        return Weights(
            size,
            inputs,
            locks=np.append(word_locks, ngram_locks[used]),
            bags=(offsets + np.arange(n_words + 1), bag_rows),
            origins=[
                (wv.vectors_vocab, slice(None), inputs[:n_words]),
                (wv.vectors_ngrams, used, inputs[n_words:]),
            ],
        )

    def _write_back(self, weights: Weights, and_close: bool = False) -> None:
        super()._write_back(weights, and_close)
        self.wv.adjust_vectors()
