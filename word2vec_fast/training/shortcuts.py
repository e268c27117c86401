"""How far the default mode departs from the C tool's procedure on a given run.

Each shortcut is bounded by the quantity that makes it harmful. `benchmarks/quality.py`
judges any change here.
"""

import dataclasses

import numpy as np

from word2vec_fast.options import Options
from word2vec_fast.training import merging
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.weights import Weights

PIECE_TOKENS = 300  # longer pieces bring a topic in bursts; both they and shorter cost analogies
BATCH_PIECES = 16  # whose windows are prefetched as one stream
TURN_WINDOWS = 4  # of one strand in a row, which keeps its input rows in the nearest cache

# Steps in flight are scored before any is applied, so they add up unseen.
PAIRS_IN_FLIGHT = 10
BAGS_IN_FLIGHT = 4
MOST_ALPHA_IN_FLIGHT = 0.25
MOST_OVERLAP_IN_FLIGHT = 0.1

# A set of negatives serves one step in each strand. Its pushes add up like one large, noisy
# step as far as the strands' inputs overlap, and it leaves each word fewer draws.
MOST_STRANDS = 8
MOST_OVERLAP_ON_A_SET = 0.25
LEAST_DRAWS_PER_WORD = 250

# Threads merge their private rows after each chunk. Longer chunks allow more private rows
# and less traffic between cores, but what all threads hold unmerged must stay small, both
# in tokens and as a share of the run.
UNMERGED_TOKENS = 64_000  # for two threads; half as many for more
UNMERGED_SHARE = 0.003
# Costly tokens touch many rows, and cores that share those run slower than one core.
COSTLY_UNMERGED_SHARE = 0.05  # divided by the threads
SHORTEST_CHUNK = 1_000  # below this, rows are shared plainly
TOKENS_PER_PRIVATE_ROW = {"inputs": 32, "word_outputs": 16, "node_outputs": 16}


def _effort(options: Options) -> float:
    """Roughly what a token costs, beside one of CBOW at the usual settings."""
    return max(options.window / 5, 1) * max(options.negative / 5, 1) * (1 + options.sg)


def is_short_run(options: Options, n_words: int, n_tokens: float) -> bool:
    """Whether one thread would finish in about the time that copying the model takes."""
    return not options.softmax and n_tokens * _effort(options) < n_words


def _unmerged_tokens(options: Options, n_tokens: float, n_threads: int) -> int:
    """How long one thread may keep its private rows, in a run of `n_tokens` over all epochs."""
    usual = max(UNMERGED_TOKENS // (n_threads if n_threads <= 2 else 2 * n_threads), SHORTEST_CHUNK)
    share = min(UNMERGED_SHARE * _effort(options), COSTLY_UNMERGED_SHARE / n_threads)
    share = max(share, UNMERGED_SHARE)
    return min(usual, int(share * n_tokens / n_threads))


def chunk_tokens(options: Options, n_tokens: float, n_threads: int) -> int:
    """With no private rows to merge, a chunk is one batch."""
    unmerged = _unmerged_tokens(options, n_tokens, n_threads)
    return unmerged if n_threads > 1 and unmerged >= SHORTEST_CHUNK else BATCH_PIECES * PIECE_TOKENS


def word_overlap(plan: Plan, weights: Weights) -> float:
    """How much of a step on one random word's input rows reaches another random word's."""
    uses = plan.kept_shares / plan.kept_shares.sum()
    if weights.bags is not None:
        offsets, rows = weights.bags
        uses = np.bincount(rows, uses.repeat(np.diff(offsets)))
    return float(np.square(uses).sum() / uses.sum())


def _as_many_as(most: int, *bounds: float) -> int:
    return max(1, int(min(most, *bounds)))


def with_shortcuts(
    plan: Plan, options: Options, weights: Weights, alpha: float, n_tokens: float, n_threads: int
) -> Plan:
    """The default mode, as far as a run of `n_tokens` over all epochs allows it."""
    most_steps = MOST_ALPHA_IN_FLIGHT / max(alpha, 1e-3) + 0.5
    pairs = _as_many_as(PAIRS_IN_FLIGHT, most_steps)
    n_input_words = min(plan.n_context_words, pairs) if plan.skip_gram else plan.n_context_words
    overlap = n_input_words * word_overlap(plan, weights)
    n_strands = _as_many_as(
        MOST_STRANDS,
        1 + MOST_OVERLAP_ON_A_SET / overlap,
        n_tokens * plan.negative / (len(plan.counts) * LEAST_DRAWS_PER_WORD),
    )
    bags = _as_many_as(BAGS_IN_FLIGHT, n_strands, most_steps, 1 + MOST_OVERLAP_IN_FLIGHT / overlap)

    chunk = _unmerged_tokens(options, n_tokens, n_threads)
    loads = plan.loads(weights) if n_threads > 1 and chunk >= SHORTEST_CHUNK else {}
    private_rows = {
        name: merging.safe_alphas(load[: chunk // TOKENS_PER_PRIVATE_ROW[name]] * chunk * n_threads)
        for name, load in loads.items()
    }
    return dataclasses.replace(
        plan,
        pairs_in_flight=pairs,
        bags_in_flight=bags,
        batch_pieces=BATCH_PIECES,
        cycles_radius=True,
        n_strands=n_strands,
        turn_windows=TURN_WINDOWS,
        private_rows=private_rows,
        least_share=merging.least_share(n_threads),
    )
