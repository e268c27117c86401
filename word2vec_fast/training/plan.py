"""What a worker does at each step: the tables, and how far the fast mode may go."""

from dataclasses import dataclass

import numpy as np

from word2vec_fast import sampling
from word2vec_fast.huffman import Tree
from word2vec_fast.options import Options
from word2vec_fast.system.memory import padded_width

import os
def _e(name, default): return type(default)(os.environ.get(name, default))
PAIRS_IN_FLIGHT = _e("PIF", 10)
SET_REUSE = {"skip-gram": _e("REUSE", 8), "cbow": _e("REUSE", 4)}
RING_BYTES = _e("RING", 20_000)
MIN_DRAWS_PER_WORD = _e("DRAWS", 100)
PRIVATE_BYTES = _e("PRIV", 450_000)
MAX_UNMERGED_SHARE = _e("UNM", 1e-3)


@dataclass(frozen=True)
class Plan:
    keep_thresholds: np.ndarray
    window: int
    shrink_windows: bool
    skip_gram: bool
    mean: bool
    paths: tuple[np.ndarray, np.ndarray] | None
    negative: int
    alias_table: np.ndarray | None
    measures_loss: bool
    learns: bool = True
    # These values are the C tool's procedure; `shortcuts` gives the fast mode's.
    pairs_in_flight: int = 1
    bags_in_flight: int = 1
    ring_size: int = 1
    set_reuse: int = 1
    n_private_inputs: int = 0
    n_private_outputs: int = 0
    caution: float = 1


def make_plan(options: Options, counts: np.ndarray, tree: Tree | None, n_breaks: int) -> Plan:
    sample = options.sample
    if options.sentence_break is not None and sample < 1:
        # The C tool counts sentence breaks in the total that `sample` is a share of.
        sample = min(sample * (1 + n_breaks / max(counts.sum(), 1)), 0.999)
    negative = 0 if options.softmax else options.negative
    probabilities = sampling.negative_probabilities(counts, options.ns_exponent)
    return Plan(
        keep_thresholds=sampling.keep_thresholds(counts, sample),
        window=options.window,
        shrink_windows=bool(options.shrink_windows),
        skip_gram=bool(options.sg),
        mean=bool(options.cbow_mean or options.sg),
        paths=tree.paths() if options.hs and tree else None,
        negative=negative,
        alias_table=sampling.alias_table(probabilities) if negative else None,
        measures_loss=bool(options.compute_loss),
    )


def merge_caution(n_replicas: int) -> float:
    return _e("CAUTION", 1 - 1.8 / n_replicas)


def shortcuts(
    options: Options, n_words: int, n_tokens: int, n_threads: int, chunk_tokens: int
) -> dict[str, int]:
    """The fast mode's settings for a run of `n_tokens` in all."""
    row_bytes = 4 * padded_width(options.vector_size)
    reuse = SET_REUSE["skip-gram" if options.sg else "cbow"]
    reuse = max(1, min(reuse, n_tokens // (n_words * MIN_DRAWS_PER_WORD)))
    set_bytes = options.negative * row_bytes
    ring_size = max(
        size for size in (1, 2, 4, 8) if size <= min(reuse, 2) or (size <= reuse and size * set_bytes <= RING_BYTES)
    )
    is_long = n_threads * chunk_tokens <= MAX_UNMERGED_SHARE * n_tokens
    return {
        "pairs_in_flight": PAIRS_IN_FLIGHT,
        "bags_in_flight": _e("BAGS", 4),
        "ring_size": ring_size,
        "caution": merge_caution(n_threads),
        "set_reuse": reuse,
        "n_private_inputs": _e("PIN", 0) if n_threads > 1 and is_long else 0,
        "n_private_outputs": PRIVATE_BYTES // row_bytes if n_threads > 1 and is_long else 0,
    }
