"""Loading the models of other tools, beside gensim."""

import argparse
import tempfile
from pathlib import Path

import harness


def make_files(folder: Path, n_words: int, n_buckets: int, size: int) -> None:
    """Untrained models: the values do not change the time."""
    import numpy as np

    import word2vec_fast as ours

    letters = np.random.default_rng(0).integers(97, 123, (n_words, 8), np.uint8)
    counts = dict.fromkeys(letters.view("S8").ravel().astype(str).tolist(), 9)
    for model in (
        ours.Word2Vec(vector_size=size),
        ours.FastText(vector_size=size, bucket=n_buckets),
    ):
        model.build_vocab_from_freq(counts)
        if isinstance(model, ours.FastText):
            ours.save_facebook_model(model, folder / "fastText")
        else:
            ours.to_gensim(model).save(str(folder / "gensim"))


def load(side: str, path: Path) -> tuple[float, float]:
    library = harness.library(side)
    read = library.load_facebook_vectors if path.name == "fastText" else library.Word2Vec.load
    return harness.timed(lambda: read(str(path)))[0], harness.peak_mb()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=500_000)
    parser.add_argument("--buckets", type=int, default=2_000_000)
    parser.add_argument("--size", type=int, default=300)
    given = parser.parse_args()
    harness.heading("File of", "Ours", "gensim", "Ratio", "Our MB", "Its MB")
    with tempfile.TemporaryDirectory() as folder:
        harness.isolated(make_files, Path(folder), given.words, given.buckets, given.size)
        for name in ("fastText", "gensim"):
            mine, theirs = (harness.isolated(load, s, Path(folder, name)) for s in harness.SIDES)
            harness.comparison(name, mine[0], theirs[0], round(mine[1]), round(theirs[1]))


if __name__ == "__main__":
    main()
