"""Corpora from tables and list columns, through Arrow. No event becomes a Python object."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus import columns
from word2vec_fast.corpus.blocks import Block, integer_blocks, sentences_of
from word2vec_fast.kernels._groups import by_group, by_time
from word2vec_fast.system.threads import ordered_map

_THREAD_EVENTS = 1 << 17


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
        by = [by] if isinstance(by, str | int) else list(by)
        if not by or (gap is not None and order is None):
            raise ValueError("gap= needs an order= column" if by else "by= needs a column")
        found = columns.read(table, [*by, item, *([] if order is None else [order])])
        ticks = longest = None
        if order is not None:
            ticks = columns.ticks(times := columns.decoded(found[order]), order)
            longest = None if gap is None else columns.in_ticks(gap, times, order)
        jobs: list[Callable[[], Any]] = [
            lambda: columns.group_codes(found, by),
            lambda: columns.codes(found[item], item),
        ]
        workers = -1 if len(found) > _THREAD_EVENTS else 1
        (groups, n_groups), (items, names) = ordered_map(lambda job: job(), jobs, workers)
        jobs = [
            lambda: by_group(groups, n_groups, None if ticks is None else _sortable(ticks)),
            lambda: columns.packed(names, item),
        ]
        (events, bounds), self._names = ordered_map(lambda job: job(), jobs, workers)
        self._codes, self._ends = np.empty(len(items), np.int32), bounds[1:]

        def finish(some: np.ndarray) -> np.ndarray:
            """Returns where those groups' long pauses end."""
            by_time(events, some)
            rows = events[some[0] : some[-1], 1]
            self._codes[some[0] : some[-1]] = items[rows]
            if ticks is None or longest is None:
                return some[:0]
            pauses = np.diff(ticks[rows])
            is_long = (pauses if ticks.dtype.kind == "f" else pauses.view("u8")) > longest
            return some[0] + 1 + np.flatnonzero(is_long)

        step = _THREAD_EVENTS * n_groups // max(len(items), 1) + 1
        parts = (bounds[start : start + step + 1] for start in range(0, n_groups, step))
        if (cuts := list(ordered_map(finish, parts, workers))) and longest is not None:
            is_end = np.zeros(len(items) + 1, bool)
            is_end[np.concatenate([self._ends, *cuts])] = True
            self._ends = np.flatnonzero(is_end)

    def __repr__(self) -> str:
        return f"Sessions<{len(self)} sessions, {len(self._codes)} events>"

    def __len__(self) -> int:
        return len(self._ends)

    def __iter__(self) -> Iterator[list[keys.Key]]:
        return sentences_of(self._blocks(workers=1))

    def _blocks(self, workers: int) -> Iterator[Block]:
        return integer_blocks(self._codes, self._ends, workers, self._names)


def _sortable(ticks: np.ndarray) -> np.ndarray:
    """Signed integers in the same order."""
    if ticks.dtype.kind == "f":
        bits = (ticks + 0.0).view(np.int64)  # which makes -0 into 0
        return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
    return ticks if ticks.dtype.kind == "i" else ticks.view(np.int64) ^ np.iinfo(np.int64).min


def is_arrow_column(corpus: Any) -> bool:
    library = type(corpus).__module__.partition(".")[0]
    if library == "polars":  # without pyarrow it is read as any iterable is
        has_lists = str(getattr(corpus, "dtype", "")).startswith(("List", "Array"))
        return has_lists and importlib.util.find_spec("pyarrow") is not None
    return library == "pyarrow" or (
        library == "pandas" and str(getattr(corpus, "dtype", "")).endswith("[pyarrow]")
    )


def list_blocks(column: Any, workers: int) -> Iterator[Block]:
    tokens, lengths, name = columns.flattened(column)
    codes, names = columns.codes(tokens, name)
    return integer_blocks(codes, np.cumsum(lengths), workers, columns.packed(names, name))
