"""Every build of the kernel against the float64 reference, given the same draws."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from reference import InFlightReference, Reference, logistic_gradient, logistic_loss

from word2vec_fast import kernels
from word2vec_fast.huffman import Tree
from word2vec_fast.kernels._copies import Replica
from word2vec_fast.kernels._round import Round
from word2vec_fast.kernels._windows import Windows
from word2vec_fast.options import Options
from word2vec_fast.system.memory import aligned_zeros, padded_width
from word2vec_fast.training import shortcuts, tuning
from word2vec_fast.training.plan import make_plan
from word2vec_fast.training.weights import Weights

N_WORDS = 40
MATRICES = ("inputs", "word_outputs", "node_outputs")
# Every shortcut at its most, which so few words would not be allowed: all kinds of clash occur.
FAST = {
    "pairs_in_flight": tuning.PAIRS_IN_FLIGHT,
    "bags_in_flight": tuning.BAGS_IN_FLIGHT,
    "n_strands": tuning.MOST_STRANDS,
    "turn_windows": tuning.TURN_WINDOWS,
    "batch_pieces": tuning.BATCH_PIECES,
    "private_rows": dict.fromkeys(MATRICES, np.ones(9)),
}
TOLERANCE = 0.003  # the sigmoid is an approximation
OBJECTIVES = {"negatives": {}, "tree": {"hs": 1, "negative": 0}, "both": {"hs": 1}}


def random_weights(random, size, n_words, n_ngrams=0, spread=1.0):
    def matrix(n_rows):
        rows = aligned_zeros(n_rows, padded_width(size))
        rows[:, :size] = random.normal(0, spread * size**-0.25 * 0.8, (n_rows, size))
        return rows

    return Weights(size, matrix(n_words + n_ngrams), matrix(n_words), matrix(n_words))


def setting(size, fast, subwords=False, locks=False, spread=1.0, **options):
    random = np.random.default_rng(size)
    counts = (1000 / np.arange(1, N_WORDS + 1) ** 1.3).astype(np.int64)
    options = Options(**{"sample": 0.05, "window": 4, "compute_loss": 1} | options)
    plan = make_plan(options, counts, Tree.build(counts), 0)
    plan = dataclasses.replace(plan, **FAST) if fast else plan
    weights = random_weights(random, size, N_WORDS, 15 * subwords, spread)
    if subwords:
        offsets = np.append(0, np.cumsum(random.integers(1, 6, N_WORDS)))
        weights.bags = offsets, random.integers(N_WORDS + 15, size=offsets[-1]).astype(np.int32)
    if locks:
        weights.locks = random.choice([0, 0.5, 1], len(weights.inputs)).astype(np.float32)
    tokens = random.choice(N_WORDS, 70, p=counts**0.5 / (counts**0.5).sum()).astype(np.int32)
    tokens[[0, 17, 18, 20, 69]] = -1  # empty and one-word sentences
    tokens[30:33] = 5  # a repeated word
    return weights, plan, tokens


def skip_gram_steps(centre, near, plan, weights):
    """A window's pairs, in runs of distinct words."""
    most = plan.pairs_in_flight
    most = min(most, 8) if weights.locks is not None and weights.bags is None else most
    runs = [[]]
    for word in near:
        if len(runs[-1]) == most or word in runs[-1]:
            runs.append([])
        runs[-1].append(word)
    is_turned = weights.bags is not None
    return [[([centre], w) if is_turned else ([w], centre) for w in run] for run in runs]


