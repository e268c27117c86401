"""The `word2vec-fast` command."""

import argparse
import json
import os
import sys
import warnings
from typing import Any

from word2vec_fast import __version__, plotting
from word2vec_fast.cli import train
from word2vec_fast.cli.console import command
from word2vec_fast.extras import needed
from word2vec_fast.formats.questions import is_analogy_set
from word2vec_fast.system import files, outputs, text
from word2vec_fast.vectors.keyed_vectors import KeyedVectors
from word2vec_fast.vectors.loading import load_vectors

_FORMAT_OF_SUFFIX = {".bin": "binary", ".txt": "text", ".vec": "text", ".safetensors": "native"}
_TABLE_OF_SUFFIX = {".parquet": "parquet", ".jsonl": "jsonl"}


def _vectors(given: argparse.Namespace) -> KeyedVectors:
    return load_vectors(given.file, given.limit, text.RAW_BYTES.errors)


def _demo(given: argparse.Namespace) -> None:
    from word2vec_fast.cli import demo

    demo.run(given.corpus, given.output, given.normalize)


def _train(given: argparse.Namespace) -> None:
    train.run(given, _format(given, _FORMAT_OF_SUFFIX))


def _similar(given: argparse.Namespace) -> None:
    found = _vectors(given).with_text_keys().most_similar_batch(given.words, given.topn)
    if given.json:
        print(json.dumps(dict(zip(given.words, found, strict=True))))
        return
    for word, neighbours in zip(given.words, found, strict=True):
        lines = [word, *(f"  {score:6.3f}  {key}" for key, score in neighbours)]
        print(*map(text.printable, lines), sep="\n")


def _neighbours(given: argparse.Namespace) -> None:
    from word2vec_fast.formats import neighbour_tables

    is_parquet = _format(given, _TABLE_OF_SUFFIX) == "parquet"
    if is_parquet:
        needed("pyarrow.parquet", "tables")
    outputs.check_writable(given.output, [given.file])
    vectors = load_vectors(
        given.file, given.limit, text.RAW_BYTES.errors, key_type=int if given.integer_keys else None
    )
    found = vectors.neighbours(
        topn=given.topn,
        approximate=given.approximate,
        workers=given.workers,
        progress=given.progress,
    )
    write = neighbour_tables.write_parquet if is_parquet else neighbour_tables.write_json_lines
    outputs.write_or_keep(given.output, lambda path: write(path, vectors.index_to_key, *found))
    if given.approximate:
        print(f"recall on a sample: {found.recall:.3f}", file=sys.stderr)


def _scores(vectors: KeyedVectors, path: str, given: argparse.Namespace) -> dict[str, Any]:
    if files.is_pipe(path):
        raise ValueError(f"{path} is a pipe; a test set must be a file")
    if not is_analogy_set(path):
        pearson, spearman, unknown = vectors.evaluate_word_pairs(
            path, restrict_vocab=given.restrict, score_column=given.score_column
        )
        return {
            "spearman": float(spearman[0]),
            "pearson": float(pearson[0]),
            "unknown_percent": unknown,
        }
    warnings.filterwarnings("ignore", "no question has")  # it is an error below
    accuracy, sections = vectors.evaluate_word_analogies(
        path, given.restrict, similarity_function=given.method
    )
    n_correct, n_incorrect = len(sections[-1]["correct"]), len(sections[-1]["incorrect"])
    if not n_correct + n_incorrect:
        raise ValueError(f"{path}: no question has all four words in the vocabulary")
    return {"accuracy": accuracy, "correct": n_correct, "answered": n_correct + n_incorrect}


def _evaluate(given: argparse.Namespace) -> None:
    vectors = _vectors(given)
    results = {path: _scores(vectors, path, given) for path in given.sets}
    if given.json:
        print(json.dumps(results, allow_nan=False))
        return
    for path, scores in results.items():
        print(
            f"{path}: " + ", ".join(f"{name} {round(value, 4)}" for name, value in scores.items())
        )


def _format(given: argparse.Namespace, of_suffix: dict[str, str]) -> str:
    suffix = os.path.splitext(given.output.removesuffix(files.compression_of(given.output)))[1]
    if not (target := given.to or of_suffix.get(suffix)):
        raise ValueError(f"pass --to, or end the output's name in {', '.join(of_suffix)}")
    return target


def _convert(given: argparse.Namespace) -> None:
    target = _format(given, _FORMAT_OF_SUFFIX)
    outputs.check_writable(given.output, [given.file])
    if target == "native":
        _vectors(given).save(given.output)
    else:
        _vectors(given).save_word2vec_format(
            given.output, binary=target == "binary", sort_attr=None
        )


