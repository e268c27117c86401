"""How far the default mode departs from the C tool's procedure on a given run.

Each shortcut is bounded by the quantity that makes it harmful.
"""

import dataclasses

import numpy as np

from word2vec_fast.options import Options
from word2vec_fast.training import merging, tuning
from word2vec_fast.training.plan import Plan
from word2vec_fast.training.weights import Weights


def _effort(options: Options) -> float:
    """Roughly what a token costs, beside one of CBOW at the usual settings."""
    return max(sum(options.reach) / 10, 1) * max(options.negative / 5, 1) * (1 + options.sg)


def is_short_run(options: Options, n_words: int, n_tokens: float) -> bool:
    """Whether one thread would finish in about the time that copying the model takes."""
    return not options.softmax and n_tokens * _effort(options) < n_words


def is_brief_run(options: Options, n_tokens: float) -> bool:
    """Whether it would end in about the time that starting threads takes."""
    is_plain = not options.softmax and options.n_buckets is None
    effort = n_tokens * _effort(options) * max(options.vector_size, 100)
    return is_plain and effort < tuning.BRIEF_EFFORT


def _undamped_tokens(plan: Plan, alpha: float) -> float:
    """How many all workers may hold unmerged, before damping reaches ordinary rows."""
    return tuning.SAFE_STEP / (max(alpha, 1e-9) * tuning.LEAST_LEAD * plan.median_load)


def _is_long(plan: Plan, alpha: float, n_tokens: float) -> bool:
    return alpha * plan.median_load * n_tokens >= tuning.LEAST_DAMPED_RUN


def _hot_inputs_drive(plan: Plan, alpha: float, n_tokens: float) -> bool:
    """Whether a few far commoner words move the others off their start for much of the run."""
    lead = plan.highest_load / plan.median_load
    return lead > tuning.MOST_LEAD and not _is_long(plan, alpha, n_tokens)


def _unmerged_tokens(
    plan: Plan, options: Options, alpha: float, n_tokens: float, n_threads: int
) -> int:
    """How long a thread may keep private rows in a run of `n_tokens`; 0 if it may have none."""
    share = min(tuning.UNMERGED_SHARE * _effort(options), tuning.COSTLY_UNMERGED_SHARE / n_threads)
    in_this_run = max(share, tuning.UNMERGED_SHARE) * n_tokens
    if n_threads == 1 or in_this_run < tuning.SHORTEST_CHUNK * n_threads:
        return 0
    undamped = _undamped_tokens(plan, alpha)
    return max(
        int(min(tuning.UNMERGED_TOKENS, in_this_run, undamped) / n_threads), tuning.SHORTEST_CHUNK
    )


