"""The parts of `pipelines.py`, each beside what it replaces."""

import argparse
import itertools
import tempfile
from collections import deque
from pathlib import Path

import harness
import numpy as np
from harness import comparison, isolated, median_seconds, timed
from pipelines import events

import word2vec_fast as ours


def grouping(n_events: int) -> None:
    import polars

    in_order = polars.from_arrow(events(n_events, max(n_events // 100, 100)))
    for name, frame in (
        ("in order", in_order),
        ("shuffled", in_order.sample(fraction=1, shuffle=True)),
    ):
        comparison(
            f"`Sessions` of {n_events:,} events, {name}; Polars' sort and group",
            median_seconds(lambda f=frame: ours.Sessions(f, "user", "item", "time"), 3),
            median_seconds(lambda f=frame: f.sort("user", "time").group_by("user").agg("item"), 3),
        )


def filtering() -> None:
    matrix = np.random.default_rng(0).standard_normal((100_000, 100), np.float32)
    vectors = ours.KeyedVectors.from_arrays(map("item{}".format, range(len(matrix))), matrix)
    for step in (1, 2, 100):
        few = vectors.subset(vectors.index_to_key[::step])
        comparison(
            f"A query among a subset of {len(few):,}; all 100,000",
            median_seconds(lambda few=few: vectors.most_similar("item7", among=few)),
            median_seconds(lambda: vectors.most_similar("item7")),
        )
    harness.row(
        "Exact top 20 for all of 100,000 × 100",
        harness.duration(timed(lambda: vectors.neighbours(topn=20))[0]),
        "",
        "",
    )


def approximating(n_items: int) -> None:
    """For every tenth key. The exact time is scaled from a twentieth of those."""
    sessions = ours.Sessions(events(20 * n_items, n_items), "user", "item", "time")
    compare_searches(ours.Word2Vec(sessions, sg=1, min_count=1, epochs=3).wv)


def compare_searches(vectors: ours.KeyedVectors) -> None:
    asked = vectors.index_to_key[::10]
    seconds, found = timed(lambda: vectors.neighbours(asked, 20, approximate=True))
    exact = 20 * timed(lambda: vectors.neighbours(asked[::20], 20))[0]
    name = f"Approximate top 20 for {len(asked):,} of {len(vectors):,}"
    comparison(f"{name}, recall {found.recall:.3f}; exact", seconds, exact)


def text(corpus: str) -> None:
    def counting(**options: bool) -> float:
        return timed(lambda: ours.Word2Vec(**options).build_vocab(corpus_file=corpus))[0]

    speed = Path(corpus).stat().st_size / 1e6 / (seconds := counting(normalize=True))
    comparison(f"`build_vocab` with `normalize`, {speed:.0f} MB/s; without", seconds, counting())
    phrases = ours.Phrases(corpus_file=corpus).freeze()
    joined = phrases[ours.LineSentence(corpus)]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(" ".join(words) + "\n" for words in joined)
        file.flush()
        seconds, model = timed(lambda: ours.Word2Vec(joined))
        comparison(
            "CBOW on joined phrases; on a file of them",
            seconds,
            timed(lambda: ours.Word2Vec(corpus_file=file.name))[0],
        )
    theirs, lines = (
        ours.to_gensim(model.wv),
        list(itertools.islice(ours.LineSentence(corpus), 50_000)),
    )
    for n in (10, len(lines)):
        comparison(
            f"`document_vectors` of {n:,} lines; gensim's `get_mean_vector`",
            median_seconds(lambda n=n: model.wv.document_vectors(lines[:n])),
            median_seconds(lambda n=n: deque(map(theirs.get_mean_vector, lines[:n]), 0)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file")
    parser.add_argument("--items", type=int, default=1_000_000, help="to search approximately")
    given = parser.parse_args()
    harness.heading("Job; what it is set beside", "Time", "That", "Ratio")
    for job, *arguments in (
        [grouping, 10_000],
        [grouping, 10_000_000],
        [filtering],
        [text, given.corpus],
    ):
        isolated(job, *arguments)
    if given.items:
        isolated(approximating, given.items)


if __name__ == "__main__":
    main()
