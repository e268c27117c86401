"""gensim's objects as our plain data, whether they are alive or records from one of its files."""

import contextlib
import dataclasses
import io
import itertools
import math
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from word2vec_fast import keys
from word2vec_fast.formats import pickles
from word2vec_fast.formats.stored import Lacking, Stored, as_damage
from word2vec_fast.huffman import ROOT, Tree
from word2vec_fast.options import MAX_NGRAM, Options, SubwordOptions, checked_integer
from word2vec_fast.parameters import Parameters
from word2vec_fast.system import files
from word2vec_fast.system.limits import require_memory
from word2vec_fast.vocabulary import Vocabulary

TRAINING_COLUMNS = "code", "point", "sample_int"
_LONGEST_PATH = 200
_OLD_NAMES = {
    "index_to_key": ("index2word", "index2entity"),
    "vectors": ("syn0",),
    "vectors_lockf": ("syn0_lockf",),
    "epochs": ("iter",),
    "connector_words": ("common_terms",),
}
_PARTS = "trainables", "vocabulary"  # where gensim 3 kept some of a model's attributes


class Fields:
    """An object's attributes, by gensim 4's names. A large array may be in a file beside it."""

    def __init__(self, thing: Any, data: Stored | None = None, prefix: str = "") -> None:
        self._data, self._prefix = data, prefix
        is_record = isinstance(thing, pickles.Record)
        self.type_name = pickles.name_of(thing) if is_record else type(thing).__name__
        found = thing if data is None and isinstance(thing, dict) else None
        if hasattr(thing, "_rows"):  # one of ours, which `pickle` made of gensim's state
            found = thing.__getstate__()
        found = found or (thing.state if is_record else getattr(thing, "__dict__", None))
        self._own: dict[str, Any] = found if isinstance(found, dict) else {}
        self.thing = thing

    def part(self, name: str) -> "Fields":
        return Fields(self._own.get(name), self._data, f"{self._prefix}.{name}")

    def has(self, *names: str) -> bool:
        return any(self._own.get(name) is not None for name in names)

    def get(self, name: str, default: Any = None) -> Any:
        for owner in (self, *map(self.part, _PARTS)):
            for spelling in (name, *_OLD_NAMES.get(name, ())):
                if owner.has(spelling):
                    return pickles.value(owner._own[spelling])
                if self._data and spelling in owner._own.get("__numpys", ()):
                    return _side_file(self._data, f"{owner._prefix}.{spelling}")
        return default

    def matrix(self, name: str, size: int | None = None) -> np.ndarray | None:
        found = self.get(name)
        is_matrix = isinstance(found, np.ndarray) and found.ndim == 2 and found.dtype.kind == "f"
        if found is not None and not (is_matrix and size in (None, found.shape[1])):
            raise Lacking(f"has {name} that are no matrix of floats of the right width")
        return found


def _side_file(data: Stored, attributes: str) -> np.ndarray:
    """Its name is made of the model's path and our own words, never the file's."""
    is_packed = data.name.endswith((".gz", ".bz2"))
    path = f"{data.source if files.is_path(data.source) else data.name}{attributes}"
    path += ".npz" if is_packed else ".npy"
    if not files.exists(path):
        raise FileNotFoundError(f"{data.name} needs {files.name_of(path)} beside it")
    if (local := files.local_path(path)) and not is_packed:
        mapped = np.lib.format.open_memmap(local, data.mmap or "r")  # which checks its size
        return np.asarray(mapped) if data.mmap else np.load(local, allow_pickle=False)
    with files.reading(path) as stream:
        if not is_packed:
            return np.lib.format.read_array(stream, allow_pickle=False)
        with zipfile.ZipFile(stream if local else io.BytesIO(stream.read())) as archive:
            require_memory(archive.getinfo("val.npy").file_size, path, "load it elsewhere")
            return np.lib.format.read_array(archive.open("val.npy"), allow_pickle=False)


@contextlib.contextmanager
def reading(data: Stored) -> Iterator[Fields]:
    """The file decides every type and shape, so whatever fails in the block is damage."""
    with as_damage(data.name, AttributeError, LookupError, EOFError, zipfile.BadZipFile):
        yield Fields(pickles.loads(data.take_all(n_copies=3)), data)