def _private_rows(
    plan: Plan, weights: Weights, alpha: float, n_tokens: float, chunk: int, n_threads: int
) -> dict[str, np.ndarray]:
    """Safe alphas for the first rows of each matrix, as far as their damping is harmless."""
    is_long, found = _is_long(plan, alpha, n_tokens), {}
    # Damped input rows no longer shake the others out of their random start.
    input_floor = 1 if _hot_inputs_drive(plan, alpha, n_tokens) else merging.least_share(2)
    for name, all_loads in plan.loads(weights).items():
        floor = input_floor if name == "inputs" else 0 if is_long else merging.least_share(2)
        loads = all_loads[: chunk // tuning.TOKENS_PER_PRIVATE_ROW]
        safe_alphas = merging.safe_alphas(loads * chunk * n_threads)
        shares = np.maximum(safe_alphas / max(alpha, 1e-9), merging.least_share(n_threads))
        needed = np.maximum(tuning.LEAST_LEAD * plan.median_load / np.maximum(loads, 1e-30), floor)
        is_harmless = shares >= 0.99 * np.minimum(needed, 1)  # less rounding
        found[name] = safe_alphas[np.logical_and.accumulate(is_harmless)]
    return found


def in_lanes(plan: Plan, weights: Weights, alpha: float, n_tokens: float, n_workers: int) -> Plan:
    """A deterministic run, on as many of the workers as can keep every row private harmlessly."""
    undamped = _undamped_tokens(plan, alpha)
    unmerged = min(tuning.UNMERGED_TOKENS, tuning.UNMERGED_SHARE * n_tokens, undamped)
    of_many = unmerged if plan.skip_gram else min(unmerged, tuning.CBOW_LANES_SHARE * undamped)
    n_lanes = _as_many_as(tuning.MOST_LANES, n_workers, of_many / tuning.SHORTEST_CHUNK)
    if n_lanes > 2 and _is_long(plan, alpha, n_tokens):
        unmerged = of_many
    else:
        n_lanes = _as_many_as(2, n_workers, unmerged / tuning.SHORTEST_CHUNK)
    # Where a few words dominate, damping their rows harms all.
    if n_lanes == 1 or plan.in_order or _hot_inputs_drive(plan, alpha, n_tokens):
        return plan
    return dataclasses.replace(
        plan,
        n_lanes=n_lanes,
        chunk_tokens=int(unmerged / n_lanes),
        private_rows={
            name: merging.safe_alphas(loads * unmerged)
            for name, loads in plan.loads(weights).items()
        },
        least_share=merging.least_share(n_lanes),
    )


def word_overlap(plan: Plan, weights: Weights) -> float:
    """How much of a step on one random word's input rows reaches another random word's."""
    if weights.bags is None:
        return plan.chance_of_same_word
    offsets, rows = weights.bags
    uses = np.bincount(rows, (plan.kept_shares / plan.kept_shares.sum()).repeat(np.diff(offsets)))
    return float(np.square(uses).sum() / uses.sum())


def _as_many_as(most: int, *bounds: float) -> int:
    return max(1, int(min(most, *bounds)))


def with_shortcuts(
    plan: Plan, options: Options, weights: Weights, alpha: float, n_tokens: float, n_threads: int
) -> Plan:
    """The default mode, as far as a run of `n_tokens` over all epochs allows it."""
    batch = min(
        tuning.BATCH_PIECES * tuning.PIECE_TOKENS, tuning.MOST_CHUNK_EFFORT / _effort(options)
    )
    if options.exact:
        return dataclasses.replace(plan, chunk_tokens=int(batch))
    step = alpha if plan.mean else alpha * plan.n_context_words  # a sum is that much longer
    most_steps = tuning.MOST_ALPHA_IN_FLIGHT / max(step, 1e-3) + 0.5
    most_pairs = tuning.PAIRS_IN_FLIGHT if plan.paths is None else tuning.PAIRS_IN_FLIGHT_ON_A_PATH
    pairs, n_strands, bags = _as_many_as(most_pairs, most_steps), 1, 1
    skew = max(plan.chance_of_same_word - 1 / len(plan.counts), 1e-9)
    if plan.negative:
        odds = plan.target_odds
        pairs = _as_many_as(pairs, tuning.MOST_ODDS_OVER_PAIRS / odds)
        if _hot_inputs_drive(plan, alpha, n_tokens):
            pairs = min(pairs, tuning.PAIRS_IN_FLIGHT_WHEN_DRIVEN)
        if weights.bags is None:
            pairs = _as_many_as(pairs, 1 + tuning.MOST_SKEW_OVER_PAIRS / skew)
        n_input_words = min(plan.n_context_words, pairs) if plan.skip_gram else plan.n_context_words
        overlap = n_input_words * word_overlap(plan, weights)
        n_strands = _as_many_as(
            tuning.MOST_STRANDS,
            tuning.MOST_ODDS_OVER_STRANDS / odds,
            1 + tuning.MOST_OVERLAP_ON_A_SET / overlap,
            n_tokens * plan.negative / (len(plan.counts) * tuning.LEAST_DRAWS_PER_WORD),
        )
        most_apart = 1 + tuning.MOST_OVERLAP_IN_FLIGHT / overlap
        bags = _as_many_as(tuning.BAGS_IN_FLIGHT, n_strands, most_steps, most_apart)
    chunk = _unmerged_tokens(plan, options, alpha, n_tokens, n_threads)
    private = _private_rows(plan, weights, alpha, n_tokens, chunk, n_threads) if chunk else {}
    return dataclasses.replace(
        plan,
        chunk_tokens=chunk if any(map(len, private.values())) else int(batch),
        in_order=skew > tuning.MOST_SKEW_OUT_OF_ORDER,
        pairs_in_flight=pairs,
        bags_in_flight=bags,
        batch_pieces=tuning.BATCH_PIECES,
        n_strands=n_strands,
        turn_windows=tuning.TURN_WINDOWS,
        private_rows=private,
        least_share=merging.least_share(n_threads),
    )
