"""What a worker does at each step: the tables, and the shortcuts in force."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from word2vec_fast import sampling
from word2vec_fast.huffman import Tree
from word2vec_fast.options import Options
from word2vec_fast.training import tuning
from word2vec_fast.training.weights import Weights


@dataclass(frozen=True)
class Plan:
    counts: np.ndarray
    keep_thresholds: np.ndarray
    reach: tuple[int, int]  # of a window, before and after its centre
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
    in_order: bool = True
    pairs_in_flight: int = 1
    bags_in_flight: int = 1
    batch_pieces: int = 1
    chunk_tokens: int = 0
    n_strands: int = 1
    turn_windows: int = 1
    private_rows: dict[str, np.ndarray] = field(default_factory=dict)  # safe alphas, by matrix
    least_share: float = 1
    n_lanes: int = 0  # if not 0, every row is private, and workers merge in step

    @cached_property  # a model keeps its plain plan, so short runs skip these passes over the words
    def kept_shares(self) -> np.ndarray:
        """The chance that a token is each word, and survives subsampling."""
        counts = np.maximum(self.counts, 1)
        return counts * (self.keep_thresholds + 1.0) / 2**32 / counts.sum()

    @cached_property
    def chance_of_same_word(self) -> float:
        """That two random tokens which survive subsampling are one word."""
        return float(np.square(self.kept_shares / self.kept_shares.sum()).sum())

    @cached_property
    def target_odds(self) -> float:
        """The odds that a typical token's output row is met as a target, and not as a negative."""
        targets = self.kept_shares / self.kept_shares.sum()
        chance = targets @ (targets / (targets + self.negative * self.noise_probabilities))
        return float(chance / max(1 - chance, 1e-9))

    @property
    def n_context_words(self) -> float:
        """In a window, on average, if its sentence is long."""
        return sum((n + 1) / 2 if self.shrink_windows and n else n for n in self.reach)

    @property
    def _steps(self) -> np.ndarray:
        """For each token of the corpus, the steps that have each word as their target.

        A step on a sum counts for each of its words, since it is that much longer than a mean.
        """
        return self.kept_shares * (self.n_context_words if self.skip_gram or not self.mean else 1)

    @property
    def word_loads(self) -> np.ndarray:
        """How hard one token of the corpus works each word's input rows."""
        steps, n_rows = self._steps, 1 + self.negative if self.negative else 0
        if self.paths is not None:
            n_rows += np.diff(self.paths[0]) @ steps / steps.sum()
        return steps * max(n_rows / tuning.USUAL_ROWS, 1)

    @cached_property
    def median_load(self) -> float:
        """Of the input row of a random token."""
        loads = np.sort(self.word_loads)
        totals = np.cumsum(loads)
        return float(loads[np.searchsorted(totals, totals[-1] / 2)])

    @cached_property
    def highest_load(self) -> float:
        return float(self.word_loads.max())

    def loads(self, weights: Weights) -> dict[str, np.ndarray]:
        """How hard one token of the corpus works each row, by matrix."""
        steps, loads = self._steps, {"inputs": self.word_loads}
        if weights.word_outputs is not None:
            noise = steps.sum() * self.negative * self.noise_probabilities
            # At the usual settings, the noise is about twice a frequent word's own steps.
            loads["word_outputs"] = (steps + noise) / 3
        if self.paths is not None:
            each = steps.repeat(np.diff(self.paths[0]))
            loads["node_outputs"] = np.bincount(self.paths[1] >> 1, each, len(steps))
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
    # The kernel's plain skip-gram has the context predict the centre.
    is_mirrored = options.sg and not options.softmax and options.n_buckets is None
    return Plan(
        counts=counts,
        keep_thresholds=sampling.keep_thresholds(counts, sample),
        reach=options.reach[::-1] if is_mirrored else options.reach,
        shrink_windows=bool(options.shrink_windows),
        skip_gram=bool(options.sg),
        mean=bool(options.cbow_mean or options.sg),
        paths=tree.paths() if options.hs and tree else None,
        negative=negative,
        noise_probabilities=probabilities,
        alias_table=sampling.alias_table(probabilities) if negative else None,
        measures_loss=bool(options.compute_loss),
    )
