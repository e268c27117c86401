"""`word2vec-fast train`: any model, with the options that they have in common."""

import argparse
import inspect
import warnings
from typing import Any

import word2vec_fast
from word2vec_fast import spelling
from word2vec_fast.options import Options
from word2vec_fast.system import files, outputs

# name: (class, its settings)
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "skip-gram": ("Word2Vec", {"sg": 1}),
    "cbow": ("Word2Vec", {}),
    "fasttext": ("FastText", {"sg": 1}),
    "glove": ("GloVe", {}),
    "lsa": ("Cooccurrence", {"context": "document"}),
    "hal": ("Cooccurrence", {"context": "sides", "weighting": "linear", "window": 10}),
    "ppmi": ("Cooccurrence", {}),
    "lda": ("LDA", {}),
}
# option: (type, help)
OPTIONS: dict[str, tuple[type, str]] = {
    "vector_size": (int, "dimensions, or topics (default: 100)"),
    "window": (int, "default: 5; 10 for glove and hal; none for lsa and lda"),
    "min_count": (int, "drop rarer words (default: 5)"),
    "max_final_vocab": (int, "keep at most this many words"),
    "epochs": (int, "default: 5; 15 for glove; 200 for lda; none for lsa, hal and ppmi"),
    "seed": (int, "default: 1"),
    "drop_commonest": (int, "for lda, leave out this many words"),
    "encoding": (str, "of the corpus (default: utf-8)"),
}
FLAGS = {name: "--" + name.replace("_", "-") for name in [*OPTIONS, "workers"]}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a file or folder, a sentence a line")
    parser.add_argument("--model", choices=MODELS, default="skip-gram", help="default: %(default)s")
    for name, (kind, meaning) in OPTIONS.items():
        parser.add_argument(FLAGS[name], type=kind, help=meaning)


def _trained(given: argparse.Namespace) -> Any:
    name, settings = MODELS[given.model]
    model_type, later = getattr(word2vec_fast, name), {}
    options = {n: value for n in OPTIONS if (value := getattr(given, n)) is not None}
    if name == "Cooccurrence":
        later = {n: options.pop(n) for n in ("vector_size", "seed") if n in options}
        Options(**later)  # so that a mistake is found before the counting
    if name == "LDA" and "vector_size" in options:
        options["n_topics"] = options.pop("vector_size")
    known = inspect.signature(model_type).parameters.keys() - ["window"] * (given.model == "lsa")
    for option in options.keys() - known:
        raise ValueError(f"{FLAGS[option]} does not apply to --model {given.model}")
    options |= {n: getattr(given, n) for n in ("workers", "progress", "normalize")}
    model = model_type(corpus_file=given.corpus, **settings | options)
    return model.factorize(**later) if name == "Cooccurrence" else model


def run(given: argparse.Namespace, form: str) -> None:
    from word2vec_fast.training.trainer import NothingTrained

    outputs.check_writable(given.output, files.files_under(given.corpus))
    outputs.check_outside(given.output, given.corpus)
    warnings.simplefilter("error", NothingTrained)
    with spelling.as_flags(FLAGS | {"n_topics": FLAGS["vector_size"]}):
        model = _trained(given)

    def write(path: files.FilePath) -> None:
        if form == "native":
            model.save(path)
        else:
            getattr(model, "wv", model).save_word2vec_format(path, binary=form == "binary")

    outputs.write_or_keep(given.output, write)
