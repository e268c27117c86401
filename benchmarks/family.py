"""Every model side by side, and GloVe, LDA and subwords beside their peers."""

import argparse
import itertools
import subprocess
import tempfile
import time
from pathlib import Path

import harness
from harness import isolated, timed

MODELS = ("skip-gram", "cbow", "fasttext", "glove", "ppmi", "hal", "lsa", "lda")
TOPICS = {"n_topics": 100, "min_count": 5, "drop_commonest": 100, "workers": 2}


def report(name: str, usage: harness.Usage, vectors: Path) -> None:
    scores = harness.score_cells(isolated(harness.scores_of_file, vectors))
    harness.row(name, harness.duration(usage.seconds), round(usage.peak_mb), *scores)


def stanford_glove(programs: Path, corpus: str, folder: Path) -> harness.Usage:
    """Its four programs, with our defaults. They leave counts.bin, vocab.txt and glove.txt."""
    vocabulary, usages = ["-vocab-file", "vocab.txt"], []
    training = ["-input-file", "shuffled.bin", "-save-file", "glove", "-threads", 2, "-iter", 15]
    for program, source, target, flags in (
        ("vocab_count", corpus, "vocab.txt", ["-min-count", 5]),
        ("cooccur", corpus, "counts.bin", [*vocabulary, "-window-size", 10]),
        ("shuffle", folder / "counts.bin", "shuffled.bin", []),
        ("glove", corpus, "log", [*vocabulary, *training, "-x-max", 10, "-vector-size", 100]),
    ):
        with open(source, "rb") as given, open(folder / target, "wb") as out:
            streams = {"stdin": given, "stdout": out, "stderr": subprocess.DEVNULL}
            usages.append(harness.run_command(programs / program, *flags, cwd=folder, **streams))
    return harness.Usage(sum(u.seconds for u in usages), max(u.peak_mb for u in usages))


def compare_counts(corpus: str, folder: Path) -> str:
    import numpy as np
    from scipy import sparse

    from word2vec_fast import Cooccurrence

    ours = Cooccurrence(corpus_file=corpus, window=10, weighting="harmonic")
    words = (line.split(" ")[0] for line in (folder / "vocab.txt").read_text().split("\n")[:-1])
    rows = np.array([0, *map(ours.key_to_index.get, words)], np.int32)
    cells = np.fromfile(folder / "counts.bin", "i4,i4,f8")
    theirs = sparse.csr_array((cells["f2"], (rows[cells["f0"]], rows[cells["f1"]])))
    if not np.array_equal(theirs.indices, ours.counts.indices):
        return f"The cells differ: ours has {ours.counts.nnz:,}, and Stanford's {theirs.nnz:,}."
    error = abs(ours.counts.data / theirs.data - 1).max()
    return f"Both have the same {theirs.nnz:,} cells, whose counts are within {error:.0e}."


def tomotopy_lda(corpus: str, n_sweeps: int) -> tuple[float, float, float]:
    """Seconds in all and of sampling, and the log-likelihood by our formula."""
    import numpy as np
    import tomotopy
    from scipy import sparse

    from word2vec_fast.counts.topics import log_likelihood
    from word2vec_fast.options import TopicOptions

    started, model = time.perf_counter(), tomotopy.LDAModel(k=100, min_cf=5, rm_top=100, seed=1)
    model.optim_interval = 0  # so that both have the same priors
    with open(corpus, encoding="utf-8") as file:
        for words in filter(None, map(str.split, file)):
            model.add_doc(words)
    model.train(0, workers=2)
    sampling, seconds = (
        timed(lambda: model.train(n_sweeps, workers=2))[0],
        time.perf_counter() - started,
    )
    parts = [(np.array(d.words), np.array(d.topics)) for d in model.docs]
    words, topics = map(np.concatenate, zip(*parts, strict=True))
    owners = np.arange(len(parts)).repeat([len(part) for part, _ in parts])
    ones, is_used = np.ones((topics >= 0).sum()), topics >= 0
    pairs = (topics[is_used], words[is_used]), (owners[is_used], topics[is_used])
    counts = (sparse.csr_array((ones, pair)) for pair in pairs)
    return seconds, sampling, log_likelihood(*counts, TopicOptions(alpha=0.1))


def our_lda(corpus: str, n_sweeps: int) -> tuple[float, float]:
    from word2vec_fast import LDA

    seconds, model = timed(lambda: LDA(corpus_file=corpus, epochs=n_sweeps, **TOPICS))
    return seconds, model.log_likelihood


def race_to_a_likelihood(corpus: str, n_sweeps: int) -> None:
    harness.heading("LDA", "Sweeps", "Time", "Log-likelihood a token")
    seconds, sampling, target = isolated(tomotopy_lda, corpus, n_sweeps)
    times = f"{harness.duration(seconds)} ({harness.duration(sampling)} sampling)"
    harness.row("tomotopy", n_sweeps, times, f"{target:.3f}")
    for n in itertools.count(n_sweeps, n_sweeps // 5):
        seconds, reached = isolated(our_lda, corpus, n)
        harness.row("word2vec_fast", n, harness.duration(seconds), f"{reached:.3f}")
        if reached >= target or n > 2 * n_sweeps:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=lambda path: str(Path(path).resolve()), help="plain text")
    parser.add_argument("--models", nargs="*", choices=MODELS, default=MODELS)
    parser.add_argument("--glove", type=Path, help="the folder of Stanford's four programs")
    parser.add_argument("--fasttext", help="the path of the fasttext program")
    parser.add_argument("--tomotopy", type=int, metavar="SWEEPS", help="that set the target")
    given = parser.parse_args()

    harness.heading("Model", "Time", "Peak MB", *harness.SCORE_TITLES)
    with tempfile.TemporaryDirectory() as name:
        folder, ours = Path(name), [harness.our_command("word2vec-fast"), "train", given.corpus]
        for model in given.models:
            flags = ["--model", model, "--output", output := folder / "ours.bin", "--workers", 2]
            report(
                model,
                harness.run_command(*ours, *flags, *["--drop-commonest", 100] * (model == "lda")),
                output,
            )
        if given.fasttext:
            flags = ["-input", given.corpus, "-output", folder / "subwords", "-thread", 2]
            usage = harness.run_command(given.fasttext, "skipgram", *flags, "-verbose", 0)
            report("The fasttext program", usage, folder / "subwords.vec")
        if given.glove:
            usage = stanford_glove(given.glove.resolve(), given.corpus, folder)
            report("Stanford's GloVe", usage, folder / "glove.txt")
            print(f"\n{isolated(compare_counts, given.corpus, folder)}")
    if given.tomotopy:
        race_to_a_likelihood(given.corpus, given.tomotopy)


if __name__ == "__main__":
    main()