def turns_of(words, windows, n_pieces, plan, weights):
    """(share of the batch that is done, the steps of each strand or strands in flight)"""
    contexts = [(words[c], [*words[first:c], *words[c + 1 : stop]]) for c, first, stop in windows]
    length = max(-(-len(contexts) // min(plan.n_strands, n_pieces)), 1)
    span = length * (1 if plan.skip_gram else plan.bags_in_flight)
    for first in range(0, length, plan.turn_windows):
        strands = []
        for some in (contexts[start : start + span] for start in range(0, len(contexts), span)):
            strands.append([])
            for i in range(first, min(first + plan.turn_windows, length, len(some))):
                if plan.skip_gram:
                    strands[-1] += skip_gram_steps(*some[i], plan, weights)
                else:
                    strands[-1].append([(near, centre) for centre, near in some[i::length]])
        yield first / length, strands


def follow_chunk(reference, worker, work, starts, alphas, weights):
    """Take the steps that the worker will, for a round that is one chunk."""
    plan, turn_start = reference.plan, 0
    sets = worker.draw_negatives(work.seed, starts[0], 20_000)
    shares_a_set = not (plan.skip_gram and weights.bags is not None)
    for first in range(0, len(starts), plan.batch_pieces):
        pieces = range(first, min(first + plan.batch_pieces, len(starts)))
        drawn = worker.windows.draw(work, first, len(pieces))
        for done, strands in turns_of(*drawn, len(pieces), plan, weights):
            alpha, turn_stop = alphas[first] + (alphas[pieces.stop] - alphas[first]) * done, 0
            for steps in strands:
                at = turn_start
                for examples in steps:
                    n = 1 if shares_a_set else len(examples)
                    reference.step(examples, [*sets[at : at + n]] * (len(examples) // n), alpha)
                    at += n
                turn_stop = max(turn_stop, at)
            turn_start = max(turn_start, turn_stop)


def errors_against(reference_type, inner, weights, plan, tokens, piece_tokens, alpha):
    """How far the kernel ends from the reference, as a share of each matrix's change."""
    starts = np.arange(0, len(tokens), piece_tokens)[::-1]
    alphas = np.linspace(alpha, 0.8 * alpha, len(starts) + 1)
    stops = np.minimum(starts + piece_tokens, len(tokens))
    work = Round(tokens, len(tokens), starts, stops, alphas, 7, len(starts))
    worker, reference, start = (
        inner.Worker(weights, plan),
        *(reference_type(weights, plan) for _ in "ab"),
    )
    follow_chunk(reference, worker, work, starts, alphas, weights)

    worker.begin(work)
    worker.train(work)

    assert work.n_examples == reference.n_examples > 30
    assert (reference.inputs != start.inputs).any()
    errors = [abs(work.losses.sum() / reference.loss - 1)]
    for name in MATRICES:
        found, before, size = getattr(weights, name), getattr(start, name), weights.vector_size
        shares = np.clip(
            np.divide(plan.private_rows.get(name, []), alphas[-1]), plan.least_share, 1
        )
        change = getattr(reference, name) - before
        change[: len(shares)] *= shares[:, None]
        errors.append(
            np.linalg.norm(found[:, :size] - before - change) / (np.linalg.norm(change) or 1)
        )
        assert not found[:, size:].any()
    return np.array(errors)


def assert_matches_reference(inner, size, fast, **options):
    weights, plan, tokens = setting(size, fast, **options)
    reference_type, alpha = (
        InFlightReference if fast else Reference,
        Options(sg=plan.skip_gram).first_alpha,
    )
    assert errors_against(reference_type, inner, weights, plan, tokens, 9, alpha).max() < TOLERANCE


@pytest.mark.parametrize("objective", ["negatives", "both"])
@pytest.mark.parametrize("sg", [0, 1])
def test_the_plan_of_a_long_run_matches_the_reference(inner, objective, sg):
    options = Options(sg=sg, compute_loss=1, **OBJECTIVES[objective])
    counts = (2e6 / np.arange(10, 5010)).astype(np.int64)

    def errors(reference_type):
        random = np.random.default_rng(0)
        weights = random_weights(random, 100, len(counts))
        plan = make_plan(options, counts, Tree.build(counts), 0)
        plan = shortcuts.with_shortcuts(plan, options, weights, options.first_alpha, 1e8, 2)
        assert plan.n_strands == 8 and len(plan.private_rows["inputs"]) > 30
        assert plan.pairs_in_flight == (2 if options.hs else 10) if sg else plan.bags_in_flight == 4
        tokens = random.choice(len(counts), 1200, p=counts / counts.sum()).astype(np.int32)
        return errors_against(reference_type, inner, weights, plan, tokens, 50, options.first_alpha)

    assert errors(InFlightReference).max() < TOLERANCE < errors(Reference).max()


@pytest.mark.parametrize("size", [1, 7, 8, 15, 16, 17, 100, 300])
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("fast", [False, True])
def test_steps_match_the_reference(inner, size, objective, sg, fast):
    assert_matches_reference(inner, size, fast, sg=sg, **OBJECTIVES[objective])


@pytest.mark.parametrize(
    "options",
    [
        *({"negative": n} for n in (1, 2, 3, 4, 6, 11, 25)),
        {"window": 1},
        {"window": 500, "spread": 0.5},
        {"shrink_windows": 0},
        {"cbow_mean": 0, "spread": 0.5},
        {"locks": True},
        {"subwords": True},
        {"subwords": True, "locks": True, "hs": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("fast", [False, True])
def test_every_option_matches_the_reference(inner, options, sg, fast):
    assert_matches_reference(inner, 20, fast, sg=sg, **options)


@pytest.mark.parametrize("label", [0, 1])
def test_the_reference_gradient_is_the_slope_of_its_loss(label):
    hidden, output, nudge = np.random.default_rng(0).normal(size=(3, 5))
    nudge *= 1e-6
    rise = logistic_loss(hidden + nudge, output, label) - logistic_loss(
        hidden - nudge, output, label
    )
    assert rise / 2 == pytest.approx(-logistic_gradient(hidden, output, label) * output @ nudge)


@pytest.mark.parametrize("score", [-500, -7.3, -6.1, -5.9, -2, 0, 0.5, 4, 5.9, 6.1, 9, 500])
def test_the_sigmoid_and_loss_hold_for_any_score(inner, score):
    weights, plan, _ = setting(1, False, sg=1, hs=1, negative=0, sample=0)
    plan = dataclasses.replace(
        plan, paths=(np.arange(N_WORDS + 1), np.arange(N_WORDS, dtype="i") * 2)
    )
    weights.inputs[:, 0], weights.node_outputs[:, 0] = 1, score
    work = Round(np.array([0, 1], np.int32), 2, [0], [2], [1, 1], 0, 1)
    inner.Worker(weights, plan).train(work)
    expected = (1 - 1 / (1 + np.exp(-score))) * (abs(score) < 6)
    assert weights.node_outputs[0, 0] - np.float32(score) == pytest.approx(expected, abs=7e-4)
    assert work.losses[0] / 2 == pytest.approx(np.logaddexp(0, -score), abs=8e-4)


@pytest.mark.parametrize("whole", [np.int16, np.int32])
def test_merging_adds_cold_rows_and_averages_hot_ones(whole):
    matrix, rows, changes = np.ones((5, 16), np.float32), np.arange(4), np.zeros((4, 5), whole)
    replica = Replica(matrix, 5)
    matrix[:3, :5], matrix[:3, 1], matrix[3, 0] = 5, 0.999, np.inf
    exponents = replica.exponents(np.arange(5))
    assert exponents.tolist() == [129, 129, 129, 255, 0]
    replica.changes(rows, exponents[:4], 16000, changes)
    safe_alphas = np.array([1, 0.05, 0.001, 1], np.float32)
    replica.merge(rows, exponents[:4], 16000, 2 * changes, safe_alphas, 0.1, 0.25)
    np.testing.assert_allclose(matrix[:, 0], [9, 5, 3, np.nan, 1], rtol=1e-6)
    np.testing.assert_allclose(matrix[:3, 1], [0.998, 0.999, 0.9995], rtol=1e-6)
    assert not replica.exponents(rows[:3]).any()


def test_threads_that_merge_at_once_lose_no_change(inner):
    """Scores stay near 0 and the inputs are locked, so the steps add up in any order."""
    tokens = np.random.default_rng(0).integers(N_WORDS, size=120_000).astype(np.int32)
    bounds = np.arange(0, len(tokens) + 1, 4)
    plan = make_plan(Options(sg=1, hs=1, negative=0, sample=0), np.ones(N_WORDS), None, 0)
    plan = dataclasses.replace(
        plan,
        paths=(np.arange(N_WORDS + 1), np.arange(N_WORDS, dtype="i") * 2),
        private_rows={"node_outputs": np.full(N_WORDS, np.inf)},
    )

    def outputs(n_threads):
        inputs, nodes = (aligned_zeros(N_WORDS, 64) for _ in "in")
        inputs[:] = 2**-30
        weights = Weights(64, inputs, None, nodes, locks=np.zeros(N_WORDS, np.float32))
        work = Round(tokens, len(tokens), bounds[:-1], bounds[1:], bounds * 0 + 1, 0, 1)
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(lambda _: inner.Worker(weights, plan).train(work), range(n_threads)))
        return nodes * 2**31

    alone = outputs(1)
    assert alone.min() > 10_000
    np.testing.assert_array_equal(outputs(4), alone)


def test_positions_beyond_32_bits(tmp_path):
    far = 2**32 + 12345
    with open(tmp_path / "sparse", "w+b", buffering=0) as file:
        file.seek(4 * far)
        file.write(np.array([-1, 3, 4, 5, -1], np.int32).tobytes())
        work = Round(file.fileno(), far + 5, [far + 2], [far + 5], [0, 0], 0, 1)
        everything = np.full(9, 2**32 - 1, np.uint32)
        words, windows = Windows(everything, (2, 2), False).draw(work, 0)
    assert [words[first:stop].tolist() for _, first, stop in windows] == [[3, 4, 5]] * 2


def test_rows_beyond_2_to_the_31_values(inner, tmp_path):
    n_words, size = 33_000, 65_536  # sparse files, of which a few rows are touched
    inputs, outputs = (np.memmap(tmp_path / n, "f", "w+", shape=(n_words, size)) for n in "io")
    inputs[-2:] = 0.01
    counts = np.append(np.ones(n_words - 1), 1e30)
    plan = make_plan(Options(sg=1, sample=0, negative=1), counts, None, 0)
    work = Round(np.array([n_words - 2, n_words - 1], np.int32), 2, [0], [2], [0.1, 0.1], 0, 1)
    inner.Worker(Weights(size, inputs, outputs), plan).train(work)
    assert (n_words - 2) * size > 2**31
    np.testing.assert_allclose(outputs[-2], 0.1 * 0.5 * 0.01, rtol=1e-3)


@pytest.mark.parametrize(
    "damage",
    [
        {"inputs": np.zeros((3, 16), np.float32)},
        {"inputs": np.zeros((N_WORDS, 16))},
        {"inputs": np.zeros((N_WORDS, 32), np.float32)[:, ::2]},
        {"inputs": np.broadcast_to(np.float32(0), (N_WORDS, 16))},
        {"inputs": None},
        {"word_outputs": np.zeros((N_WORDS, 32), np.float32)},
        {"node_outputs": np.zeros((5, 16), np.float32)},
        {"vector_size": 17},
        {"locks": np.ones(3, np.float32)},
        {"bags": (np.arange(N_WORDS + 1), np.full(N_WORDS, 999, np.int32))},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_arrays_that_do_not_fit_are_refused(inner, damage):
    weights, plan, _ = setting(16, True, hs=1)
    with pytest.raises((ValueError, TypeError)):
        inner.Worker(dataclasses.replace(weights, **damage), plan)


def test_bad_ids_and_pieces_are_refused(inner):
    weights, plan, tokens = setting(16, True)
    with pytest.raises(ValueError, match="do not fit"):
        Round(tokens, 999, [0], [999], [0, 0], 0, 1)
    tokens[5] = N_WORDS
    with pytest.raises(OSError, match="could not be read"):
        inner.Worker(weights, plan).train(Round(tokens, 70, [0], [70], [0, 0], 0, 1))


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (4, 16), (131, 17), (200, 300)])
def test_cosines_and_best_rows(instruction_set, shape):
    loops = kernels.load("kernels._search", instruction_set)
    matrix = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    scores = np.empty(len(matrix), np.float32)
    loops.cosines(matrix, matrix[0], scores)
    np.testing.assert_allclose(
        scores, matrix @ matrix[0] / np.linalg.norm(matrix, axis=1), atol=1e-5
    )
    (best := loops.Best(1, 5)).add(scores[None], np.zeros(1, np.int64), 0)
    rows = best.lists[1]
    assert rows[rows >= 0].tolist() == np.argsort(-scores)[:5].tolist()
