"""Graph walks, purchases and Python corpora, through the interface that both libraries share."""

import argparse
import contextlib
import statistics
from typing import Any

import harness
import numpy as np
import tasks
from harness import SIDES, isolated
from lockstep import many_cores


def fit(side: str, corpus: Any, workers: int, **options: Any) -> tuple[float, Any]:
    model_type = harness.library(side).Word2Vec
    with many_cores(in_lockstep=True) if workers > 2 else contextlib.nullcontext():
        return harness.timed(lambda: model_type(corpus, workers=workers, **options).wv)


def graph(
    side: str, path: str, seed: int, workers: int, as_array: bool = False
) -> tuple[float, float]:
    task = tasks.graph(path)
    corpus = np.array(task.corpus, np.int64) if as_array else task.corpus
    seconds, vectors = fit(side, corpus, workers, sg=1, seed=seed, **task.options)
    return seconds, 100 * task.score(vectors.with_text_keys() if as_array else vectors)["F1"]


def purchases(side: str, path: str, seed: int, workers: int) -> tuple[float, float]:
    task = tasks.purchases(path)
    options = {"sg": 1, "alpha": 0.025, "epochs": 20, "seed": seed} | task.options
    seconds, vectors = fit(side, task.corpus, workers, **options)
    return seconds, 100 * task.score(vectors)["hit rate"]


class Lines:
    def __init__(self, path: str) -> None:
        self.path = path

    def __iter__(self) -> Any:
        with open(self.path, encoding="utf-8") as file:
            yield from map(str.split, file)


def text(side: str, path: str, seed: int, workers: int, as_list: bool) -> tuple[float, float]:
    corpus = list(Lines(path)) if as_list else Lines(path)
    seconds, vectors = fit(side, corpus, workers, alpha=0.05, seed=seed)
    return seconds, harness.scores(vectors)[0]


def loss_cost(path: str, sg: int) -> tuple[float, float]:
    """Seconds with and without `compute_loss`: the best of alternating runs on one thread."""
    model = harness.library(SIDES[0]).Word2Vec(sg=sg, workers=1, epochs=1)
    model.build_vocab(corpus_file=path)
    times = [
        harness.timed(lambda on=on: model.train(corpus_file=path, compute_loss=on))[0]
        for on in (True, False) * 3
    ]
    return min(times[::2]), min(times[1::2])


def measure(job: Any, side: str, path: str, n_seeds: int, *options: Any) -> tuple[float, str]:
    runs = [isolated(job, side, path, seed + 1, *options) for seed in range(n_seeds)]
    return statistics.median(
        run[0] for run in runs
    ), f"{statistics.mean(run[1] for run in runs):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", help="BlogCatalog, as a .mat file")
    parser.add_argument("--purchases", help="one customer's items a line")
    parser.add_argument("--corpus", help="a plain text file")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()

    harness.heading("Job", "Ours", "gensim", "Ratio", "Our quality", "gensim's")
    for name, job, path, n_seeds, options in (
        ("Graph", graph, given.graph, given.seeds, ()),
        ("Purchases", purchases, given.purchases, given.seeds, ()),
        ("Text as a list of lists, CBOW", text, given.corpus, 1, (True,)),
        ("Text from a re-read iterable, CBOW", text, given.corpus, 1, (False,)),
    ):
        if not path:
            continue
        ours, theirs = (measure(job, side, path, n_seeds, 2, *options) for side in SIDES)
        harness.comparison(name, ours[0], theirs[0], ours[1], theirs[1])
        if job is graph:
            ours = measure(job, SIDES[0], path, n_seeds, 2, True)
            harness.comparison("Graph, ours from an array", ours[0], theirs[0], ours[1], theirs[1])
            alone = isolated(job, SIDES[0], path, 1, 1)[0]
            gains = [alone / isolated(job, SIDES[0], path, seed, 2)[0] for seed in range(3)]
            gain = f"{statistics.median(gains):.2f}× (worst {min(gains):.2f}×)"
            harness.row(
                "Graph, 1 worker, and the gain of 2", harness.duration(alone), "", gain, "", ""
            )
        if job is not text:
            quality = measure(job, SIDES[0], path, n_seeds, 16)[1]
            harness.row(f"{name}, 16 workers in lockstep", "", "", "", quality, "")
    if given.corpus:
        harness.heading("One epoch, one thread", "With loss", "Without", "Cost")
        for name, sg in (("Skip-gram", 1), ("CBOW", 0)):
            on, off = isolated(loss_cost, given.corpus, sg)
            harness.row(name, harness.duration(on), harness.duration(off), f"{on / off - 1:.1%}")


if __name__ == "__main__":
    main()
