"""The native format: arrays and one JSON document in a safetensors file. See docs/formats.md."""

import contextlib
import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from word2vec_fast import keys
from word2vec_fast.formats import foreign
from word2vec_fast.formats.stored import Stored, as_damage
from word2vec_fast.system import files, outputs

FORMAT = "word2vec_fast"
VERSION = 2
MAX_HEADER_BYTES = 100_000_000  # as in safetensors
_WRITE_BYTES = 1 << 24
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


def as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def write(target: files.Source, contents: Contents) -> None:
    """The safetensors library has no release for free-threaded Python, and cannot stream."""
    document = json.dumps(contents.document, default=as_json)
    metadata = {"format": FORMAT, "version": str(VERSION), "document": document}
    entries: dict[str, Any] = {"__metadata__": metadata}
    names, arrays, end = {np.dtype(code): name for name, code in _DTYPES.items()}, [], 0
    # The widest types come first, which keeps each array aligned.
    for name, array in sorted(contents.arrays.items(), key=lambda item: -item[1].itemsize):
        if (dtype := array.dtype.newbyteorder("<")) not in names:
            raise TypeError(f"{name} has the type {array.dtype}, which cannot be saved")
        place = [end, end := end + array.nbytes]
        entries[name] = {"dtype": names[dtype], "shape": array.shape, "data_offsets": place}
        arrays.append(np.ascontiguousarray(array, dtype))
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    if 8 + len(header) > MAX_HEADER_BYTES:
        raise ValueError(f"the added attributes take over {MAX_HEADER_BYTES:,} bytes")
    with outputs.writing(target) as out:
        out.write(len(header).to_bytes(8, "little") + header)
        for data in (array.reshape(-1).view(np.uint8) for array in arrays):
            for start in range(0, len(data), _WRITE_BYTES):
                out.write(data[start : start + _WRITE_BYTES].data)


def _array(data: Stored, origin: int, entry: dict[str, Any]) -> np.ndarray:
    dtype, (start, stop) = np.dtype(_DTYPES[entry["dtype"]]), entry["data_offsets"]
    part = data.part(origin + max(start, 0), origin + stop)
    if not len(part) == stop - start == math.prod(entry["shape"]) * dtype.itemsize:
        raise ValueError("it is cut short")
    return np.require(part.view(dtype).reshape(entry["shape"]), requirements="A")


def _header(data: Stored, name: str) -> tuple[dict[str, Any], dict[str, Any], int]:
    """The document, each array's entry, and where the arrays start."""
    if not foreign.is_native(head := data.head):
        advice = "for word2vec, fastText or GloVe vectors, use KeyedVectors.load_word2vec_format"
        raise foreign.unexpected(name, head, "a vector file in the native format", advice)
    with as_damage(name, AttributeError, LookupError):
        if (end := 8 + int.from_bytes(head[:8], "little")) > MAX_HEADER_BYTES:
            raise ValueError(f"its header has over {MAX_HEADER_BYTES:,} bytes")
        data.reach(end)
        entries = json.loads(data.part(8, end).tobytes())
        metadata = entries.pop("__metadata__", {})
        is_ours = metadata.get("format") == FORMAT
        version = int(metadata["version"]) if is_ours else 0
    if not is_ours:
        raise ValueError(f"{name} is a safetensors file of another program")
    if version > VERSION:
        raise ValueError(f"{name} has format version {version}; upgrade word2vec-fast to read it")
    with as_damage(name, LookupError):
        return dict(json.loads(metadata["document"])), entries, end


@contextlib.contextmanager
def reading(
    data: Stored, parts: tuple[str, ...], unread: tuple[str, ...] = ()
) -> Iterator[Contents]:
    """Open a file that holds one of `parts`. A check that fails in the block is damage."""
    document, entries, origin = _header(data, name := data.name)
    if document.keys().isdisjoint(parts):
        held = " and ".join(part for part in document if part != "added")
        raise ValueError(f"{name} holds {held}, and no {parts[0]}")
    with as_damage(name, LookupError):
        data.reach(origin + max(entry["data_offsets"][1] for entry in entries.values()))
        arrays = {n: _array(data, origin, e) for n, e in entries.items() if n not in unread}
    with as_damage(name):
        yield Contents(document, arrays)
