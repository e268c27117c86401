"""A quick, seeded part of the quality panel in `benchmarks/`, and what its judge can see."""

import functools

import judge
import planted
import pytest
from lockstep import many_cores

from word2vec_fast import LineSentence, Word2Vec
from word2vec_fast.training import shortcuts
from word2vec_fast.training.weights import open_weights

QUICK_MARGIN = 0.03  # for one trial, of two seeds


@functools.cache
def task_of(name):
    return planted.STRUCTURES[name]()


@pytest.fixture
def plans(monkeypatch):
    """The plan of each run in the default mode."""
    made, original = [], shortcuts.with_shortcuts

    def with_shortcuts(*arguments):
        made.append(original(*arguments))
        return made[-1]

    monkeypatch.setattr(shortcuts, "with_shortcuts", with_shortcuts)
    return made


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("circle", {}),
        ("circle", {"sg": 1}),
        ("circle", {"cbow_mean": 0}),
        ("clusters", {"ns_exponent": -0.5}),
        ("clusters", {"sg": 1, "negative": 1}),
        ("ring walks", {"hs": 1}),
        ("ring walks", {"cbow_mean": 0, "workers": 4, "epochs": 10}),
        ("topics", {"window": 100, "epochs": 2}),
        ("topics", {"sg": 1, "workers": 16, "epochs": 27, "vector_size": 16}),
        ("best sellers", {"sg": 1, "workers": 16, "epochs": 20, "vector_size": 16}),
        ("dominant token", {"sample": 0}),
        ("grammar", {"sg": 1, "window": 1}),
        ("prefixed ids", {"vector_size": 32, "epochs": 7}),
    ],
    ids=str,
)
def test_the_default_mode_learns_as_well_as_the_exact_one(name, options):
    default, exact = (judge.run_trial(task_of(name), options, t, 0) for t in ("default", "exact"))
    assert 0.3 < exact["right"] < 0.995
    assert default["right"] > exact["right"] - QUICK_MARGIN
    assert default[judge.AGREEMENT] > exact[judge.AGREEMENT] - QUICK_MARGIN


@pytest.mark.parametrize(("handicap", "is_behind"), [({}, False), ({"alpha": 0.035}, True)])
def test_the_judge_tells_a_worse_trainer_from_noise(handicap, is_behind):
    def trial_of(trainer, number):
        options = {"vector_size": 16} | (handicap if trainer == "default" else {})
        return judge.run_trial(task_of("clusters"), options, trainer, number)

    assert any(found.is_behind for found in judge.compare(trial_of)) == is_behind


@functools.cache
def score_of(workers, in_lockstep, **options):
    task = task_of("small shop")
    with many_cores(in_lockstep):
        model = Word2Vec(task.corpus, workers=workers, vector_size=16, **task.options, **options)
    return task.score(model.wv)["right"]


@pytest.mark.parametrize(
    ("workers", "epochs", "in_lockstep", "options"),
    [
        (*run, options)
        for run in [(2, 12, False), (2, 12, True), (16, 66, False), (16, 66, True), (64, 66, True)]
        for options in [{"sg": 1}, {}, {"hs": 1, "negative": 0}]
        if "sg" not in options or run[0] == 2 or run == (16, 66, True)  # the others take long
    ],
    ids=str,
)
def test_private_rows_cost_no_quality(plans, workers, epochs, in_lockstep, options):
    """Each run is long enough for that many workers to keep private rows."""
    score = score_of(workers, in_lockstep, epochs=epochs, **options)
    for name, rows in plans[0].private_rows.items():
        assert len(rows) == 0 if name == "inputs" else len(rows) >= 4
    assert len(plans[0].private_rows) == 2
    assert score > score_of(1, False, epochs=epochs, **options) - QUICK_MARGIN > 0.3


@pytest.mark.parametrize("name", ["best sellers", "popular items"])
def test_input_rows_that_drive_a_short_run_are_not_damped(plans, many_cpus, name):
    task = task_of(name)
    options = task.options | {"workers": 2, "vector_size": 8, "epochs": 3}
    Word2Vec(task.corpus, **options)
    assert not len(plans[0].private_rows["inputs"]) and len(plans[0].private_rows["word_outputs"])
    assert plans[0].pairs_in_flight <= 2
    assert Word2Vec(task.corpus, deterministic=True, **options).trained_with["workers"] == 1


def test_more_than_two_lanes_of_cbow_hold_half_as_much_unmerged():
    model = Word2Vec(sample=0)
    model.build_vocab_from_freq(dict.fromkeys(map(str, range(2100)), 100))
    data, options = model._data, model.options
    run = open_weights(data.inputs, data.outputs, options, False), model.alpha, 1e9
    plan = shortcuts.with_shortcuts(data.plan(options), options, *run, 1)
    two, many = (shortcuts.in_lanes(plan, *run, n_workers) for n_workers in (2, 16))
    assert (two.n_lanes, many.n_lanes) == (2, 5)
    assert 5 * many.chunk_tokens == pytest.approx(two.chunk_tokens, abs=10)


@pytest.mark.parametrize(
    ("options", "floor"),
    [({"sg": 1}, 0.3), ({}, 0.25), ({"sg": 1, "hs": 1, "negative": 0}, 0.35)],
    ids=str,
)
def test_two_threads_learn_text_as_one_does(datapath, many_cpus, plans, options, floor):
    articles = list(LineSentence(datapath("head500.noblanks.cor"), 100))
    held_out, rest = articles[::20], [words for i, words in enumerate(articles) if i % 20]
    one, two = (Word2Vec(rest, vector_size=32, epochs=15, workers=n, **options) for n in (1, 2))
    assert all(map(len, plans[1].private_rows.values())) and plans[1].private_rows
    assert two.wv.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0] > floor
    assert two.evaluate_loss(held_out) < 1.015 * one.evaluate_loss(held_out)
