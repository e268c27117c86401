"""Subwords beside fastText, the count-based baseline, and the full softmax."""

import argparse
import tempfile
from pathlib import Path

import harness


def counts(corpus: str) -> tuple[float, float, float, list[float]]:
    from word2vec_fast import Cooccurrence

    counting, found = harness.timed(lambda: Cooccurrence(corpus_file=corpus))
    factorising, vectors = harness.timed(lambda: found.factorize(100))
    return counting, counting + factorising, harness.peak_mb(), harness.scores(vectors)


def softmax(corpus: str, use_softmax: bool) -> tuple[float, float, list[float]]:
    from word2vec_fast import Word2Vec

    options = {"softmax": use_softmax, "max_final_vocab": 2000, "epochs": 1}
    seconds, model = harness.timed(lambda: Word2Vec(corpus_file=corpus, **options))
    return seconds, harness.peak_mb(), harness.scores(model.wv)


def report(name: str, seconds: float, peak: float, scores: list[float]) -> None:
    harness.row(name, harness.duration(seconds), round(peak), *harness.score_cells(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file")
    parser.add_argument("--fasttext", help="the path of the fasttext program")
    parser.add_argument("--epochs", type=int, default=1, help="for subwords")
    parser.add_argument("--softmax", action="store_true")
    given = parser.parse_args()

    harness.heading("Model", "Time", "Peak MB", *harness.SCORE_TITLES)
    counting, *whole = harness.isolated(counts, given.corpus)
    harness.row("`Cooccurrence`, counting", harness.duration(counting), "", "", "", "")
    report("`Cooccurrence`, with `factorize(100)`", *whole)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "model")
        # Both write the words' vectors and the whole model, with fastText's defaults.
        ours = [harness.our_command("word2vec"), "-train", given.corpus, "-output", f"{out}.vec"]
        ours += ["-cbow", 0, "-alpha", 0.05, "-sample", 1e-4, "-minn", 3, "-maxn", 6, "-threads", 2]
        commands = {"Subwords, ours": [*ours, "-iter", given.epochs, "-checkpoint", f"{out}.whole"]}
        if given.fasttext:
            theirs = [given.fasttext, "skipgram", "-input", given.corpus, "-output", out]
            commands["Subwords, fastText"] = [
                *theirs,
                "-epoch",
                given.epochs,
                "-thread",
                2,
                "-verbose",
                0,
            ]
        for name, command in commands.items():
            usage = harness.run_command(*command)
            report(name, *usage, harness.isolated(harness.scores_of_file, f"{out}.vec"))
    for name in ("full softmax", "negatives") if given.softmax else ():
        results = harness.isolated(softmax, given.corpus, name == "full softmax")
        report(f"CBOW on 2,000 words, {name}", *results)


if __name__ == "__main__":
    main()
