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
_PLAIN_TYPES = {str, int, float, bool, type(None)}
_INTERNALS = {
    *("random", "hashfxn", "cum_table", "callbacks", "lifecycle_events", "min_alpha_yet_reached"),
    *("load_fasttext_format", "mapfile_path", "vocab", "vectors_norm", "trainables", "vocabulary"),
}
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
        self.is_alive = not is_record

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
        if isinstance(found, np.ndarray) and found.dtype.kind in "iu":
            found = found.astype(np.float32)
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
    with files.naming_failures(files.name_of(path)), files.reading(path) as stream:
        if is_packed:
            with zipfile.ZipFile(
                stream if stream.seekable() else io.BytesIO(stream.read())
            ) as archive:
                require_memory(archive.getinfo("val.npy").file_size, path, "load it elsewhere")
                return np.lib.format.read_array(archive.open("val.npy"), allow_pickle=False)
        if local := files.local_path(path):
            mapped = np.lib.format.open_memmap(local, data.mmap or "r")  # which checks its size
            if data.mmap:
                return np.asarray(mapped)
        return np.lib.format.read_array(stream, allow_pickle=False)


@contextlib.contextmanager
def reading(data: Stored) -> Iterator[Fields]:
    """The file decides every type and shape, so whatever fails in the block is damage."""
    with as_damage(data.name, AttributeError, LookupError, EOFError):
        yield Fields(pickles.loads(data.take_all(n_copies=3)), data)


def plain_key(key: Any) -> keys.Key:
    key = pickles.value(key)
    return tuple(map(plain_key, key)) if isinstance(key, tuple) else keys.plain(key)


def _columns(kv: Fields, n_keys: int) -> dict[str, np.ndarray]:
    if kv.has("key_to_index"):
        columns = {name: pickles.value(c) for name, c in kv.get("expandos", {}).items()}
        # gensim's `add_vectors` leaves them short.
        return {n: np.append(c, np.zeros(n_keys, c.dtype))[:n_keys] for n, c in columns.items()}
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
    if not len(rows.vocabulary):  # its matrices come with its vocabulary
        own = np.zeros((0, checked_integer("vector_size", kv.get("vector_size"), 1)), np.float32)
    if (
        own is None
        or (ngrams := kv.matrix("vectors_ngrams", own.shape[1]) if len(own) else own) is None
    ):
        raise Lacking("has no vectors_vocab or no vectors_ngrams")
    n_buckets = checked_integer("bucket", kv.get("bucket", len(ngrams)), 0, 1 << 30)
    if len(own) and len(ngrams) != n_buckets and not kv.has("hash2index"):
        raise Lacking(f"has {len(ngrams)} rows of n-grams for {n_buckets} buckets")
    if len(own) and len(ngrams) < n_buckets:  # gensim 3.7.0 kept only those in use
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


def _vocabulary(
    kv: Fields, listed: list[Any], kept_columns: tuple[str, ...]
) -> tuple[Vocabulary, Any]:
    """With the rows that have a key. gensim leaves None in reserved ones, and can repeat a key."""
    used: Any = slice(None)
    if set(map(type, listed)) != {str}:
        listed = [None if key is None else plain_key(key) for key in listed]
    if len(set(listed) - {None}) < len(listed):
        used = sorted({key: row for row, key in enumerate(listed) if key is not None}.values())
    vocabulary = Vocabulary(listed[:] if isinstance(used, slice) else [listed[row] for row in used])
    if len(kv.get("key_to_index", ())) > len(vocabulary):
        warnings.warn("aliases in key_to_index are left out; add them as vectors", stacklevel=2)
    columns = {"count": np.arange(len(listed), 0, -1)} | _columns(kv, len(listed))
    for name, column in columns.items():
        is_internal = name in TRAINING_COLUMNS and "sample_int" in columns
        is_plain = column.dtype != object or kv.is_alive or set(map(type, column)) <= _PLAIN_TYPES
        if name in kept_columns or (is_plain and not is_internal):
            vocabulary.attributes[str.__str__(name)] = column[used]
    return vocabulary, used


def added(state: dict[str, Any], our_type: type) -> dict[str, Any]:
    """The attributes that a program set on gensim's object."""
    names = state.keys() - _INTERNALS - {old for names in _OLD_NAMES.values() for old in names}
    return {n: state[n] for n in names if not (n.startswith("_") or hasattr(our_type, n))}


def _valid(options_type: type[Options], given: dict[str, Any]) -> Options:
    """gensim checks little, and a stray value is no reason to refuse the vectors."""
    for name, value in list(given.items()):
        try:
            options_type(**{name: value})
        except (TypeError, ValueError) as error:
            warnings.warn(f"{error}; the default takes its place", stacklevel=2)
            del given[name]
    return options_type(**given)


def vectors_of(top: Fields, kept_columns: tuple[str, ...] = ()) -> Parameters:
    """Of gensim's vectors, or of its model's."""
    kv = top.part("wv") if top.has("wv") else top
    if not isinstance(listed := kv.get("index_to_key"), list):
        raise Lacking(f"holds a {top.type_name or 'pickle'}, and no vectors of gensim's")
    vocabulary, used = _vocabulary(kv, listed, kept_columns)
    rows = Parameters(vocabulary)
    if has_old_ngrams(kv):
        warnings.warn(
            "n-grams from before gensim 3.7 are left out; only words have vectors", stacklevel=2
        )
    elif kv.has("max_n"):
        _add_ngrams(rows, kv)
    own = rows.arrays.get("vectors_vocab")
    vectors = kv.matrix("vectors", None if own is None else own.shape[1])
    if (matrix := own if vectors is None else vectors) is None or len(matrix) != len(listed):
        raise Lacking("has more or fewer vectors than keys")
    rows.arrays["vectors"] = np.empty_like(matrix) if vectors is None else vectors[used]
    for name in list(rows.arrays.keys() & {"vectors", "vectors_vocab", "vectors_ngrams"}):
        lock = _lock(
            [kv, top], f"{name}_lockf", len(listed if name == "vectors" else rows.arrays[name])
        )
        rows.arrays[f"{name}_lockf"] = lock[used] if name == "vectors" and len(lock) > 1 else lock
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
        given["bucket"] = top.part("wv").get("bucket", len(rows.arrays["vectors_ngrams"]))
    state: dict[str, Any] = {"options": (options := _valid(options_type, given))}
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
    n_counted = len(np.trim_zeros(rows.vocabulary.counts, "b"))
    for name in ("syn1neg", "syn1"):
        if state.get(name) is not None and not n_counted <= len(state[name]) <= len(
            rows.vocabulary
        ):
            raise Lacking(f"has {len(state[name])} rows of {name} for {n_counted} words")
    return rows, state
