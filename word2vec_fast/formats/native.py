"""The native format: arrays and one JSON document in a safetensors file. See docs/formats.md."""

import contextlib
import json
import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from word2vec_fast import keys
from word2vec_fast.formats import foreign
from word2vec_fast.system import files, text

FORMAT = "word2vec_fast"
VERSION = 1
_DTYPES = {
    "BOOL": "?",
    **{f"{kind.upper()}{8 * n}": f"<{kind}{n}" for kind in "iu" for n in (1, 2, 4, 8)},
    **{f"F{8 * n}": f"<f{n}" for n in (2, 4, 8)},
}


class Contents(NamedTuple):
    document: dict[str, Any]  # one entry for each object stored: "vectors", "model", "phrases"
    arrays: dict[str, np.ndarray]

    def put_words(self, name: str, words: keys.PackedWords) -> None:
        self.arrays[f"{name}.text"], self.arrays[f"{name}.offsets"] = words

    def words(self, name: str) -> keys.PackedWords:
        return self.array(f"{name}.text", (None,)), self.array(f"{name}.offsets", (None,))

    def keys(self, name: str) -> list[keys.Key]:
        return keys.unpack(self.words(name))

    def array(self, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
        """None stands for any length."""
        if (array := self.arrays.get(name)) is None:
            raise ValueError(f"{name} is missing")
        lengths = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(wanted not in (None, n) for wanted, n in lengths):
            raise ValueError(f"{name} has the shape {array.shape}, not {shape}")
        return array

    def field(self, part: str, name: str, kind: type = object) -> Any:
        entry = self.document.get(part)
        if not (isinstance(entry, dict) and name in entry and isinstance(entry[name], kind)):
            raise ValueError(f"{name} is missing from its {part}, or has the wrong type")
        return entry[name]


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def write(target: files.Source, contents: Contents) -> None:
    import safetensors.numpy

    # safetensors would write a strided view wrongly, and without an error.
    arrays = {name: np.ascontiguousarray(array) for name, array in contents.arrays.items()}
    metadata = {
        "format": FORMAT,
        "version": str(VERSION),
        "document": json.dumps(contents.document, default=_as_json),
    }
    if not isinstance(target, str | os.PathLike):
        target.write(safetensors.numpy.save(arrays, metadata))
    elif files.compression_of(target) or files.is_pipe(target) or files.is_remote(target):
        with files.writing(target) as out:
            out.write(safetensors.numpy.save(arrays, metadata))
    else:
        with files.replacing(target) as temporary:
            try:
                safetensors.numpy.save_file(arrays, temporary, metadata)
            except safetensors.SafetensorError as error:
                raise OSError(f"{files.name_of(target)} could not be written: {error}") from error


def _file_bytes(source: Any, mmap: Any) -> np.ndarray:
    if files.plain_size(source):
        source = os.path.expanduser(source)
        return np.asarray(np.memmap(source, mode=mmap)) if mmap else np.fromfile(source, np.uint8)
    if mmap and files.plain_size(source) is None:
        with files.reading(source):
            raise ValueError(f"{files.name_of(source)} is not a plain file, so it cannot be mapped")
    data = bytearray()
    for chunk in text.raw_chunks(source):
        data += chunk
    return np.frombuffer(data, np.uint8)


def _view(data: np.ndarray, entry: dict[str, Any]) -> np.ndarray:
    dtype, (start, stop) = np.dtype(_DTYPES[entry["dtype"]]), entry["data_offsets"]
    if (
        not 0 <= start <= stop <= len(data)
        or stop - start != math.prod(entry["shape"]) * dtype.itemsize
    ):
        raise ValueError("it is cut short")
    return np.require(data[start:stop].view(dtype).reshape(entry["shape"]), requirements="A")


@contextlib.contextmanager
def reading(
    source: files.Source, parts: tuple[str, ...], mmap: str | None = None
) -> Iterator[Contents]:
    """Open a file that holds one of `parts`. A check that fails in the block is damage.

    The arrays are views of one buffer, because safetensors' own reader copies each.
    """
    if mmap not in (None, "r", "r+", "c"):
        raise ValueError(f"mmap must be None, 'r', 'r+' or 'c', not {mmap!r}")
    name, data = files.name_of(source), _file_bytes(source, mmap)
    head = data[:256].tobytes()
    if not foreign.is_native(head):
        advice = "for word2vec, fastText or GloVe vectors, use KeyedVectors.load_word2vec_format"
        raise foreign.unexpected(name, head, "a vector file in the native format", advice)
    with _as_damage(name, AttributeError, LookupError):
        end = 8 + int.from_bytes(head[:8], "little")
        header = json.loads(data[8:end].tobytes())
        metadata = header.pop("__metadata__", {})
        is_ours = metadata.get("format") == FORMAT
        version = int(metadata["version"]) if is_ours else 0
    if not is_ours:
        raise ValueError(f"{name} is a safetensors file of another program")
    if version > VERSION:
        raise ValueError(f"{name} has format version {version}; upgrade word2vec-fast to read it")
    with _as_damage(name, LookupError):
        arrays = {key: _view(data[end:], entry) for key, entry in header.items()}
        contents = Contents(dict(json.loads(metadata["document"])), arrays)
    if contents.document.keys().isdisjoint(parts):
        raise ValueError(f"{name} holds {' and '.join(contents.document)}, and no {parts[0]}")
    with _as_damage(name):
        yield contents


@contextlib.contextmanager
def _as_damage(name: str, *more: type[Exception]) -> Iterator[None]:
    failed_checks: tuple[type[Exception], ...] = (
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    )
    try:
        yield
    except failed_checks + more as error:
        raise ValueError(f"{name} is damaged: {error}") from error
