"""Losses and probabilities, from the training step with its updates turned off."""

import dataclasses
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from word2vec_fast.corpus.blocks import BREAK, Block
from word2vec_fast.corpus.encoded import EncodedCorpus
from word2vec_fast.kernels._round import Round
from word2vec_fast.options import Options
from word2vec_fast.sampling import keep_thresholds
from word2vec_fast.system.threads import Pool, thread_count
from word2vec_fast.training import crew
from word2vec_fast.training.shortcuts import is_short_run
from word2vec_fast.training.trainable import Trainable
from word2vec_fast.training.weights import open_weights


def _measure(
    data: Trainable, options: Options, tokens: np.ndarray | int, bounds: np.ndarray, **changes: Any
) -> Round:
    is_short = is_short_run(options, len(data.vocabulary), bounds[-1])
    weights = open_weights(data.inputs, data.outputs, options, is_short, learns=False)
    plan = dataclasses.replace(data.plan(options), learns=False, measures_loss=True, **changes)
    work = Round(tokens, bounds[-1], bounds[:-1], bounds[1:], np.zeros(len(bounds)), 0, 16)
    workers = crew.hire(options, weights, plan, 1 if is_short else thread_count(options.workers))
    with Pool(len(workers)) as pool, crew.working(pool, workers, work) as polls:
        deque(polls, maxlen=0)
    return work


def mean_loss(data: Trainable, options: Options, blocks: Iterable[Block]) -> float:
    data.check_ready(options)
    corpus = EncodedCorpus(map(data.encoder(options), blocks))
    work = _measure(data, options, corpus.tokens, corpus.bounds)
    if not work.n_examples:
        raise ValueError("the text has no pair of known words to measure the loss on")
    return float(work.losses.sum() / work.n_examples)


def log_probabilities(
    data: Trainable, options: Options, blocks: Iterable[Block], n_sentences: int | None
) -> np.ndarray:
    if not (options.hs or options.softmax):
        raise RuntimeError("score needs a model of probabilities: train with hs=1 or softmax=True")
    data.check_ready(options)
    tokens = np.concatenate([np.zeros(0, np.int32), *map(data.encoder(options), blocks)])
    bounds = np.append(0, np.flatnonzero(tokens == BREAK)[:n_sentences] + 1)
    everything = keep_thresholds(np.ones(len(data.vocabulary)), sample=0)
    whole = {"keep_thresholds": everything, "shrink_windows": False, "negative": 0}
    return -_measure(data, options, tokens, bounds, **whole).losses.astype(np.float32)
