"""What a worker does at each step: the tables, and how far the default mode may go."""

import dataclasses
import os
from dataclasses import dataclass

import numpy as np

from word2vec_fast import sampling
from word2vec_fast.huffman import Tree
from word2vec_fast.options import Options

PAIRS_IN_FLIGHT = 10
BAGS_IN_FLIGHT = 4
# Steps in flight add up unseen, so a higher learning rate allows fewer.
MOST_ALPHA_IN_FLIGHT = 0.25
# CBOW windows in flight do not see each other's steps, so they must rarely share a word.
MOST_SHARED_WORDS = 0.05
# Each set of negatives is taken this often, about this many steps apart. More uses, or
# nearer ones, let the same input words meet it again and again, and cost points of analogies.
SET_REUSE = 8
# A short run must still draw each word as a negative many times.
LEAST_DRAWS_PER_WORD = 50

# Threads merge their private rows after each chunk. Longer chunks allow more private rows
# and less traffic between cores; shorter ones keep the rows fresh.
CHUNK_TOKENS = (4_000, 32_000)
TOKENS_PER_PRIVATE_OUTPUT = 16
TOKENS_PER_PRIVATE_INPUT = 32
# The share of a run that all threads together may hold unmerged: the aim, and the limit
# beyond which rows are shared plainly.
USUAL_UNMERGED_SHARE = 0.003
MOST_UNMERGED_SHARE = 0.004


@dataclass(frozen=True)
class Plan:
    counts: np.ndarray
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
    # These values are the C tool's procedure; `with_shortcuts` gives the default mode's.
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
        counts=counts,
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
    """How much of the overlap between replicas' changes a merge removes.

    Two replicas can almost be added, and learn more for it; many would overshoot.
    """
    return max(0, 1 - 1.5 / n_replicas)


def chunk_tokens(n_tokens: float, n_threads: int) -> int:
    """For a run of `n_tokens` over all epochs."""
    return int(np.clip(USUAL_UNMERGED_SHARE * n_tokens / n_threads, *CHUNK_TOKENS))


def with_shortcuts(plan: Plan, alpha: float, n_tokens: float, n_threads: int) -> Plan:
    """The default mode, as far as a run of `n_tokens` over all epochs allows it."""
    kept = np.maximum(plan.counts, 1) * (plan.keep_thresholds + 1.0)
    same_word_chance = (kept**2).sum() / kept.sum() ** 2
    are_windows_apart = plan.window <= 16 and 2 * plan.window * same_word_chance < MOST_SHARED_WORDS
    most_reuse = np.clip(n_tokens / (len(kept) * LEAST_DRAWS_PER_WORD), 1, SET_REUSE)
    reuse = 1 << int(np.log2(most_reuse))
    most_steps = max(1, round(MOST_ALPHA_IN_FLIGHT / max(alpha, 1e-3)))
    chunk = chunk_tokens(n_tokens, n_threads)
    has_private_rows = n_threads > 1 and n_threads * chunk <= MOST_UNMERGED_SHARE * n_tokens
    return dataclasses.replace(
        plan,
        pairs_in_flight=min(PAIRS_IN_FLIGHT, most_steps),
        bags_in_flight=min(BAGS_IN_FLIGHT, most_steps) if are_windows_apart else 1,
        ring_size=reuse,
        set_reuse=reuse,
        n_private_inputs=chunk // TOKENS_PER_PRIVATE_INPUT * has_private_rows,
        n_private_outputs=chunk // TOKENS_PER_PRIVATE_OUTPUT * has_private_rows,
        caution=merge_caution(n_threads),
    )
