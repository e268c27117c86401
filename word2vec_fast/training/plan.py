"""What a worker does at each step: the tables, and how far the default mode may go."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from word2vec_fast import sampling
from word2vec_fast.huffman import Tree
from word2vec_fast.options import Options
from word2vec_fast.training import merging
from word2vec_fast.training.weights import Weights

# The sizes of shuffled pieces that gave the best analogies.
SKIP_GRAM_PIECE_TOKENS = 300
CBOW_PIECE_TOKENS = 1_000
# A starting vector grows by the C tool's size for each this many steps that its word will take.
STEPS_PER_STARTING_SIZE = 150
LARGEST_STARTING_SCALE = 25

PAIRS_IN_FLIGHT = 10
BAGS_IN_FLIGHT = 4
BATCH_WORDS = 4_000  # of pieces whose windows are prefetched as one stream
# Steps in flight add up unseen, so a higher learning rate allows fewer.
MOST_ALPHA_IN_FLIGHT = 0.25
# CBOW windows in flight do not see each other's steps, so they must rarely share a word.
MOST_SHARED_WORDS = 0.05
# Each set of negatives is taken this often, about this many steps apart. More uses, or
# nearer ones, let the same input words meet it again and again, and cost points of analogies.
SET_REUSE = 8
# A short run must still draw each word as a negative many times.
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
_USUAL_ROWS = 6  # a load of 1 is one step against this many output rows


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
    noise_probabilities: np.ndarray
    alias_table: np.ndarray | None
    measures_loss: bool
    learns: bool = True
    # These values are the C tool's procedure; `with_shortcuts` gives the default mode's.
    pairs_in_flight: int = 1
    bags_in_flight: int = 1
    batch_words: int = 0
    cycles_radius: bool = False
    ring_size: int = 1
    set_reuse: int = 1
    private_rows: dict[str, np.ndarray] = field(default_factory=dict)  # safe alphas, by matrix
    least_share: float = 1

    def loads(self, weights: Weights) -> dict[str, np.ndarray]:
        """How hard one token of the corpus works each row, by matrix."""
        counts = np.maximum(self.counts, 1)
        kept = counts * (self.keep_thresholds + 1.0) / 2**32 / counts.sum()
        if self.skip_gram:
            kept *= self.window + 1 if self.shrink_windows else 2 * self.window
        loads, n_rows = {}, np.zeros(1)
        if weights.word_outputs is not None:
            noise = kept.sum() * self.negative * self.noise_probabilities
            # At the usual settings, the noise is about twice a frequent word's own steps.
            loads["word_outputs"], n_rows = (kept + noise) / 3, n_rows + 1 + self.negative
        if self.paths is not None:
            depths = np.diff(self.paths[0])
            loads["node_outputs"] = np.bincount(self.paths[1] >> 1, kept.repeat(depths), len(kept))
            n_rows = n_rows + depths @ kept / kept.sum()
        loads["inputs"] = kept * np.maximum(n_rows / _USUAL_ROWS, 1)
        if weights.bags is not None:
            offsets, rows = weights.bags
            each = loads["inputs"].repeat(np.diff(offsets))
            loads["inputs"] = np.bincount(rows, each, len(weights.inputs))
        return loads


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
        noise_probabilities=probabilities,
        alias_table=sampling.alias_table(probabilities) if negative else None,
        measures_loss=bool(options.compute_loss),
    )


def piece_tokens(options: Options) -> int:
    return SKIP_GRAM_PIECE_TOKENS if options.sg else CBOW_PIECE_TOKENS


def starting_scales(options: Options, counts: np.ndarray) -> np.ndarray:
    """Factors on the C tool's starting vectors, which are so small that learning starts slowly.

    Only words that will be trained enough to forget their start get a larger one.
    """
    pace = min(options.first_alpha / (0.025 if options.sg else 0.05), 1)
    n_steps = counts * sampling.keep_probabilities(counts, options.sample) * options.epochs * pace
    largest = LARGEST_STARTING_SCALE * min(options.vector_size / 100, 1) ** 0.5
    return np.clip(n_steps / STEPS_PER_STARTING_SIZE, 1, largest).astype(np.float32)


def _effort(options: Options) -> float:
    """Roughly what a token costs, beside one of CBOW at the usual settings."""
    return max(options.window / 5, 1) * max(options.negative / 5, 1) * (1 + options.sg)


def is_short_run(options: Options, n_words: int, n_tokens: float) -> bool:
    """Whether one thread would finish in about the time that copying the model takes."""
    return not options.softmax and n_tokens * _effort(options) < n_words


def chunk_tokens(options: Options, n_tokens: float, n_threads: int) -> int:
    """For a run of `n_tokens` over all epochs."""
    usual = max(UNMERGED_TOKENS // (n_threads if n_threads <= 2 else 2 * n_threads), SHORTEST_CHUNK)
    share = min(UNMERGED_SHARE * _effort(options), COSTLY_UNMERGED_SHARE / n_threads)
    share = max(share, UNMERGED_SHARE)
    return min(usual, int(share * n_tokens / n_threads))


def with_shortcuts(
    plan: Plan, options: Options, weights: Weights, alpha: float, n_tokens: float, n_threads: int
) -> Plan:
    """The default mode, as far as a run of `n_tokens` over all epochs allows it."""
    kept = np.maximum(plan.counts, 1) * (plan.keep_thresholds + 1.0)
    same_word_chance = (kept**2).sum() / kept.sum() ** 2
    are_windows_apart = plan.window <= 16 and 2 * plan.window * same_word_chance < MOST_SHARED_WORDS
    shares_negatives = are_windows_apart and plan.negative > 0
    most_reuse = np.clip(
        n_tokens * plan.negative / (len(kept) * LEAST_DRAWS_PER_WORD), 1, SET_REUSE
    )
    reuse = 1 << int(np.log2(most_reuse))
    most_steps = max(1, round(MOST_ALPHA_IN_FLIGHT / max(alpha, 1e-3)))
    chunk = chunk_tokens(options, n_tokens, n_threads)
    loads = plan.loads(weights) if n_threads > 1 and chunk >= SHORTEST_CHUNK else {}
    private_rows = {
        name: merging.safe_alphas(load[: chunk // TOKENS_PER_PRIVATE_ROW[name]] * chunk * n_threads)
        for name, load in loads.items()
    }
    return dataclasses.replace(
        plan,
        pairs_in_flight=min(PAIRS_IN_FLIGHT, most_steps),
        bags_in_flight=min(BAGS_IN_FLIGHT, most_steps) if shares_negatives else 1,
        batch_words=BATCH_WORDS,
        cycles_radius=True,
        ring_size=reuse,
        set_reuse=reuse,
        private_rows=private_rows,
        least_share=merging.least_share(n_threads),
    )
