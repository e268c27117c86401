"""Size: long corpora, many distinct words, and counts and matrices past 32 bits."""

import argparse
import gzip
import subprocess
import tempfile
from pathlib import Path

import harness
from harness import SIDES, duration, isolated, row


def in_memory(corpus: str, copies: int) -> tuple[float, float, list[float]]:
    """The same run with the ids held in memory."""
    from word2vec_fast import Word2Vec
    from word2vec_fast.system import spool

    spool.SPOOL_MEMORY_BYTES = 1 << 62
    seconds, model = harness.timed(
        lambda: Word2Vec(corpus_file=corpus, min_count=5 * copies, epochs=1)
    )
    return seconds, harness.peak_mb(), harness.scores(model.wv)


def write_copies(corpus: str, folder: Path, copies: int) -> None:
    data = Path(corpus).read_bytes()
    packed = gzip.compress(data, 1)
    (folder / "parts").mkdir()
    with open(folder / "long.txt", "wb") as plain, open(folder / "long.gz", "wb") as compressed:
        for i in range(copies):
            plain.write(data)
            compressed.write(packed)
            (folder / "parts" / str(i)).symlink_to(Path(corpus).resolve())
    subprocess.run(["sync"], check=True)


def long_corpus(corpus: str, folder: Path, copies: int = 10) -> None:
    isolated(write_copies, corpus, folder, copies)
    harness.heading("One CBOW epoch", "Time", "Peak MB", "Analogies")

    def train(name: str, path: object, n: int, **options: object) -> None:
        flags = [
            "-train",
            path,
            "-output",
            folder / "out",
            "-binary",
            1,
            "-iter",
            1,
            "-min-count",
            5 * n,
        ]
        seconds, peak = harness.run_command(harness.our_command("word2vec"), *flags, **options)
        row(
            name,
            duration(seconds),
            round(peak),
            f"{isolated(harness.scores_of_file, folder / 'out')[0]:.1f}",
        )

    train("The corpus once", corpus, 1)
    seconds, peak, scores = isolated(in_memory, folder / "long.txt", copies)
    row(
        f"{copies} times over, ids forced into memory",
        duration(seconds),
        round(peak),
        f"{scores[0]:.1f}",
    )
    for name, path in (("one file", "long.txt"), ("several files", "parts"), ("gzip", "long.gz")):
        train(f"{copies} times over, {name}", folder / path, copies)
    with subprocess.Popen(["cat", folder / "long.txt"], stdout=subprocess.PIPE) as cat:
        train(f"{copies} times over, a pipe", "/dev/stdin", copies, stdin=cat.stdout)


def write_distinct(path: Path, n_words: int) -> None:
    with open(path, "w") as file:
        for start in range(0, n_words, 1000):
            print(*(f"token{i}" for i in range(start, start + 1000)), "common", file=file)


def count_distinct(side: str, path: Path) -> tuple[float, float, int]:
    model = harness.library(side).Word2Vec()
    seconds, _ = harness.timed(lambda: model.build_vocab(corpus_file=str(path)))
    return seconds, harness.peak_mb(), model.corpus_total_words


def distinct_words(corpus: str, folder: Path, n_words: int = 20_000_000) -> None:
    isolated(write_distinct, folder / "distinct.txt", n_words)
    harness.heading(f"Counting {n_words:,} distinct words", "Time", "Peak MB", "Tokens")
    for side in SIDES:
        seconds, peak, n_tokens = isolated(count_distinct, side, folder / "distinct.txt")
        row(side, duration(seconds), round(peak), f"{n_tokens:,}")


def many_tokens() -> str:
    """Two words that come only after token 2**32 must still be trained."""
    from word2vec_fast import Word2Vec

    line, n_lines = b"a " * 511 + b"b\n", 2**23 + 1024

    class Stream:
        n_left = n_lines // 1024 + 1

        def seekable(self) -> bool:
            return False

        def read(self, size: int) -> bytes:
            self.n_left -= 1
            return line * 1024 if self.n_left > 0 else b"late words\n" * 99 * (self.n_left == 0)

    model = Word2Vec(corpus_file=Stream(), vector_size=8, sample=1e-6, epochs=1)
    assert model.wv.get_vecattr("a", "count") == 511 * n_lines
    assert model.syn1neg[model.wv.get_index("late")].any()
    return f"{model.corpus_total_words:,} tokens, counted exactly and trained"


def large_matrix() -> str:
    import numpy as np

    from word2vec_fast import Word2Vec

    model = Word2Vec(vector_size=1024, sg=1, sample=0, negative=1, epochs=50, min_count=1)
    counts = dict.fromkeys(range(n_words := 2_100_000), 1)
    model.build_vocab_from_freq(counts | {0: 10**15})
    model.train(np.array([[n_words - 1, n_words - 3], [n_words - 2, n_words - 3]] * 50))
    assert model.wv.most_similar(n_words - 1)[0][0] == n_words - 2
    return f"{model.wv.vectors.size:,} values in a matrix, its last rows trained and queried"


def past_32_bits(corpus: str, folder: Path) -> None:
    harness.heading("Past 32 bits", "Time")
    for job in (many_tokens, large_matrix):
        seconds, outcome = harness.timed(lambda job=job: isolated(job))
        row(outcome, duration(seconds))


def main() -> None:
    parts = {"long": long_corpus, "distinct": distinct_words, "64-bit": past_32_bits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a plain text file")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    for part in given.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](given.corpus, Path(folder))


if __name__ == "__main__":
    main()
