"""Training beside gensim on shapes far from the usual, to find the worst ratio."""

import argparse
import itertools
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness
from harness import SIDES, isolated, median_seconds

MILLION = "a million words × 300, one epoch"
# name: (tokens, options). Sizes keep each gensim run to a few seconds.
CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "usual": (1_000_000, {}),
    "16 dimensions": (1_000_000, {"vector_size": 16}),
    "37 dimensions": (1_000_000, {"vector_size": 37}),
    "1,000 dimensions": (400_000, {"vector_size": 1000}),
    "window 1": (2_000_000, {"window": 1}),
    "window 500": (100_000, {"window": 500, "alpha": 0.005}),
    "1 negative": (1_500_000, {"negative": 1}),
    "50 negatives": (300_000, {"negative": 50}),
    "hierarchical softmax": (600_000, {"hs": 1, "negative": 0}),
    "`sample=0`": (1_000_000, {"sample": 0}),
    "30 words": (2_000_000, {"max_final_vocab": 30, "sample": 0}),
    "3-token sentences": (2_000_000, {"length": 3}),
    MILLION: (0, {"vector_size": 300, "min_count": 1, "epochs": 1}),
    "1,000 tokens": (1_000, {"min_count": 1}),
}


def write_sample(corpus: str, path: Path, n_tokens: int, length: int | None) -> None:
    """Lines from the second half of the corpus, or its words in sentences of one length."""
    with open(corpus, "rb") as source, open(path, "wb") as sample:
        source.seek(Path(corpus).stat().st_size // 2)
        for words in itertools.islice(map(bytes.split, source), 1, None):
            step = length or len(words) or 1
            sample.writelines(
                b" ".join(words[i : i + step]) + b"\n" for i in range(0, len(words), step)
            )
            if (n_tokens := n_tokens - len(words)) <= 0:
                return


def train(side: str, path: Path, options: dict[str, Any]) -> tuple[float, float]:
    """Seconds, and the fit: how often a word scores its true successor above a random token."""
    import numpy as np

    model_type = harness.library(side).Word2Vec
    seconds, model = harness.timed(lambda: model_type(corpus_file=str(path), workers=2, **options))
    if model.hs or model.window > 100 or len(model.wv) >= 1e6:  # where the fit is chance
        return seconds, float("nan")
    index = model.wv.key_to_index
    rows = np.array([index[word] for word in path.read_text().split()[:50_000] if word in index])
    others = np.random.default_rng(0).permutation(rows[1:])
    margins = (model.wv.vectors[rows[:-1]] * (model.syn1neg[rows[1:]] - model.syn1neg[others])).sum(
        1
    )
    return seconds, 100 * np.mean((margins > 0) + (margins == 0) / 2)


def write_million_words(path: Path) -> None:
    """Each occurs four times, in no order, so that no row stays in cache."""
    import numpy as np

    np.savetxt(path, np.random.default_rng(0).permutation(4_000_000).reshape(-1, 20) // 4, "%d")


def other_jobs(side: str, corpus: str, sample: Path) -> dict[str, float]:
    library = harness.library(side)
    model = library.Word2Vec(workers=2)
    lines = [line.split() for line in sample.read_text().splitlines()]
    return {
        "`build_vocab` on the whole corpus": harness.timed(
            lambda: model.build_vocab(corpus_file=corpus)
        )[0],
        "`train` on 1,000 more tokens": median_seconds(
            lambda: model.train(lines, total_examples=len(lines), epochs=1)
        ),
        "`predict_output_word`": median_seconds(lambda: model.predict_output_word(lines[-1])),
        "`Phrases` on 1,000 tokens": median_seconds(lambda: library.Phrases(lines)[lines[0]]),
        "Load a small fastText model": median_seconds(
            lambda: library.load_facebook_vectors(harness.test_data("lee_fasttext_new.bin"))
        ),
    }


def whole_process(module: str, path: Path) -> float:
    code = f"from {module} import Word2Vec; Word2Vec(corpus_file='{path}', min_count=1)"
    return median_seconds(lambda: harness.run_command(sys.executable, "-c", code), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file of 40 MB or more, with many lines")
    parser.add_argument("--only", default="", help="a pattern for the shapes' names")
    given = parser.parse_args()
    harness.heading("Two epochs", "Ours", "gensim", "Ratio", "Our fit", "gensim's")
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder, "sample.txt")
        for name, (n_tokens, changes) in CASES.items():
            if not re.search(given.only, name):
                continue
            changes = dict(changes)
            write_sample(given.corpus, sample, n_tokens, changes.pop("length", None))
            if name == MILLION:
                isolated(write_million_words, sample)
            for model, sg, alpha in (("Skip-gram", 1, 0.025), ("CBOW", 0, 0.05)):
                options = {"sg": sg, "alpha": alpha, "epochs": 2} | changes
                ours, theirs = (isolated(train, side, sample, options) for side in SIDES)
                fits = (f"{fit:.1f}".replace("nan", "") for fit in (ours[1], theirs[1]))
                harness.comparison(f"{model}, {name}", ours[0], theirs[0], *fits)
        write_sample(given.corpus, sample, 1_000, None)

        harness.heading("Other jobs", "Ours", "gensim", "Ratio")
        ours, theirs = (isolated(other_jobs, side, given.corpus, sample) for side in SIDES)
        for name in ours:
            harness.comparison(name, ours[name], theirs[name])
        times = (whole_process(module, sample) for module in ("word2vec_fast", "gensim.models"))
        harness.comparison("A process that imports, and trains on 1,000 tokens", *times)
    harness.heading("Start-up", "Time")
    for code in (
        "import numpy",
        "import word2vec_fast",
        "from word2vec_fast import Word2Vec",
        "import gensim",
    ):
        seconds = median_seconds(lambda code=code: harness.run_command(sys.executable, "-c", code))
        harness.row(f"`{code}`", harness.duration(seconds))


if __name__ == "__main__":
    main()