def plain_key(key: Any) -> keys.Key:
    key = pickles.value(key)
    return tuple(map(plain_key, key)) if isinstance(key, tuple) else keys.plain(key)


def _columns(kv: Fields, n_keys: int) -> dict[str, np.ndarray]:
    if kv.has("key_to_index"):
        columns = {name: pickles.value(c) for name, c in kv.get("expandos", {}).items()}
        return {n: c[:n_keys].copy() for n, c in columns.items() if len(c) >= n_keys}
    entries = [Fields(entry)._own for entry in kv.get("vocab", {}).values()]
    entries.sort(key=lambda entry: pickles.value(entry["index"]))
    columns = {
        name: np.fromiter((pickles.value(entry.get(name)) for entry in entries), object, n_keys)
        for name in ("count", *TRAINING_COLUMNS)
        if entries and name in entries[0]
    }
    counts = columns.pop("count", [None])
    return columns | ({} if None in list(counts) else {"count": counts.astype(np.int64)})


def _lock(owners: list[Fields], name: str, n_rows: int) -> np.ndarray:
    found = next((lock for each in owners if (lock := each.get(name)) is not None), np.ones(1))
    lock = np.asarray(found, np.float32)
    lock = lock[:, 0] if lock.ndim == 2 else lock
    if lock.ndim != 1 or (lock == 1).all():
        return np.ones(1, np.float32)
    return lock.copy() if len(lock) == 1 else np.append(lock, np.ones(n_rows, "f"))[:n_rows]


def _add_ngrams(rows: Parameters, kv: Fields) -> None:
    own = kv.matrix("vectors_vocab")
    if own is None or (ngrams := kv.matrix("vectors_ngrams", own.shape[1])) is None:
        raise Lacking("has no vectors_vocab or no vectors_ngrams")
    n_buckets = checked_integer("bucket", kv.get("bucket", len(ngrams)), 0, 1 << 30)
    if len(ngrams) < n_buckets:  # gensim 3.7.0 kept only those in use
        require_memory(4 * n_buckets * own.shape[1], "its n-grams", "load it elsewhere")
        places = [list(map(pickles.value, pair)) for pair in kv.get("hash2index", {}).items()]
        buckets, kept = np.array(places, np.int64).reshape(-1, 2).T
        ngrams, used = np.zeros((n_buckets, own.shape[1]), np.float32), ngrams[kept]
        ngrams[buckets] = used
    rows.min_n, rows.max_n = (
        checked_integer(name, kv.get(name), 0, MAX_NGRAM) for name in ("min_n", "max_n")
    )
    rows.arrays |= {"vectors_vocab": own, "vectors_ngrams": ngrams[:n_buckets]}
    rows.hash_every_word()


def has_old_ngrams(kv: Fields) -> bool:
    return kv.has("max_n") and not kv.get("compatible_hash", "_rows" in kv._own)


def vectors_of(top: Fields, kept_columns: tuple[str, ...] = ()) -> Parameters:
    """Of gensim's vectors, or of its model's."""
    kv = top.part("wv") if top.has("wv") else top
    if not isinstance(listed := kv.get("index_to_key"), list):
        raise Lacking(f"holds a {top.type_name or 'pickle'}, and no vectors of gensim's")
    if listed and listed[-1] is None:  # rows that were reserved, or left by duplicates
        listed = listed[: listed.index(None)]
    found = listed if set(map(type, listed)) == {str} else map(plain_key, listed)
    vocabulary = Vocabulary(list(found))
    if len(vocabulary.index) < (n_keys := len(vocabulary)):
        raise ValueError("it holds a key twice")
    vocabulary.attributes["count"] = np.arange(n_keys, 0, -1)
    for name, column in _columns(kv, n_keys).items():
        is_foreign = column.dtype == object and any(map(pickles.name_of, column))
        if name in kept_columns or not (name in TRAINING_COLUMNS or is_foreign):
            vocabulary.attributes[str.__str__(name)] = column
    rows = Parameters(vocabulary)
    if has_old_ngrams(kv):
        warnings.warn(
            "n-grams from before gensim 3.7 are left out; only words have vectors", stacklevel=2
        )
    elif kv.has("max_n"):
        _add_ngrams(rows, kv)
    own = rows.arrays.get("vectors_vocab")
    vectors = kv.matrix("vectors", None if own is None else own.shape[1])
    if (matrix := own if vectors is None else vectors) is None or len(matrix) < n_keys:
        raise Lacking("has fewer vectors than keys")
    rows.arrays["vectors"] = np.empty_like(matrix[:n_keys]) if vectors is None else vectors[:n_keys]
    for name in list(rows.arrays.keys() & {"vectors", "vectors_vocab", "vectors_ngrams"}):
        rows.arrays[f"{name}_lockf"] = _lock([kv, top], f"{name}_lockf", len(rows.arrays[name]))
    rows.pad_rows()
    if vectors is None:
        rows.derive_vectors()
    return rows


