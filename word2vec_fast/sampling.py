"""The subsampling table and the table that negatives are drawn from."""

import math

import numpy as np


def _as_thresholds(probabilities: np.ndarray) -> np.ndarray:
    return np.clip(probabilities * 2.0**32, 0, 2.0**32 - 1).astype(np.uint32)


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """sqrt(r) + r for r = sample * total / count. As in gensim, a sample from 1 is a count."""
    if sample == 0:
        return np.ones(len(counts))
    bar = sample * counts.sum() if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)
    ratio = bar / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def keep_thresholds(counts: np.ndarray, sample: float) -> np.ndarray:
    """A token is kept if a 32-bit random number is at most its word's entry."""
    return _as_thresholds(keep_probabilities(counts, sample))


def negative_probabilities(counts: np.ndarray, exponent: float) -> np.ndarray:
    logs = exponent * np.log(np.maximum(counts, 1))
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def alias_table(probabilities: np.ndarray) -> np.ndarray:
    """Walker's table, (n, 2) uint32: pick row i, then i below its threshold, or else its alias.

    Light rows are topped up from heavy ones in order. A heavy row that has given too
    much is topped up from the next, so the whole pairing follows from two running sums.
    """
    share = probabilities * len(probabilities)
    is_heavy = share >= min(1, share.max())
    light, heavy = np.flatnonzero(~is_heavy), np.flatnonzero(is_heavy)
    taken = np.concatenate([[0], np.cumsum(1 - share[light])])
    spare = np.cumsum(share[heavy] - 1)

    alias = np.empty(len(share), np.int64)
    alias[light] = heavy[np.minimum(np.searchsorted(spare, taken[:-1], "right"), len(heavy) - 1)]
    alias[heavy] = np.append(heavy[1:], heavy[-1])
    last_served = np.minimum(np.searchsorted(taken, spare), len(light))
    share[heavy] = 1 - (taken[last_served] - spare)
    return np.column_stack([_as_thresholds(share), alias.astype(np.uint32)])
