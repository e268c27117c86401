"""Asking a trained model for probabilities."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from word2vec_fast.corpus.blocks import BREAK, sentence_blocks
from word2vec_fast.corpus.encoded import EncodedCorpus
from word2vec_fast.corpus.sources import open_source
from word2vec_fast.kernels._round import Round
from word2vec_fast.keys import Key
from word2vec_fast.models.state import ModelState
from word2vec_fast.sampling import keep_thresholds
from word2vec_fast.system.threads import Pool, thread_count
from word2vec_fast.training import crew
from word2vec_fast.training.run import make_worker
from word2vec_fast.training.shortcuts import is_short_run
from word2vec_fast.vectors import search


class Predictor(ModelState):
    def _measure(self, tokens: np.ndarray | int, bounds: np.ndarray, **changes: Any) -> Round:
        """The loss of each piece, from the training step with its updates turned off."""
        is_short = is_short_run(self.options, len(self.wv), bounds[-1])
        weights = self._open_weights(is_paged=is_short)
        plan = dataclasses.replace(self._plan(), learns=False, measures_loss=True, **changes)
        alphas = np.zeros(len(bounds))
        work = Round(tokens, bounds[-1], bounds[:-1], bounds[1:], alphas, 0, 16)
        n_threads = 1 if self.softmax or is_short else thread_count(self.workers)
        workers = [make_worker(self.options, weights, plan) for _ in range(n_threads)]
        with Pool(n_threads) as pool, crew.working(pool, workers, work, lambda: None):
            pass
        return work

    def evaluate_loss(self, sentences: Any = None, corpus_file: Any = None) -> float:
        """The mean loss of a prediction on held-out text. The model does not change.

        The random draws are the same on every call, so readings can be compared.
        """
        self._require_weights()
        source = open_source(sentences, corpus_file, self.options.decoding, self.workers)
        corpus = EncodedCorpus(map(self._encoder(), source.blocks()))
        work = self._measure(corpus.tokens, corpus.bounds)
        if not work.n_examples:
            raise ValueError("the text has no pair of known words to measure the loss on")
        return float(work.losses.sum() / work.n_examples)

    def score(self, sentences: Iterable[Any], total_sentences: int | None = None) -> np.ndarray:
        """The log probability of each sentence, over full windows. Needs hs=1 or softmax=True."""
        if not (self.hs or self.softmax):
            raise RuntimeError(
                "score needs a model of probabilities: train with hs=1 or softmax=True"
            )
        self._require_weights()
        encoded = map(self._encoder(), sentence_blocks(sentences))
        tokens = np.concatenate([np.zeros(0, np.int32), *encoded])
        bounds = np.append(0, np.flatnonzero(tokens == BREAK)[:total_sentences] + 1)
        everything = keep_thresholds(np.ones(len(self.wv)), sample=0)
        work = self._measure(
            tokens, bounds, keep_thresholds=everything, shrink_windows=False, negative=0
        )
        return -work.losses.astype(np.float32)

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int | None = 10
    ) -> list[tuple[Key, float]] | None:
        """The likeliest words beside these, with probabilities that sum to 1 over all words.

        Returns None if no context word is known.
        """
        if self.syn1neg is None:
            raise RuntimeError(
                "predict_output_word needs a model with negative > 0 or softmax=True"
            )
        context = self.wv.embedding_matrix(word for word in context_words_list if word in self.wv)
        if not len(context):
            return None
        scores = self.syn1neg @ (context.mean(axis=0) if self.cbow_mean else context.sum(axis=0))
        odds = np.exp(scores - scores.max())
        total = float(odds.sum(dtype=np.float64))
        top = search.best(scores, len(scores) if topn is None else topn).tolist()
        return [(self.wv.index_to_key[row], float(odds[row]) / total) for row in top]