def _tree(codes: Any, points: np.ndarray) -> Tree:
    """gensim numbers its nodes from the last to the root. Words added by hand have no path."""
    paths = list(itertools.takewhile(lambda path: np.ndim(path) == 1, points))
    n, lengths = len(paths), np.array([len(path) for path in paths])
    if not 0 < lengths.min() <= lengths.max() <= _LONGEST_PATH:
        raise ValueError("the tree does not match the vocabulary")
    nodes = n - 2 - np.concatenate(paths).astype(np.int64)
    turns = (2 * nodes + np.concatenate(list(codes[:n]))).astype(np.int32)
    node_turns, ends = np.full(n - 1, ROOT, np.int32), np.cumsum(lengths)
    node_turns[nodes[1:]], node_turns[0] = turns[:-1], ROOT
    (tree := Tree(turns[ends - 1], node_turns)).check(n)
    return tree


def model_of(top: Fields) -> tuple[Parameters, dict[str, Any]]:
    """The input rows and the rest of a model's state, as `storage.read_model` gives them."""
    if not top.has("window") or top.has("dv", "docvecs"):
        raise Lacking(f"holds a {top.type_name or 'pickle'}, and no Word2Vec or FastText")
    if has_old_ngrams(top.part("wv")):
        raise Lacking(
            "has n-grams from before gensim 3.7, which were hashed in another way; "
            "KeyedVectors.load gives the vectors of its words"
        )
    rows = vectors_of(top, TRAINING_COLUMNS)
    codes, points, _ = (rows.vocabulary.attributes.pop(name, None) for name in TRAINING_COLUMNS)
    size, options_type = (
        rows.arrays["vectors"].shape[1],
        SubwordOptions if rows.has_ngrams else Options,
    )
    given = {f.name: top.get(f.name, f.default) for f in dataclasses.fields(options_type)}
    given |= {"vector_size": size, "null_word": 0, "workers": max(given["workers"], 0) or -1}
    if rows.has_ngrams:
        given |= {"min_n": rows.min_n, "max_n": rows.max_n, "word_ngrams": 1}
        given["bucket"] = len(rows.arrays["vectors_ngrams"])
    state: dict[str, Any] = {"options": (options := options_type(**given))}
    for name in ("corpus_count", "corpus_total_words", "effective_min_count", "train_count"):
        state[name] = int(top.get(name, 0))
    for name in ("running_training_loss", "total_train_time"):
        state[name] = float(number) if math.isfinite(number := top.get(name, 0)) else 0.0
    state["n_epochs_trained"] = state["train_count"] * options.epochs
    state["comment"] = comment if isinstance(comment := top.get("comment"), str) else None
    if options.negative:
        state["syn1neg"] = top.matrix("syn1neg", size)
    if options.hs and points is not None and (nodes := top.matrix("syn1", size)) is not None:
        n_nodes = len((tree := _tree(codes, points)).node_turns)
        state |= {"_tree": tree, "syn1": np.vstack([nodes[:n_nodes][::-1], nodes[n_nodes:]])}
    return rows, state
