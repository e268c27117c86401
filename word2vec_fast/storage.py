"""Vectors and models in the native format, as plain data. See docs/formats.md."""

import contextlib
import dataclasses
import json
import warnings
from typing import Any, NamedTuple

import numpy as np

import word2vec_fast
from word2vec_fast import keys
from word2vec_fast.formats import foreign, native, stored
from word2vec_fast.huffman import Tree
from word2vec_fast.kernels._table import table_of
from word2vec_fast.options import MAX_NGRAM, Options, SubwordOptions, checked_integer
from word2vec_fast.parameters import Parameters
from word2vec_fast.system import files
from word2vec_fast.system.text import Decoding
from word2vec_fast.training.position import Position
from word2vec_fast.vocabulary import Vocabulary


class Kind(NamedTuple):
    # Classes are named, so that a file opens whatever has been imported.
    vectors_class: str
    model_class: str
    options_type: type[Options]
    matrices: tuple[str, ...]  # each has a lock too


KINDS = {
    "words": Kind("KeyedVectors", "Word2Vec", Options, ("vectors",)),
    "subwords": Kind(
        *("FastTextKeyedVectors", "FastText", SubwordOptions),
        ("vectors", "vectors_vocab", "vectors_ngrams"),
    ),
}
# A model's record of its past, as it starts.
HISTORY: dict[str, Any] = {
    **dict.fromkeys(["corpus_count", "corpus_total_words", "corpus_total_breaks"], 0),
    **dict.fromkeys(["effective_min_count", "train_count", "n_epochs_trained"], 0),
    **dict.fromkeys(["running_training_loss", "total_train_time"], 0.0),
    "loss_history": [],
    "comment": None,
    "trained_with": {},
}


def kind_of(inputs: Parameters) -> str:
    return "subwords" if inputs.has_ngrams else "words"


def class_for(inputs: Parameters, role: str, wanted: type[Any]) -> Any:
    """The stored kind's "vectors_class" or "model_class"; `wanted` if that is of this kind."""
    kind = kind_of(inputs)
    return wanted if wanted._kind == kind else getattr(word2vec_fast, getattr(KINDS[kind], role))


def check_whole(inputs: Parameters, vector_size: int) -> None:
    inputs.vocabulary.check_whole()
    if (shape := np.shape(inputs.get("vectors"))) != (len(inputs.vocabulary), vector_size):
        raise ValueError(
            f"vectors has shape {shape}, but there are {len(inputs.vocabulary)} keys and "
            f"vector_size is {vector_size}"
        )


def _storable(attributes: dict[str, Any]) -> dict[str, Any]:
    """The public ones that JSON gives back as they are."""
    found = {}
    for name in sorted(name for name in attributes if not name.startswith("_")):
        with contextlib.suppress(TypeError, ValueError, RecursionError):
            if json.loads(json.dumps(attributes[name])) == attributes[name]:
                found[name] = attributes[name]
                continue
        warnings.warn(
            f"the added attribute {name!r} is not plain data, so only pickle can store it",
            stacklevel=4,
        )
    return found


def _added(contents: native.Contents, owner: str) -> dict[str, Any]:
    added = dict(dict(contents.document.get("added", {})).get(owner, {}))
    return {name: value for name, value in added.items() if not name.startswith("_")}


def contents_of(inputs: Parameters, attributes: dict[str, Any]) -> native.Contents:
    """`attributes` are all those of the `KeyedVectors`."""
    inputs.check_storable()
    entry: dict[str, Any] = {"kind": kind_of(inputs)}
    for name in ("min_n", "max_n", "ngram_encoding") if inputs.has_ngrams else ():
        entry[name] = getattr(inputs, name)
    contents = native.Contents({"vectors": entry}, dict(inputs.arrays))
    added = {name: value for name, value in attributes.items() if name != "vector_size"}
    contents.document["added"] = {"vectors": _storable(added)}
    contents.put_words("keys", keys.pack(inputs.vocabulary.keys))
    for name, column in inputs.vocabulary.attributes.items():
        if column.dtype.kind in "biuf":
            contents.arrays[f"attribute.{name}"] = column
        else:
            encoded = json.dumps(column.tolist(), default=native.as_json).encode()
            contents.arrays[f"json_attribute.{name}"] = np.frombuffer(encoded, np.uint8)
    return contents