def _plot(given: argparse.Namespace) -> None:
    outputs.check_writable(given.output, [given.file])
    if given.loss:
        from word2vec_fast.models.word2vec import Word2Vec

        plotting.plot_loss(Word2Vec.load(given.file, mmap="r").loss_history, given.output)
        return
    pairs = [pair.split(":") for pair in given.pairs]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("--pairs takes pairs such as france:paris")
    vectors = _vectors(given).with_text_keys()
    plotting.plot_words(
        vectors, given.words, given.output, pairs=pairs, neighbours=given.neighbours
    )


def _positive(value: str) -> int:
    if not value.isdigit() or int(value) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {value!r}")
    return int(value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("word2vec-fast", description="Work with word vectors.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, function: Any, purpose: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose)
        sub.set_defaults(function=function)
        if name not in ("demo", "train"):
            sub.add_argument("file", metavar="FILE", help="vectors, in any supported format")
            sub.add_argument("--limit", type=_positive, help="read only this many vectors")
        if name in ("similar", "evaluate"):
            sub.add_argument("--json", action="store_true", help="print one JSON object")
        if name in ("demo", "train"):
            sub.add_argument(
                "--normalize", action="store_true", help="lower-case, and split at punctuation"
            )
        if name in ("neighbours", "train"):
            sub.add_argument("--workers", type=_positive, default=-1, help="default: every CPU")
            sub.add_argument(
                "--progress", action=argparse.BooleanOptionalAction, help="default: in a terminal"
            )
        return sub

    sub = add("demo", _demo, "train on a corpus and show some neighbours")
    sub.add_argument("corpus", nargs="?", help="a text file (default: Python's own source)")
    sub.add_argument("--output", default="demo-vectors.bin", help="default: %(default)s")

    sub = add("train", _train, "train word2vec, fastText, GloVe, LSA or LDA on a corpus")
    train.add_arguments(sub)
    sub.add_argument("--output", required=True, help=f"named {', '.join(_FORMAT_OF_SUFFIX)}")
    sub.add_argument("--to", choices=["text", "binary", "native"], help="whatever the name")

    sub = add("similar", _similar, "list the nearest neighbours of each word")
    sub.add_argument("words", metavar="WORD", nargs="+")
    sub.add_argument("--topn", type=_positive, default=10, help="default: %(default)s")

    sub = add("neighbours", _neighbours, "write a table of every key's nearest neighbours")
    sub.add_argument("--output", required=True, help=f"named {', '.join(_TABLE_OF_SUFFIX)}")
    sub.add_argument("--to", choices=_TABLE_OF_SUFFIX.values(), help="whatever the name")
    sub.add_argument("--topn", type=_positive, default=10, help="default: %(default)s")
    sub.add_argument("--approximate", action="store_true", help="faster, at a recall of 0.95")
    sub.add_argument("--integer-keys", action="store_true", help="for a file that spells them")

    sub = add("evaluate", _evaluate, "score vectors on analogies or word pairs")
    sub.add_argument("sets", metavar="SET", nargs="+")
    sub.add_argument("--restrict", type=_positive, default=300000, help="use only the first rows")
    sub.add_argument(
        "--score-column",
        type=lambda value: int(value) if value.isdigit() else value,
        help="of word pairs: its title, or its number from 0",
    )
    sub.add_argument("--method", choices=["3CosAdd", "3CosMul"], default="3CosAdd")

    sub = add("convert", _convert, "write vectors in another format")
    sub.add_argument("output", metavar="OUT", help=f"named {', '.join(_FORMAT_OF_SUFFIX)}")
    sub.add_argument("--to", choices=["text", "binary", "native"], help="whatever the name")

    sub = add("plot", _plot, "draw words in two dimensions")
    sub.add_argument("words", metavar="WORD", nargs="*")
    sub.add_argument("--output", required=True, help="a .png, .svg or .pdf file")
    sub.add_argument("--pairs", metavar="A:B", nargs="+", default=[], help="draw an arrow for each")
    sub.add_argument("--neighbours", type=int, help="of each word (default: 15 for a lone word)")
    sub.add_argument("--loss", action="store_true", help="draw a saved model's loss by epoch")
    return parser


@command("word2vec-fast")
def main(arguments: list[str]) -> None:
    given = _parser().parse_args(arguments or ["--help"])
    given.function(given)
