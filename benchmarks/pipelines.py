"""Two whole jobs beside pandas with gensim: events to neighbours, and documents to a classifier."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import harness
import numpy as np
from harness import SIDES, isolated

OPTIONS = {"sg": 1, "alpha": 0.025, "workers": 2}


def events(n_events: int, n_items: int) -> Any:
    """In order of time. A user keeps to one range of 50 items, with a fifth of strays."""
    import pyarrow as arrow

    random = np.random.default_rng(0)
    n_users, n_ranges = n_events // 20, n_items // 50
    users = random.integers(n_users, size=n_events)
    ranges = (n_ranges * random.random(n_users) ** 1.5).astype(int)[users]
    ranges = np.where(random.random(n_events) < 0.2, random.permutation(ranges), ranges)
    items = 50 * ranges + (50 * random.random(n_events) ** 2).astype(int)
    names = arrow.array([f"item{n}" for n in random.permutation(n_items)])
    times = np.sort(random.integers(30 * 86400 * 10**6, size=n_events)).astype("datetime64[us]")
    return arrow.table({"user": users * 7919, "item": names.take(items), "time": times})


def events_to_table(side: str, path: Path) -> tuple[list[float], float]:
    """Seconds for each stage, and the hit rate at 20 on events that come later."""
    import pandas as pd

    library, marks = harness.library(side), [time.perf_counter()]
    if side == "gensim":
        frame = pd.read_parquet(path).sort_values(["user", "time"])
        corpus = frame.groupby("user")["item"].agg(list).tolist()
    else:
        corpus = library.Sessions(path, by="user", item="item", order="time")
    marks.append(time.perf_counter())
    vectors = library.Word2Vec(corpus, **OPTIONS).wv
    marks.append(time.perf_counter())
    keys = np.array(vectors.index_to_key, object)
    if side == "gensim":
        near = [[other for other, _ in vectors.most_similar(key, topn=20)] for key in keys]
    else:
        near = keys[vectors.neighbours(topn=20).rows].tolist()
    pd.DataFrame({"item": keys, "neighbours": near}).to_parquet(path.with_name("table.parquet"))
    marks.append(time.perf_counter())
    later, table = (
        pd.read_parquet(path.with_name("later.parquet")),
        dict(zip(keys, near, strict=True)),
    )
    pairs = later.assign(before=later.groupby("user")["item"].shift()).dropna()
    hits = [b in table.get(a, ()) for a, b in zip(pairs["before"], pairs["item"], strict=True)]
    return np.diff(marks).tolist(), float(np.mean(hits))


def split_events(folder: Path, n_events: int) -> None:
    from pyarrow import parquet

    table = events(n_events + n_events // 50, n_events // 100)
    parquet.write_table(table[:n_events], folder / "events.parquet")
    parquet.write_table(table[n_events:], folder / "later.parquet")


def documents_to_classifier(side: str, path: str) -> tuple[float, float]:
    """Seconds, and the macro-F1 on every tenth document, which is held out."""
    from sklearn.linear_model import RidgeClassifier
    from sklearn.metrics import f1_score
    from sklearn.pipeline import make_pipeline

    lines = [line.split("\t", 1) for line in Path(path).read_text("utf-8").split("\n") if line]
    held_labels, held_texts = zip(*lines[::10], strict=True)
    del lines[::10]
    (labels, texts), classifier = zip(*lines, strict=True), RidgeClassifier(class_weight="balanced")
    if side != "gensim":
        from word2vec_fast.sklearn import Word2VecVectorizer

        steps = make_pipeline(Word2VecVectorizer(**OPTIONS), classifier)
        seconds, found = (
            harness.timed(lambda: steps.fit(texts, labels))[0],
            steps.predict(held_texts),
        )
        return seconds, f1_score(held_labels, found, average="macro")
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    def features(documents: list[list[str]]) -> np.ndarray:
        return np.array([vectors.get_mean_vector(words or [""]) for words in documents])

    started, tokens = time.perf_counter(), list(map(simple_preprocess, texts))
    vectors = Word2Vec(tokens, **OPTIONS).wv
    classifier.fit(features(tokens), labels)
    seconds = time.perf_counter() - started
    found = classifier.predict(features(list(map(simple_preprocess, held_texts))))
    return seconds, f1_score(held_labels, found, average="macro")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="0 leaves this job out")
    parser.add_argument("--documents", help="a label, a tab and a raw text on each line")
    given = parser.parse_args()
    harness.heading("Job", "Ours", "pandas and gensim", "Ratio", "Our quality", "Theirs")
    if given.events:
        with tempfile.TemporaryDirectory() as folder:
            isolated(split_events, Path(folder), given.events)
            path = Path(folder, "events.parquet")
            (ours, our_hits), (theirs, hits) = (isolated(events_to_table, s, path) for s in SIDES)
        name = f"{given.events:,} events to a top-20 table"
        harness.comparison(name, sum(ours), sum(theirs), f"{our_hits:.3f}", f"{hits:.3f}")
        for stage in zip(
            ("Reading and grouping", "Training", "The table"), ours, theirs, strict=True
        ):
            harness.comparison(*stage, "", "")
    if given.documents:
        ours, theirs = (isolated(documents_to_classifier, s, given.documents) for s in SIDES)
        scores = f"{ours[1]:.3f}", f"{theirs[1]:.3f}"
        harness.comparison("Raw documents to a classifier", ours[0], theirs[0], *scores)


if __name__ == "__main__":
    main()
