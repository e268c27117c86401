"""The keys of a word2vec file as they were meant: repaired, and each only once."""

import re
import warnings

import numpy as np

from word2vec_fast.system.text import RAW_BYTES, Decoding


class Doubles:
    """Where its keys begin 0, 1, 2..., gensim writes those rows first, and again among the rest."""

    def __init__(self) -> None:
        self.n_dropped = self._n_leading = 0
        self._prefix: str | None = None
        self._is_leading = True

    def _leading_row(self, key: str) -> int:
        digits = key.removeprefix(self._prefix or "")
        row = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 19 else -1
        return row if row < self._n_leading and key == f"{self._prefix}{row}" else -1

    def dropped_from(
        self, keys: list[str], rows: np.ndarray, earlier: np.ndarray | None
    ) -> tuple[list[str], np.ndarray]:
        """The next batch without them. `earlier` starts with the rows before it, if kept."""
        n_before = self._n_leading
        for key in keys if self._is_leading else ():
            self._prefix = key[:-1] if self._prefix is None else self._prefix
            if key != f"{self._prefix}{self._n_leading}":
                self._is_leading = False
                break
            self._n_leading += 1
        if self._is_leading or self.n_dropped == self._n_leading:
            return keys, rows
        is_kept = np.ones(len(keys), bool)
        for i in range(self._n_leading - n_before, len(keys)):
            if (row := self._leading_row(keys[i])) >= 0 and earlier is None:
                is_kept[i] = False
            elif row >= 0 and earlier is not None:
                first = earlier[row] if row < n_before else rows[row - n_before]
                is_kept[i] = first.tobytes() != rows[i].astype(first.dtype).tobytes()
        self.n_dropped += len(keys) - int(is_kept.sum())
        return [key for key, kept in zip(keys, is_kept, strict=True) if kept], rows[is_kept]


def _repaired(keys: list[str], repair: Decoding | None, is_padded: bool) -> dict[int, str]:
    """By row. A key loses its padding only if it stays distinct, and not blank, without it."""
    changes, joined = {}, "".join(keys)
    if repair and repair.errors != RAW_BYTES.errors and re.search("[\udc80-\udcff]", joined):
        for row, key in enumerate(keys):
            raw = key.encode(repair.encoding, RAW_BYTES.errors)
            changes[row] = raw.decode(repair.encoding, repair.errors)
    if is_padded and (" " in joined or "\t" in joined):
        taken = {"", *keys}
        for row, key in enumerate(keys):
            if (bare := changes.get(row, key).strip(" \t")) not in taken:
                taken.add(bare)
                changes[row] = bare
    return {row: key for row, key in changes.items() if key != keys[row]}


def distinct_rows(
    keys: list[str], matrix: np.ndarray, name: str, repair: Decoding | None, is_padded: bool
) -> tuple[list[str], np.ndarray]:
    """Of equal keys, the first that was intact stays, or else the first."""
    for row in (changes := _repaired(keys, repair, is_padded)):
        keys[row] = changes[row]
    if len(set(keys)) == len(keys):
        return keys, matrix
    row_of: dict[str, int] = {}
    by_right = sorted(range(len(keys)), key=changes.__contains__)
    repeats = [keys[row] for row in by_right if row_of.setdefault(keys[row], row) != row]
    warnings.warn(
        f"{name}: {len(repeats)} duplicate key(s), such as {repeats[0]!r}; kept the first "
        "intact one of each",
        stacklevel=4,
    )
    rows = sorted(row_of.values())
    for start in range(0, len(rows), 4096):  # in place, to stay within one matrix
        moved = rows[start : start + 4096]
        matrix[start : start + len(moved)] = matrix[moved]
    return [keys[row] for row in rows], matrix[: len(rows)]
