"""Writing each key's neighbours as Parquet or JSON Lines: key, neighbours, scores."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from word2vec_fast.extras import needed
from word2vec_fast.keys import Key
from word2vec_fast.system import files, outputs

_SLAB_CELLS = 1 << 20


def _names(keys: list[Key]) -> list[Any]:
    """Integers if they all are, or else text, in which undecodable bytes are spelt out."""
    if all(type(key) is int for key in keys):
        return keys
    raw = (str(key).encode("utf-8", "surrogateescape") for key in keys)
    return [name.decode("utf-8", "backslashreplace") for name in raw]


def _slabs(rows: np.ndarray) -> Iterator[slice]:
    step = _SLAB_CELLS // max(rows.shape[1], 1) + 1
    return (slice(start, start + step) for start in range(0, len(rows), step))


def write_parquet(
    path: files.FilePath, keys: list[Key], rows: np.ndarray, scores: np.ndarray
) -> None:
    arrow, parquet = needed("pyarrow", "tables"), needed("pyarrow.parquet", "tables")
    listed = _names(keys)
    is_unsigned = listed is keys and max(listed, default=0) >= 1 << 63
    names = arrow.array(listed, arrow.uint64() if is_unsigned else None)
    kinds = {"key": names.type, "neighbours": arrow.list_(names.type)}
    schema = arrow.schema(kinds | {"scores": arrow.list_(arrow.float32())})
    with outputs.writing(path) as out, parquet.ParquetWriter(out, schema) as writer:
        for slab in _slabs(rows):
            is_found = rows[slab] >= 0
            offsets = np.append(0, np.cumsum(is_found.sum(axis=1))).astype(np.int32)
            cells = names.take(rows[slab][is_found]), scores[slab][is_found]
            lists = [arrow.ListArray.from_arrays(offsets, values) for values in cells]
            writer.write_table(arrow.table([names[slab], *lists], schema=schema))


def write_json_lines(
    path: files.FilePath, keys: list[Key], rows: np.ndarray, scores: np.ndarray
) -> None:
    spell = json.JSONEncoder(ensure_ascii=False).encode
    names = np.array([spell(name) for name in _names(keys)], object)
    with outputs.writing(path) as out:
        for slab in _slabs(rows):
            sizes, rounded = (rows[slab] >= 0).sum(axis=1), scores[slab].astype(float).round(6)
            parts = names[slab], names[rows[slab]].tolist(), rounded.tolist(), sizes.tolist()
            lines = (
                f'{{"key": {key}, "neighbours": [{", ".join(near[:n])}], "scores": {cos[:n]}}}\n'
                for key, near, cos, n in zip(*parts, strict=True)
            )
            out.write("".join(lines).encode())
