"""Files, queries, evaluation and phrases, beside gensim and the C tools."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import harness
from harness import SIDES, isolated, median_seconds


def make_files(folder: Path, n_rows: int, size: int) -> None:
    """Random vectors whose first keys are the words of the test sets."""
    import numpy as np

    from word2vec_fast import KeyedVectors

    sets = ("questions-words.txt", "wordsim353.tsv")
    words = " ".join(Path(harness.test_data(name)).read_text() for name in sets).lower().split()
    keys = [*dict.fromkeys(words), *(f"word{i}" for i in range(n_rows))][:n_rows]
    matrix = np.random.default_rng(0).standard_normal((n_rows, size), np.float32) / 4
    KeyedVectors.from_arrays(keys, matrix).save_word2vec_format(folder / "in.txt")
    KeyedVectors.from_arrays(keys, matrix).save_word2vec_format(folder / "in.bin", binary=True)
    os.sync()


def vector_jobs(side: str, folder: Path) -> dict[str, float]:
    kind, out = harness.library(side).KeyedVectors, str(folder / "out")
    vectors = kind.load_word2vec_format(folder / "in.bin", binary=True)
    words = vectors.index_to_key[:1000]
    vectors.save(native := str(folder / f"{side}.native"))
    vectors.most_similar(words[0])
    vectors.wmdistance(words[:2], words[2:4])

    def save(binary: bool) -> None:
        vectors.save_word2vec_format(out, binary=binary)
        os.remove(out)

    def many_queries() -> object:
        if side == "gensim":
            return [vectors.most_similar(word) for word in words]
        return vectors.most_similar_batch(words)

    jobs = {
        "Load text": lambda: kind.load_word2vec_format(folder / "in.txt")[words[0]],
        "Save text": lambda: save(False),
        "Load binary": lambda: kind.load_word2vec_format(folder / "in.bin", binary=True)[words[0]],
        "Save binary": lambda: save(True),
        "Load native, mapped": lambda: kind.load(native, mmap="r")[words[0]],
        "One `most_similar`": lambda: vectors.most_similar(words[9]),
        "One `most_similar_cosmul`": lambda: vectors.most_similar_cosmul(words[:2], words[2]),
        "1,000 queries, beside a loop": many_queries,
        "Google analogies": lambda: vectors.evaluate_word_analogies(
            harness.test_data("questions-words.txt")
        ),
        "Word pairs": lambda: vectors.evaluate_word_pairs(harness.test_data("wordsim353.tsv")),
        "1,000 look-ups": lambda: [vectors[word] for word in words],
        "`similarity`": lambda: vectors.similarity(words[1], words[2]),
        "`get_mean_vector`": lambda: vectors.get_mean_vector(words[:20]),
        "`wmdistance`, 10 and 12 words": lambda: vectors.wmdistance(words[:10], words[10:22]),
        "`wmdistance`, 50 and 61 words": lambda: vectors.wmdistance(words[:50], words[50:111]),
    }
    return {name: median_seconds(job, 0.7) for name, job in jobs.items()}


def phrase_jobs(side: str, corpus: str) -> dict[str, float]:
    library = harness.library(side)
    kind, reader = library.Phrases, library.LineSentence
    learning, phrases = harness.timed(lambda: kind(reader(corpus)))
    freezing, frozen = harness.timed(phrases.freeze)
    sentences = list(reader(corpus, limit=50_000))
    joining, _ = harness.timed(lambda: list(frozen[sentences]))
    return {"Learn `Phrases`": learning, "`freeze`": freezing, "Join 50,000 lines": joining}


def compare(title: str, jobs: object, *arguments: object) -> None:
    ours, theirs = (isolated(jobs, side, *arguments) for side in SIDES)
    harness.heading(title, "Ours", "gensim", "Ratio")
    for name in ours:
        harness.comparison(name, ours[name], theirs[name])


def compare_commands(c_tools: Path, folder: Path, corpus: str) -> None:
    (folder / "typed").write_text("king\nparis france\n" * 50 + "EXIT\n")
    (folder / "triples").write_text("man king woman\n" * 100 + "EXIT\n")
    jobs = {
        "word2phrase": (os.devnull, ["-train", corpus, "-output", folder / "phrased"]),
        "distance": (folder / "typed", [folder / "in.bin"]),
        "word-analogy": (folder / "triples", [folder / "in.bin"]),
        "compute-accuracy": (harness.test_data("questions-words.txt"), [folder / "in.bin", 3000]),
    }
    harness.heading("Command", "Ours", "C tool", "Ratio", "Our MB", "Its MB")
    for name, (typed, arguments) in jobs.items():
        usages = []
        for program in (harness.our_command(name), c_tools / name):
            with open(typed) as stdin:
                usages.append(harness.run_command(program, *arguments, stdin=stdin))
        seconds, peaks = zip(*usages, strict=True)
        harness.comparison(f"`{name}`", *seconds, *map(round, peaks))


def compare_toolbox(folder: Path) -> None:
    source, out = folder / "in.bin", str(folder / "out.txt")
    pairs = harness.test_data("wordsim353.tsv")
    opening = (
        f"import gensim; gensim.models.KeyedVectors.load_word2vec_format('{source}', None, True)"
    )
    harness.heading("`word2vec-fast`", "Ours", "A gensim script", "Ratio")
    for name, method, argument in (
        ("similar", "most_similar", "king"),
        ("evaluate", "evaluate_word_pairs", pairs),
        ("convert", "save_word2vec_format", out),
    ):
        ours = harness.run_command(harness.our_command("word2vec-fast"), name, source, argument)
        theirs = harness.run_command(sys.executable, "-c", f"{opening}.{method}({argument!r})")
        harness.comparison(f"`{name}`", ours.seconds, theirs.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[44_000, 1_000_000])
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--corpus", help="a plain text file, for phrases")
    parser.add_argument("--c-tools", type=Path, help="the folder of the built C programs")
    given = parser.parse_args()
    for n_rows in given.rows:
        with tempfile.TemporaryDirectory() as folder:
            isolated(make_files, Path(folder), n_rows, given.size)
            compare(f"{n_rows:,} × {given.size}", vector_jobs, Path(folder))
            if n_rows == given.rows[0]:
                compare_toolbox(Path(folder))
            if given.c_tools and given.corpus and n_rows == given.rows[0]:
                compare_commands(given.c_tools, Path(folder), given.corpus)
    if given.corpus:
        compare("Phrases", phrase_jobs, given.corpus)


if __name__ == "__main__":
    main()
