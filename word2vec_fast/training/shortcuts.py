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

# A set of negatives serves all the pairs in flight, and one step in each strand. Its pushes
# add up like one large, noisy step: more so as the inputs overlap, and as each push is strong,
# which it is where a word is seldom a negative beside being a target.
MOST_STRANDS = 8
MOST_OVERLAP_ON_A_SET = 0.25
MOST_ODDS_OVER_PAIRS = 2.6
MOST_ODDS_OVER_STRANDS = 2.0
LEAST_DRAWS_PER_WORD = 250  # in a run

# Threads merge their private rows after each chunk. Longer chunks mean less traffic between
# cores, but what all threads hold unmerged must stay small, in tokens and as a share of the run.
UNMERGED_TOKENS = 32_000
UNMERGED_SHARE = 0.003
# Costly tokens touch many rows, and cores that share those run slower than one core.
COSTLY_UNMERGED_SHARE = 0.05  # divided by the threads
SHORTEST_CHUNK = 1_000  # below this, rows are shared plainly
TOKENS_PER_PRIVATE_ROW = 32
# Merging damps a hot row. It must still learn this many times as fast as the median token's.
LEAST_LEAD = 4
# Until the other rows have left their start, hot ones drive them. So more than two threads'
# damping needs a run in which the median token's row moves this far, in alpha times load.
LEAST_DAMPED_RUN = 200


def _effort(options: Options) -> float:
    """Roughly what a token costs, beside one of CBOW at the usual settings."""
    return max(options.window / 5, 1) * max(options.negative / 5, 1) * (1 + options.sg)


def is_short_run(options: Options, n_words: int, n_tokens: float) -> bool:
    """Whether one thread would finish in about the time that copying the model takes."""
    return not options.softmax and n_tokens * _effort(options) < n_words


def _median_load(plan: Plan) -> float:
    """Of the input row of a random token."""
    loads = np.sort(plan.word_loads)
    totals = np.cumsum(loads)
    return float(loads[np.searchsorted(totals, totals[-1] / 2)])


def _unmerged_tokens(
    plan: Plan, options: Options, alpha: float, n_tokens: float, n_threads: int
) -> int:
    """How long a thread may keep private rows in a run of `n_tokens`; 0 if it may have none."""
    share = min(UNMERGED_SHARE * _effort(options), COSTLY_UNMERGED_SHARE / n_threads)
    in_this_run = max(share, UNMERGED_SHARE) * n_tokens
    if n_threads == 1 or in_this_run < SHORTEST_CHUNK * n_threads:
        return 0
    undamped = merging.SAFE_STEP / (max(alpha, 1e-9) * LEAST_LEAD * _median_load(plan))
    return max(int(min(UNMERGED_TOKENS, in_this_run, undamped) / n_threads), SHORTEST_CHUNK)


def chunk_tokens(
    plan: Plan, options: Options, alpha: float, n_tokens: float, n_threads: int
) -> int:
    """With no private rows to merge, a chunk is one batch."""
    unmerged = _unmerged_tokens(plan, options, alpha, n_tokens, n_threads)
    return unmerged or BATCH_PIECES * PIECE_TOKENS


def _private_rows(
    plan: Plan, weights: Weights, alpha: float, n_tokens: float, chunk: int, n_threads: int
) -> dict[str, np.ndarray]:
    """Safe alphas for the first rows of each matrix, as far as their damping is harmless."""
    median_load, found = _median_load(plan), {}
    is_long = alpha * median_load * n_tokens >= LEAST_DAMPED_RUN
    floor = 0 if is_long else merging.least_share(2)
    for name, all_loads in plan.loads(weights).items():
        loads = all_loads[: chunk // TOKENS_PER_PRIVATE_ROW]
        safe_alphas = merging.safe_alphas(loads * chunk * n_threads)
        shares = np.maximum(safe_alphas / max(alpha, 1e-9), merging.least_share(n_threads))
        needed = np.maximum(LEAST_LEAD * median_load / np.maximum(loads, 1e-30), floor)
        is_harmless = shares >= 0.99 * np.minimum(needed, 1)  # less rounding
        found[name] = safe_alphas[np.logical_and.accumulate(is_harmless)]
    return found


def target_odds(plan: Plan) -> float:
    """The odds that a typical token's output row is met as a target, and not as a negative."""
    targets = plan.kept_shares / plan.kept_shares.sum()
    chance = targets @ (targets / (targets + plan.negative * plan.noise_probabilities))
    return float(chance / max(1 - chance, 1e-9))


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
    pairs, n_strands, bags = _as_many_as(PAIRS_IN_FLIGHT, most_steps), 1, 1
    if plan.negative:
        odds = target_odds(plan)
        pairs = _as_many_as(pairs, MOST_ODDS_OVER_PAIRS / odds)
        n_input_words = min(plan.n_context_words, pairs) if plan.skip_gram else plan.n_context_words
        overlap = n_input_words * word_overlap(plan, weights)
        n_strands = _as_many_as(
            MOST_STRANDS,
            MOST_ODDS_OVER_STRANDS / odds,
            1 + MOST_OVERLAP_ON_A_SET / overlap,
            n_tokens * plan.negative / (len(plan.counts) * LEAST_DRAWS_PER_WORD),
        )
        most_apart = 1 + MOST_OVERLAP_IN_FLIGHT / overlap
        bags = _as_many_as(BAGS_IN_FLIGHT, n_strands, most_steps, most_apart)
    chunk = _unmerged_tokens(plan, options, alpha, n_tokens, n_threads)
    return dataclasses.replace(
        plan,
        pairs_in_flight=pairs,
        bags_in_flight=bags,
        batch_pieces=BATCH_PIECES,
        n_strands=n_strands,
        turn_windows=TURN_WINDOWS,
        private_rows=_private_rows(plan, weights, alpha, n_tokens, chunk, n_threads)
        if chunk
        else {},
        least_share=merging.least_share(n_threads),
    )
