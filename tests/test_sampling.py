"""The random draws and the tree."""

import heapq

import numpy as np
import pytest
from scipy import stats

from word2vec_fast import sampling
from word2vec_fast.huffman import Tree
from word2vec_fast.kernels import inner
from word2vec_fast.kernels._round import Round
from word2vec_fast.kernels._windows import Windows
from word2vec_fast.options import Options
from word2vec_fast.system.memory import aligned_zeros
from word2vec_fast.training.plan import make_plan
from word2vec_fast.training.weights import Weights

COUNTS = (1e5 / np.arange(1, 201)).astype(np.int64)
KEEP_ALL = np.full(10_000, 2**32 - 1, np.uint32)


def one_round(tokens, bounds=None, seed=3):
    bounds = [0, len(tokens)] if bounds is None else bounds
    tokens = np.asarray(tokens, np.int32)
    return Round(tokens, len(tokens), bounds[:-1], bounds[1:], np.zeros(len(bounds)), seed, 1)


@pytest.mark.parametrize("exponent", [0.75, 0, 1, -0.5, 40])
@pytest.mark.parametrize(
    "counts", [COUNTS, COUNTS[::-1], np.ones(7), np.array([3]), np.array([1, 3])]
)
def test_the_alias_table_gives_each_word_its_share(counts, exponent):
    wanted = counts.astype(float) ** exponent / (counts.astype(float) ** exponent).sum()
    thresholds, aliases = sampling.alias_table(sampling.negative_probabilities(counts, exponent)).T
    own = thresholds / 2**32
    found = own + np.bincount(aliases, 1 - own, len(counts))
    np.testing.assert_allclose(found / len(counts), wanted, atol=1e-8)


def test_negatives_follow_the_unigram_power():
    probabilities = sampling.negative_probabilities(COUNTS, 0.75)
    weights = Weights(1, aligned_zeros(len(COUNTS), 16), aligned_zeros(len(COUNTS), 16))
    drawn = inner.Worker(weights, make_plan(Options(), COUNTS, None, 0)).draw_negatives(
        3, 0, 40_000
    )
    observed = np.bincount(drawn.ravel(), minlength=len(COUNTS))
    assert 0.001 < stats.chisquare(observed, probabilities * observed.sum()).pvalue < 0.999
    assert (drawn[1:] != drawn[:-1]).any(axis=1).all()


def test_subsampling_keeps_the_contracted_share():
    tokens = np.random.default_rng(0).permutation(np.repeat(np.arange(len(COUNTS)), COUNTS))
    windows = Windows(sampling.keep_thresholds(COUNTS, 1e-3), (1, 1), True)
    words, found = windows.draw(one_round(tokens), 0)
    kept = np.bincount(words[found[:, 0]])
    ratio = 1e-3 * COUNTS.sum() / COUNTS
    share = np.sqrt(ratio) + ratio
    thinned = share < 1
    assert thinned.any() and (kept == COUNTS)[~thinned].all()
    squares = (kept - COUNTS * share) ** 2 / (COUNTS * share * (1 - share))
    assert 0.001 < stats.chi2.sf(squares[thinned].sum(), thinned.sum()) < 0.999


def test_the_radius_is_uniform_and_equal_on_both_sides():
    _, found = Windows(KEEP_ALL, (5, 5), True).draw(one_round(np.zeros(50_000)), 0)
    centre, first, stop = found[5:-5].T
    assert (centre - first == stop - 1 - centre).all()
    assert stats.chisquare(np.bincount(centre - first)[1:]).pvalue > 0.001
    assert (centre - first).min() == 1 and (centre - first).max() == 5


@pytest.mark.parametrize("reach", [(0, 3), (3, 0), (1, 4)])
@pytest.mark.parametrize("shrinks", [True, False])
def test_uneven_windows(reach, shrinks):
    windows, work = Windows(KEEP_ALL, reach, shrinks), one_round(np.arange(900), [0, 400, 900])
    centre, first, stop = np.vstack([windows.draw(work, piece)[1] for piece in (0, 1)])[5:-5].T
    for found, most in zip((centre - first, stop - 1 - centre), reach, strict=True):
        assert set(found) == (set(range(1, most + 1)) if shrinks and most else {most})


@pytest.mark.parametrize("keep", [1, 0.5, 0.02])
def test_windows_reach_across_pieces_but_not_across_sentences(keep):
    tokens = np.arange(9000)
    tokens[[2999, 5000, 5001]] = -1
    windows = Windows((KEEP_ALL * keep).astype(np.uint32), (7, 7), False)

    def contexts(bounds):
        work = one_round(tokens, bounds)
        drawn = [windows.draw(work, piece) for piece in range(len(bounds) - 1)]
        return [words[first:stop].tolist() for words, found in drawn for _, first, stop in found]

    whole = contexts([0, 9000])
    assert contexts([0, 3, 1000, 3000, 4999, 5001, 8999, 9000]) == whole
    assert all(len(set(np.searchsorted([2999, 5000], words))) == 1 for words in whole)
    assert max(map(len, whole)) == 15


def leaf_probabilities(tree):
    offsets, turns = tree.paths()
    ones = np.random.default_rng(0).random(len(tree.node_turns))
    return np.multiply.reduceat(
        np.where(turns & 1, ones[turns >> 1], 1 - ones[turns >> 1]), offsets[:-1]
    )


@pytest.mark.parametrize("counts", [COUNTS, COUNTS[::-1], np.ones(2, int), 2 ** np.arange(50)])
def test_the_tree_is_optimal_and_complete(counts):
    heap, cost = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        cost += merged
    tree = Tree.build(counts)
    tree.check(len(counts))
    assert np.diff(tree.paths()[0]) @ counts == cost
    assert leaf_probabilities(tree).sum() == pytest.approx(1)


@pytest.mark.parametrize("n_new", [1, 2, 30])
def test_an_extended_tree_keeps_the_old_paths(n_new):
    old = Tree.build(COUNTS)
    new = old.extended(np.append(COUNTS, np.arange(n_new) + 1))
    new.check(len(COUNTS) + n_new)
    changed = ~np.isclose(leaf_probabilities(new)[: len(COUNTS)], leaf_probabilities(old), atol=0)
    assert changed.sum() == 1
    assert leaf_probabilities(new).sum() == pytest.approx(1)
