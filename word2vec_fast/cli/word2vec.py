"""The `word2vec` command."""

import dataclasses
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from word2vec_fast import spelling
from word2vec_fast.cli import flags
from word2vec_fast.cli.console import ContractError, command
from word2vec_fast.cli.flags import Flag, path, switch
from word2vec_fast.formats import word2vec_writer, word_counts
from word2vec_fast.keys import BREAK_WORD
from word2vec_fast.models.fasttext import FastText
from word2vec_fast.models.running import CHECKPOINT_SECONDS
from word2vec_fast.models.word2vec import Word2Vec
from word2vec_fast.options import checked_integer, checked_real
from word2vec_fast.progress import Report
from word2vec_fast.system import files, outputs, text
from word2vec_fast.training import distributed
from word2vec_fast.training.ranks import ranks_of
from word2vec_fast.training.trainable import NO_WORD_STREAM, fill_at_random
from word2vec_fast.training.trainer import NothingTrained
from word2vec_fast.vectors.clustering import word_classes

FLAGS = [
    Flag("-train", path, None, "the corpus: a file (plain or compressed), a pipe or a folder"),
    Flag("-output", path, None, "where to write the vectors; without it, only count words"),
    Flag("-size", int, 100, "dimensions"),
    Flag("-window", int, 5, "the greatest distance to a context word"),
    Flag("-sample", float, 1e-3, "thin out words more frequent than this; 0 keeps all"),
    Flag("-hs", switch, 0, "use hierarchical softmax"),
    Flag("-negative", int, 5, "negatives for each prediction; 0 for none"),
    Flag("-threads", int, None, "the most threads to use (default: every usable CPU)"),
    Flag("-iter", int, 5, "passes over the corpus"),
    Flag("-min-count", int, 5, "drop words rarer than this"),
    Flag("-alpha", float, None, "the first learning rate (default 0.05; skip-gram 0.025)"),
    Flag("-classes", int, 0, "write this many k-means classes in place of vectors"),
    Flag("-debug", int, 2, "0 is quiet, 1 prints sizes, 2 also progress"),
    Flag("-binary", switch, 0, "write the binary format"),
    Flag("-save-vocab", path, None, "write the vocabulary here"),
    Flag("-read-vocab", path, None, "take the vocabulary from here"),
    Flag("-cbow", switch, 1, "1 for CBOW, 0 for skip-gram"),
    Flag("-seed", int, 1, "the seed of every random draw"),
    Flag("-exact", switch, 0, "follow the C tool's procedure, which is slower"),
    Flag("-deterministic", switch, 0, "the same bits from the same seed and -threads; slower"),
    Flag("-normalize", switch, 0, "lower-case the text, and split it at punctuation"),
    Flag("-softmax", switch, 0, "use the full softmax, for small vocabularies"),
    Flag("-minn", int, None, "the shortest character n-gram (3 if only -maxn is given)"),
    Flag("-maxn", int, None, "the longest character n-gram (6 if only -minn is given)"),
    Flag("-bucket", int, 2_000_000, "rows for n-grams"),
    Flag("-max-vocab-size", int, None, "the most distinct words to hold while counting"),
    Flag("-checkpoint", path, None, "keep the whole model here, as it trains and at the end"),
    Flag("-checkpoint-seconds", float, CHECKPOINT_SECONDS, "time between checkpoints"),
    Flag("-resume", switch, 0, "go on from -checkpoint, if that file exists"),
    Flag("-distributed", switch, 0, "train across the ranks that mpiexec starts"),
]
OPTION_OF_FLAG = {
    "-size": "vector_size",
    "-threads": "workers",
    "-iter": "epochs",
    "-minn": "min_n",
    "-maxn": "max_n",
    **{
        f"-{name.replace('_', '-')}": name
        for name in (
            *("window", "sample", "hs", "negative", "min_count", "alpha", "seed", "exact"),
            *("deterministic", "softmax", "bucket", "max_vocab_size", "normalize"),
        )
    },
}
_PROGRESS_TOKENS = 10_000  # the C tool reports no progress on a smaller corpus


@command("word2vec")
def main(arguments: list[str]) -> None:
    if flags.wants_help(arguments):
        example = "word2vec -train corpus.txt -output vectors.bin -binary 1 -cbow 0"
        print(flags.usage("word2vec: learn word vectors from text", FLAGS, example))
        return
    values = flags.parse(arguments, FLAGS)
    comm = distributed.world() if values["-distributed"] else None
    # Untrained vectors must not reach a script that only checks the exit status.
    warnings.simplefilter("error", NothingTrained)
    flag_of_option = {option: flag for flag, option in OPTION_OF_FLAG.items()}
    with ranks_of(comm).aborting(), spelling.as_flags(flag_of_option):
        _run(values, comm)