def write_model(target: files.Source, inputs: Parameters, state: dict[str, Any]) -> None:
    """`state` is like the one that `read_model` gives."""
    contents, tree, position = (
        contents_of(inputs, vars(state["wv"])),
        state["_tree"],
        state["_position"],
    )
    contents.document["model"] = {
        "options": dataclasses.asdict(state["options"]),
        "position": position and dataclasses.asdict(position),
        **{name: state[name] for name in HISTORY},
    }
    own = {*HISTORY, "options", "wv", "syn1neg", "syn1", "bytes_sent"}
    contents.document["added"]["model"] = _storable({n: state[n] for n in state.keys() - own})
    arrays = {name: state[name] for name in ("syn1neg", "syn1")}
    if len(rare := state["_rare_counts"]):
        contents.put_words("rare_keys", rare.words)
        arrays["rare_counts"] = rare.counts
    if tree:
        arrays |= {f"tree.{name}": turns for name, turns in vars(tree).items()}
    contents.arrays.update({name: array for name, array in arrays.items() if array is not None})
    native.write(target, contents)


def _check_encoding(name: str, errors: str = "strict") -> None:
    try:
        Decoding(name, errors)
    except LookupError as error:
        raise ValueError(error) from None


def options_of(contents: native.Contents, part: str, kind: type[Options]) -> Options:
    options = contents.field(part, "options", dict)
    _check_encoding(options.get("encoding"), options.get("unicode_errors"))
    return kind(**options)


def inputs_of(contents: native.Contents) -> Parameters:
    if (kind := contents.field("vectors", "kind", str)) not in KINDS:
        raise ValueError(f"its vectors are of the unknown kind {kind!r:.60}")
    vocabulary = Vocabulary(contents.keys("keys"))
    n_keys, size = len(vocabulary), contents.array("vectors", (len(vocabulary), None)).shape[1]
    if len(vocabulary.index) < n_keys:
        raise ValueError("it holds a key twice")
    for entry, array in contents.arrays.items():
        group, _, name = entry.partition(".")
        if group == "attribute":
            vocabulary.attributes[name] = contents.array(entry, (n_keys, *array.shape[1:])).copy()
        elif group == "json_attribute":
            vocabulary.attributes[name] = np.fromiter(json.loads(array.tobytes()), object, n_keys)
    inputs = Parameters(vocabulary)
    inputs.added = _added(contents, "vectors")
    for name in KINDS[kind].matrices:
        inputs.arrays[name] = contents.array(name, (None, size))
        inputs.arrays[f"{name}_lockf"] = contents.array(f"{name}_lockf", (None,)).astype(np.float32)
    if inputs.has_ngrams:
        inputs.min_n, inputs.max_n = (
            checked_integer(name, contents.field("vectors", name), 0, MAX_NGRAM)
            for name in ("min_n", "max_n")
        )
        inputs.ngram_encoding = contents.document["vectors"].get("ngram_encoding", "utf-8")
        _check_encoding(inputs.ngram_encoding)
        if "whole_words" in contents.arrays:
            inputs.arrays["whole_words"] = contents.array("whole_words", (n_keys,))
        else:
            inputs.hash_every_word()
    return inputs


def read_vectors(source: files.Source, mmap: str | None) -> Parameters:
    with stored.opened(source, mmap) as data:
        if foreign.is_pickle(data.head):
            from word2vec_fast.interop import gensim_state

            with gensim_state.reading(data) as fields:
                return gensim_state.vectors_of(fields)
        with native.reading(data, ("vectors",), unread=("syn1neg", "syn1")) as contents:
            return inputs_of(contents)


def read_model(source: files.Source, mmap: str | None) -> tuple[Parameters, dict[str, Any]]:
    """The input rows, and the rest of the model's state."""
    with stored.opened(source, mmap) as data:
        if foreign.is_pickle(data.head):
            from word2vec_fast.interop import gensim_state

            with gensim_state.reading(data) as fields:
                return gensim_state.model_of(fields)
        with native.reading(data, ("model",)) as contents:
            return (inputs := inputs_of(contents)), _model_state(contents, inputs)


def _model_state(contents: native.Contents, inputs: Parameters) -> dict[str, Any]:
    contents.document["model"] = {"trained_with": {}, **contents.document["model"]}
    state = _added(contents, "model") | {
        name: contents.field("model", name, object if start is None else type(start))
        for name, start in HISTORY.items()
    }
    state["options"] = options_of(contents, "model", KINDS[kind_of(inputs)].options_type)
    position = contents.field("model", "position")
    state["_position"] = None if position is None else Position(**position).checked()
    shape = None, inputs.arrays["vectors"].shape[1]
    state |= {n: contents.array(n, shape) for n in ("syn1neg", "syn1") if n in contents.arrays}
    if "rare_counts" in contents.arrays:
        counts = contents.array("rare_counts", (None,))
        state["_rare_counts"] = table_of(contents.words("rare_keys"), counts)
    if "syn1" in state and "tree.word_turns" in contents.arrays:
        tree = Tree(*(contents.array(f"tree.{n}_turns", (None,)) for n in ("word", "node")))
        tree.check(len(state["syn1"]))
        state["_tree"] = tree
    return state
