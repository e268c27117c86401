"""Corpora from tables and list columns, through Arrow. No event becomes a Python object."""

import importlib.util
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus import columns
from word2vec_fast.corpus.blocks import Block, integer_blocks, sentences_of
from word2vec_fast.system.threads import ordered_map


class Sessions:
    """A corpus from a table of events: a sentence of items for each user, basket or visit.

    It needs the `tables` extra. `len` is the number of sessions, and iterating gives lists.

    Parameters
    ----------
    table
        A pandas, Polars, DuckDB or Arrow table, or the path of a Parquet file or folder.
    by
        The column, or columns, whose values the events of a session share.
    item
        The column of keys: strings, categories or integers.
    order
        A column of times or numbers. Without it, and in a tie, rows keep their order.
    gap
        A longer pause starts a new session: a `timedelta` for times, or a number for numbers.
    """

    def __init__(
        self,
        table: Any,
        by: str | Sequence[str],
        item: str,
        order: str | None = None,
        gap: Any = None,
    ) -> None:
        by = [by] if isinstance(by, str) else list(by)
        if not by or (gap is not None and order is None):
            raise ValueError("gap= needs an order= column" if by else "by= needs a column")
        found = columns.read(table, [*by, item, *([] if order is None else [order])])
        ticks = None if order is None else columns.ticks(found[order], order)
        longest = None if gap is None else columns.in_ticks(gap, found[order], str(order))
        (items, names), *groups = ordered_map(
            lambda name: columns.codes(found[name], name), [item, *by]
        )
        self._names = columns.packed(names, item)
        rows = None
        for values in ([] if ticks is None else [ticks]) + [codes for codes, _ in groups[::-1]]:
            rows = _sorted_by(values, rows)
        rows = np.arange(len(items)) if rows is None else rows
        is_last = np.zeros(len(rows), bool)
        is_last[-1:] = True
        for codes, _ in groups:
            is_last[:-1] |= np.diff(codes.take(rows)) != 0
        if ticks is not None and longest is not None:
            pauses = np.diff(ticks.take(rows))
            is_last[:-1] |= (pauses if ticks.dtype.kind == "f" else pauses.view("u8")) > longest
        self._codes, self._ends = items.take(rows), np.flatnonzero(is_last) + 1

    def __repr__(self) -> str:
        return f"Sessions<{len(self)} sessions, {len(self._codes)} events>"

    def __len__(self) -> int:
        return len(self._ends)

    def __iter__(self) -> Iterator[list[keys.Key]]:
        return sentences_of(self._blocks(workers=1))

    def _blocks(self, workers: int) -> Iterator[Block]:
        return integer_blocks(self._codes, self._ends, workers, self._names)


def _sorted_by(values: np.ndarray, rows: np.ndarray | None) -> np.ndarray | None:
    """`rows` in a stable order of their values. None stands for every row as it is.

    Sorting numbers is many times as fast as `argsort`, so each carries its place in its low bits.
    """
    values = values if rows is None else values.take(rows)
    if (values[1:] >= values[:-1]).all():
        return rows
    if values.dtype.kind == "f":
        bits = (values + 0.0).view(np.int64)  # which makes -0 into 0
        values = bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
    rest = np.subtract(values, values.min(), dtype=np.uint64, casting="unsafe")
    n_place_bits, places = np.uint64(len(rest).bit_length()), np.arange(len(rest), dtype=np.uint64)
    while True:
        order = rest << n_place_bits
        order |= places
        order.sort()
        order &= (np.uint64(1) << n_place_bits) - np.uint64(1)
        rows = order.view(np.int64) if rows is None else rows.take(order.view(np.int64))
        rest >>= np.uint64(64) - n_place_bits
        if not rest.any():
            return rows
        rest = rest.take(order.view(np.int64))


def refuse_frame(corpus: Any) -> None:
    """Iterating over one gives its columns, or their names."""
    kind = type(corpus)
    protocols = "__arrow_c_stream__", "__dataframe__", "collect_schema"
    has_columns = hasattr(kind, "columns") or hasattr(kind, "schema")
    if has_columns and any(hasattr(kind, name) for name in protocols):
        raise TypeError(
            f"a {kind.__name__} is not a corpus; pass Sessions(table, by=..., item=...) for a "
            "table of events, or the column that holds lists of tokens"
        )


def is_arrow_column(corpus: Any) -> bool:
    library = type(corpus).__module__.partition(".")[0]
    if library == "polars":  # without pyarrow it is read as any iterable is
        has_lists = str(getattr(corpus, "dtype", "")).startswith(("List", "Array"))
        return has_lists and importlib.util.find_spec("pyarrow") is not None
    return library == "pyarrow" or (library == "pandas" and str(corpus.dtype).endswith("[pyarrow]"))


def list_blocks(column: Any, workers: int) -> Iterator[Block]:
    tokens, lengths, name = columns.flattened(column)
    codes, names = columns.codes(tokens, name)
    return integer_blocks(codes, np.cumsum(lengths), workers, columns.packed(names, name))
