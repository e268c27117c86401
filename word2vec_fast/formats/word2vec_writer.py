"""Writing word2vec text and binary files."""

import re
import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np

from word2vec_fast.kernels import _rows
from word2vec_fast.keys import Key
from word2vec_fast.system import files, outputs
from word2vec_fast.system.threads import ordered_map

Style = Literal["binary", "text", "c-text"]
_BATCH_VALUES = 1 << 18


def encoded_keys(keys: Sequence[Key], allow_spaces: bool) -> list[bytes]:
    """Refuses keys that would not read back as themselves."""
    words = [str(key).encode("utf-8", "surrogateescape") for key in keys]
    joined = b"".join(words)
    if all(words) and len(joined.translate(None, b"\0\t\n\r ")) == len(joined):
        return words
    bad = rb"\A\Z|[\0\n\r]|" + (rb"\A[ \t]|[ \t]\Z" if allow_spaces else rb"[ \t]")
    if (word := next(filter(re.compile(bad).search, words), None)) is not None:
        raise ValueError(
            f"the key {word.decode(errors='replace')!r:.60} cannot be written in this format; "
            "replace its white space, or use save(), which takes any key"
        )
    if all(re.search(rb"[ \t][-+]?[\d.]+\Z", word) for word in words):
        raise ValueError(
            "every key ends in a space and a number, so this text could not be read back; "
            "replace the spaces, or use save()"
        )
    example = next(word for word in words if b" " in word or b"\t" in word)
    warnings.warn(
        f"keys such as {example.decode(errors='replace')!r:.60} hold spaces, so other tools cannot "
        "read this file; replace the spaces, or use save()",
        stacklevel=4,
    )
    return words


def write(
    path: files.FilePath,
    keys: Sequence[Key],
    matrix: np.ndarray,
    style: Style,
    n_rows_in_header: int | None,
    order: np.ndarray | None = None,
    append: bool = False,
) -> None:
    """Row i of the file is keys[i] with matrix[order[i]]."""
    words = encoded_keys(keys, allow_spaces=style != "binary")
    step = max(1, _BATCH_VALUES // matrix.shape[1])

    def batch(start: int) -> bytes | memoryview:
        rows = slice(start, start + step)
        values = matrix[rows if order is None else order[rows]]
        if style == "text" and values.itemsize > 4:
            lines = zip(words[rows], values.astype(float).tolist(), strict=True)
            return b"".join(word + b" %r" * len(row) % (*row,) + b"\n" for word, row in lines)
        return _rows.format_rows(words[rows], np.ascontiguousarray(values, np.float32), style)

    with outputs.writing(path, append) as out:
        if n_rows_in_header is not None:
            out.write(f"{n_rows_in_header} {matrix.shape[1]}\n".encode())
        for data in ordered_map(batch, range(0, len(words), step)):
            out.write(data)
