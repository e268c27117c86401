"""The `distance` and `word-analogy` commands."""

import io
import sys
from collections.abc import Iterator

from word2vec_fast.cli import flags
from word2vec_fast.cli.console import ContractError, command, for_terminal
from word2vec_fast.system import files, text
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.loading import load_vectors

N_NEIGHBOURS = 40


def open_vectors(path: str, limit: int | None = None) -> KeyedVectors:
    """Vectors whose keys are all text, as typed words are."""
    if not files.exists(path):
        raise ContractError("Input file not found", 255)
    return load_vectors(path, limit, text.RAW_BYTES.errors).with_text_keys()


def _only_argument(arguments: list[str], name: str, purpose: str) -> str | None:
    if flags.wants_help(arguments):
        print(f"Usage: {name} FILE\n{purpose} FILE holds vectors in any supported format.")
        return None
    if len(arguments) > 1:
        raise ValueError(f"unexpected argument {arguments[1]!r}; {name} takes one file")
    return arguments[0]


def _typed_words(prompt: str) -> Iterator[list[str]]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors=text.RAW_BYTES.errors, newline=None)
    while True:
        print(prompt, end="", flush=True)
        line = sys.stdin.readline()
        words = text.split_fields(line.rstrip("\n"))
        if not line or words == ["EXIT"]:
            return
        yield words or [""]


def _all_known(vectors: KeyedVectors, words: list[str], unknown_position: int) -> bool:
    for word in words:
        position = vectors.key_to_index.get(word, unknown_position)
        print(f"\nWord: {for_terminal(word)}  Position in vocabulary: {position}")
        if word not in vectors.key_to_index:
            print("Out of dictionary word!")
            return False
    return True


def _print_table(title: str, neighbours: list[tuple[str, float]], floor: float) -> None:
    print(f"\n{'Word':>50}{title:>22}\n{'-' * 72}")
    rows = [(for_terminal(word), score) for word, score in neighbours if score > floor]
    for word, score in (rows + [("", floor)] * N_NEIGHBOURS)[:N_NEIGHBOURS]:
        padding = " " * (50 - len(word.encode("utf-8", "surrogateescape")))
        print(f"{padding}{word}\t\t{score:f}")


@command("distance")
def distance(arguments: list[str]) -> None:
    if path := _only_argument(arguments, "distance", "Lists the neighbours of typed words."):
        vectors = open_vectors(path)
        for words in _typed_words("Enter word or sentence (EXIT to break): "):
            if _all_known(vectors, words, unknown_position=-1):
                _print_table("Cosine distance", vectors.most_similar(words, topn=N_NEIGHBOURS), -1)


@command("word-analogy")
def word_analogy(arguments: list[str]) -> None:
    if path := _only_argument(arguments, "word-analogy", "Answers: a is to b as c is to what?"):
        vectors = open_vectors(path)
        for words in _typed_words("Enter three words (EXIT to break): "):
            if len(words) < 3:
                print(
                    f"Only {len(words)} words were entered.. three words are needed at the input "
                    "to perform the calculation"
                )
            elif _all_known(vectors, words, unknown_position=0):
                excluded = [(word, 0) for word in words[3:]]
                found = vectors.most_similar(words[1:3] + excluded, words[0], N_NEIGHBOURS)
                _print_table("Distance", found, 0)