def _new_model(values: dict[str, Any], comm: Any) -> Word2Vec:
    options = {
        name: values[flag] for flag, name in OPTION_OF_FLAG.items() if values[flag] is not None
    }
    if options["sample"] < 0 or 1 <= options["sample"] < np.inf:  # the C tool then drops nothing
        options["sample"] = 0
    has_subwords = ("min_n" in options or "max_n" in options) and options.get("max_n") != 0
    if not has_subwords:
        options = {name: options[name] for name in options.keys() - {"min_n", "max_n", "bucket"}}
    elif options.get("min_n", 3) > options.get("max_n", 6):
        raise ValueError("-minn must not be greater than -maxn")
    return (FastText if has_subwords else Word2Vec)(
        sg=1 - values["-cbow"],
        sentence_break=BREAK_WORD,
        unicode_errors=text.RAW_BYTES.errors,
        progress=False,
        comm=comm,
        **options,
    )


def _run(values: dict[str, Any], comm: Any) -> None:
    if values["-threads"] is not None and values["-threads"] != -1:
        checked_integer("-threads", values["-threads"], 1)
    model, checkpoint = _new_model(values, comm), values["-checkpoint"]
    checked_integer("-classes", values["-classes"], 0)
    checked_real("-checkpoint-seconds", values["-checkpoint-seconds"], 0)
    if values["-resume"] and checkpoint is None:
        raise ValueError("-resume 1 needs -checkpoint")
    is_first_rank = (ranks := ranks_of(comm)).rank == 0
    debug = values["-debug"] if is_first_rank else 0
    if is_first_rank:
        print(f"Starting training using file {values['-train'] or ''}", flush=True)
    if values["-read-vocab"] is not None and not files.exists(values["-read-vocab"]):
        raise ContractError("Vocabulary file not found")
    corpus = flags.corpus_files(values["-train"])
    if is_first_rank:
        flags.check_outputs(values, ["-output", "-save-vocab", "-checkpoint"], corpus)
        if values["-read-vocab"] is not None:
            flags.check_outputs(values, ["-output", "-checkpoint"], [values["-read-vocab"]])

    trains = values["-output"] is not None or checkpoint is not None
    resumes = ranks.from_first(is_first_rank and values["-resume"] and files.exists(checkpoint))
    if resumes:
        model = _checkpointed(model, checkpoint, comm)
    elif values["-read-vocab"] is not None:
        model.build_vocab_from_freq(word_counts.read(values["-read-vocab"], text.RAW_BYTES))
    else:
        counted = _count_printer() if debug >= 2 else None
        model.build_vocab(corpus_file=corpus, keep_encoded=trains, report=counted)
    words = [BREAK_WORD, *model.wv.index_to_key]
    counts = np.append(model.corpus_total_breaks, model.wv.expandos["count"])
    if debug >= 1:
        print(f"Vocab size: {len(words)}\nWords in train file: {counts.sum()}", flush=True)
    if values["-save-vocab"] is not None and is_first_rank:
        word_counts.write(values["-save-vocab"], words, counts)
    if not trains:
        return

    model._data.is_unseen = True
    (model.finish_training if resumes else model.train)(
        corpus_file=corpus,
        checkpoint=checkpoint,
        checkpoint_seconds=values["-checkpoint-seconds"],
        report=_progress_printer() if debug >= 2 and counts.sum() > _PROGRESS_TOKENS else None,
    )
    if is_first_rank and values["-output"] is not None:
        _write(model, words, values)
    if model._checkpoint_error:
        raise model._checkpoint_error


def _checkpointed(wanted: Word2Vec, checkpoint: str, comm: Any) -> Word2Vec:
    model = Word2Vec.load_checkpoint(checkpoint, comm)
    model.workers = wanted.workers
    for name in dataclasses.asdict(wanted.options):
        if (stored := getattr(model, name, None)) != (value := getattr(wanted, name)):
            flag, stored, value = (
                ("-cbow", value, stored) if name == "sg" else (spelling.named(name), stored, value)
            )
            raise ValueError(f"{checkpoint} was made with {flag} {stored}, not {value}")
    return model


def _write(model: Word2Vec, words: list[str], values: dict[str, Any]) -> None:
    model.syn1 = model.syn1neg = None  # makes room for the copy
    matrix = np.vstack([model.wv.vectors[:1], model.wv.vectors])
    fill_at_random(matrix[:1], model.options, NO_WORD_STREAM)
    style: word2vec_writer.Style = "binary" if values["-binary"] else "c-text"

    def write(path: files.FilePath) -> None:
        if values["-classes"]:
            word_counts.write(path, words, word_classes(matrix, values["-classes"]))
        else:
            word2vec_writer.write(path, words, matrix, style, len(words))

    outputs.write_or_keep(values["-output"], write)


def _count_printer() -> Callable[[int], None]:
    n_printed = 0

    def report(n_tokens: int) -> None:
        nonlocal n_printed
        while n_printed < n_tokens // 1_000_000:
            n_printed += 1
            print(f"{n_printed}M", end="\r", flush=True)

    return report


def _progress_printer() -> Report:
    started = time.process_time()

    def report(share: float, n_tokens: int, alpha: float) -> None:
        speed = n_tokens / max(time.process_time() - started, 1e-6) / 1000
        line = f"\rAlpha: {alpha:f}  Progress: {100 * share:.2f}%  Words/thread/sec: {speed:.2f}k  "
        print(line, end="", flush=True)

    return report
