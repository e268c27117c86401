"""Whether the default mode learns as well as the exact one, given the noise between runs."""

import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import harness
import numpy as np
from lockstep import many_cores
from scipy import stats
from tasks import Task, nearest

TRIAL_COUNTS = (2, 4, 8)  # more are run while a score looks behind
CONFIDENCE = 0.999  # one-sided; the panel makes hundreds of comparisons
AGREEMENT = "agreement"  # the share of the top 10 neighbours that two seeds have in common
AGREEMENT_MARGIN = 0.02

Scores = dict[str, float]


def learn(task: Task, options: dict[str, Any], trainer: str) -> Any:
    """`KeyedVectors`, or None if training diverged. Only "default" has more than one worker."""
    ours = harness.library("word2vec_fast")
    options = task.options | options
    if trainer != "default" or "workers" not in options:
        options["workers"] = 1
    if trainer == "exact":
        options["exact"] = True
    library = harness.library("gensim") if trainer == "gensim" else ours
    model_type = library.FastText if "bucket" in options else library.Word2Vec
    try:
        with many_cores(in_lockstep=True):
            learnt = model_type(task.corpus, **options).wv
    except FloatingPointError:
        return None
    is_sane = (abs(learnt.vectors) < 1e6).all()  # gensim does not check
    return ours.KeyedVectors.from_arrays(learnt.index_to_key, learnt.vectors) if is_sane else None


def run_trial(task: Task, options: dict[str, Any], trainer: str, number: int) -> Scores:
    """The mean scores of two seeds, and their agreement. Nothing, if either diverged.

    Each trial starts the corpus at another place. Which sentences come last moves a score
    as a seed does, and one lucky order would otherwise pass for a better trainer.
    """
    start = int(number * 0.381966 % 1 * len(task.corpus))
    task = task._replace(corpus=task.corpus[start:] + task.corpus[:start])
    if task.shuffles:
        random.Random(number).shuffle(task.corpus)
    runs = [learn(task, options | {"seed": 2 * number + seed}, trainer) for seed in (1, 2)]
    if None in runs:
        return {}
    keys = task.keys or runs[0].index_to_key
    asked = np.arange(len(keys) if task.keys else min(len(keys), 5000))
    first, second = (nearest(run[keys], asked[:: len(asked) // 2000 + 1], 10) for run in runs)
    agreement = float((first[:, :, None] == second[:, None]).any(axis=2).mean())
    first, second = map(task.score, runs)
    return {name: (first[name] + second[name]) / 2 for name in first} | {AGREEMENT: agreement}


class Estimate(NamedTuple):
    mean: float
    error: float  # the standard error of the mean
    n_trials: int

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.error:.3f}" if self.n_trials > 1 else f"{self.mean:.3f}"


def estimate(trials: list[Scores], name: str) -> Estimate:
    values = [scores.get(name, 0) for scores in trials]
    error = stats.sem(values) if len(values) > 1 else math.nan
    return Estimate(float(np.mean(values)), float(error), len(values))


class Comparison(NamedTuple):
    name: str
    default: Estimate
    exact: Estimate

    def _is_short_by(self, n_errors: float) -> bool:
        noise = n_errors * math.hypot(self.default.error, self.exact.error)
        margin = AGREEMENT_MARGIN if self.name == AGREEMENT else 0
        return self.exact.mean - self.default.mean > max(noise, margin)

    @property
    def looks_behind(self) -> bool:
        return self._is_short_by(0.5)

    @property
    def is_behind(self) -> bool:
        return self._is_short_by(stats.t.ppf(CONFIDENCE, 2 * self.default.n_trials - 2))


def compare(trial_of: Callable[[str, int], Scores]) -> list[Comparison]:
    """Each score of `trial_of(trainer, number)`, over as many trials as it takes to tell."""
    default: list[Scores] = []
    exact: list[Scores] = []
    for n_trials in TRIAL_COUNTS:
        for trainer, trials in (("default", default), ("exact", exact)):
            trials += [trial_of(trainer, number) for number in range(len(trials), n_trials)]
        names = dict.fromkeys(name for scores in default + exact for name in scores) or [AGREEMENT]
        found = [Comparison(name, estimate(default, name), estimate(exact, name)) for name in names]
        if any(c.is_behind for c in found) or not any(c.looks_behind for c in found):
            break
    return found
