"""More workers must not mean worse vectors."""

import pytest
from lockstep import many_cores

from word2vec_fast import LineSentence, Word2Vec
from word2vec_fast.training import schedule, shortcuts

# The loss on held-out text, relative to one worker's, may be this much higher.
ALLOWED = 1.015
MODELS = {
    "skip-gram": ({"sg": 1}, 0.3),
    "cbow": ({}, 0.25),
    "tree": ({"sg": 1, "hs": 1, "negative": 0}, 0.35),
}


@pytest.fixture(scope="module")
def measure(datapath):
    """(WordSim-353, held-out loss) after training on a small part of Wikipedia."""
    articles = list(LineSentence(datapath("head500.noblanks.cor"), 100))
    held_out, rest = articles[::20], [words for i, words in enumerate(articles) if i % 20]

    def scores(**options):
        model = Word2Vec(rest, vector_size=32, epochs=15, **options)
        spearman = model.wv.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0]
        return spearman, model.evaluate_loss(held_out)

    return scores


@pytest.fixture(scope="module", params=MODELS)
def alone(request, measure):
    options, floor = MODELS[request.param]
    spearman, loss = measure(workers=1, **options)
    assert spearman > floor
    return options, floor, loss


@pytest.mark.parametrize("in_lockstep", [False, True])
@pytest.mark.parametrize("workers", [2, 16, 64])
def test_quality_holds_with_more_workers(measure, alone, workers, in_lockstep):
    options, floor, loss_alone = alone
    with many_cores(in_lockstep):
        spearman, loss = measure(workers=workers, **options)
    assert spearman > floor and loss < ALLOWED * loss_alone


def test_private_rows_stay_stable_at_the_staleness_of_a_long_run(measure, alone, monkeypatch):
    """A corpus this small merges early, or shares its rows plainly, unless forced not to."""
    options, floor, loss_alone = alone
    monkeypatch.setattr(shortcuts, "UNMERGED_SHARE", 1)
    monkeypatch.setattr(schedule, "LEAST_CHUNKS", 1)
    with many_cores(in_lockstep=True):
        spearman, loss = measure(workers=16, **options)
    assert spearman > floor and loss < 1.03 * loss_alone
