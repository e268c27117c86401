"""The `compute-accuracy` command."""

import string
import sys

import numpy as np

from word2vec_fast.cli import flags
from word2vec_fast.cli.console import command, for_terminal
from word2vec_fast.cli.neighbours import open_vectors
from word2vec_fast.formats.questions import read_analogies
from word2vec_fast.system import text
from word2vec_fast.vectors.evaluation import Lookup, grade_analogies

N_SEMANTIC_SECTIONS = 5
_ASCII_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


def _ascii_upper(word: str) -> str:
    return word.upper() if word.isascii() else word.translate(_ASCII_UPPER)


def _percent(part: int, whole: int) -> str:
    """In single precision, so that the last digit is the C tool's."""
    return f"{np.float32(part) / np.float32(whole) * np.float32(100):.2f}" if whole else "-nan"


def _accuracy(verdicts: list[bool]) -> str:
    return _percent(sum(verdicts), len(verdicts))


@command("compute-accuracy")
def main(arguments: list[str]) -> None:
    if flags.wants_help(arguments):
        print(
            "Usage: compute-accuracy FILE [ROWS] < questions.txt\n"
            "Scores the vectors in FILE on analogies, using the first ROWS words (0 for all)."
        )
        return
    path, n_rows = arguments[0], " ".join(arguments[1:]) or "0"
    if not n_rows.isdigit():
        raise ValueError(f"the number of rows must be a whole number, not {n_rows!r}")
    vectors = open_vectors(path, int(n_rows) or None)
    sections = read_analogies(sys.stdin.buffer, text.RAW_BYTES)
    graded = grade_analogies(Lookup(vectors, None, _ascii_upper, as_c_tool=True), sections)

    semantic: list[bool] = []
    syntactic: list[bool] = []
    for number, (section, answers) in enumerate(zip(sections, graded, strict=True)):
        seen = [verdict for _, verdict in answers if verdict is not None]
        (semantic if number < N_SEMANTIC_SECTIONS else syntactic).extend(seen)
        n_right, n_seen = sum(seen), max(len(seen), 1)
        print(f"{for_terminal(section.name)}:")
        print(f"ACCURACY TOP1: {_percent(n_right, n_seen)} %  ({n_right} / {n_seen})")
        print(
            f"Total accuracy: {_accuracy(semantic + syntactic)} %   "
            f"Semantic accuracy: {_accuracy(semantic)} %   "
            f"Syntactic accuracy: {_accuracy(syntactic)} % "
        )
    n_seen, n_asked = len(semantic + syntactic), sum(map(len, graded))
    print(f"Questions seen / total: {n_seen} {n_asked}   {_percent(n_seen, n_asked)} % ")
