"""Arrow's columns as checked NumPy arrays. pyarrow is imported on first use."""

import datetime
import difflib
import numbers
import os
from typing import Any

import numpy as np

from word2vec_fast import keys
from word2vec_fast.extras import needed
from word2vec_fast.system import files


def _check_names(wanted: list[str], present: list[Any]) -> None:
    for name in wanted:
        if name not in present:
            near = difflib.get_close_matches(str(name), list(map(str, present)), n=1)
            hint = f"try {near[0]!r}" if near else f"it has {present!r:.200}"
            raise ValueError(f"the table has no column {name!r}; {hint}")
        if present.count(name) > 1:
            raise ValueError(f"the table has more than one column {name!r}")


def read(table: Any, names: list[str]) -> Any:
    """An Arrow table with these columns, and no others where those would cost time."""
    arrow, names = needed("pyarrow", "tables"), list(dict.fromkeys(names))
    if files.is_path(table):
        parquet, local = needed("pyarrow.parquet", "tables"), files.local_path(table)
        if local and os.path.isdir(local):
            _check_names(names, parquet.ParquetDataset(local).schema.names)
            return parquet.read_table(local, columns=names)
        with files.reading(table) as stream, files.naming_failures(files.name_of(table)):
            file = parquet.ParquetFile(stream)
            present, table = file.schema_arrow.names, file.read(names)
        _check_names(names, present)
        return table
    library = type(table).__module__.partition(".")[0]
    if library == "polars" and hasattr(table, "lazy"):
        _check_names(names, table.collect_schema().names())
        table = table.lazy().select(names).collect()
    elif library == "pandas" and hasattr(table, "columns"):
        _check_names(names, list(table.columns))
        return arrow.Table.from_pandas(table[names], preserve_index=False)
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"expected a table or the path of a Parquet file, not {table!r:.60}")
    table = arrow.table(table)
    _check_names(names, table.column_names)
    return table


def _require_present(column: Any, name: str) -> None:
    import pyarrow as arrow
    import pyarrow.compute as compute

    is_float = arrow.types.is_floating(column.type)
    n_nans = compute.sum(compute.is_nan(column), min_count=0).as_py() if is_float else 0
    n_missing = column.null_count + n_nans
    if n_missing:
        raise ValueError(f"the column {name!r} has {n_missing:,} null(s); drop or fill those rows")


def codes(column: Any, name: str) -> tuple[np.ndarray, Any]:
    """Each value's place among the distinct ones, and those in order of first appearance."""
    import pyarrow as arrow

    _require_present(column, name)
    if not len(column):
        return np.zeros(0, np.int32), arrow.array([])
    if isinstance(column.type, arrow.BaseExtensionType):  # such as UUIDs, which become bytes
        column = arrow.chunked_array([chunk.storage for chunk in column.chunks])
    if arrow.types.is_floating(column.type):
        values = column.to_numpy()
        if abs(values).max() >= 2 / np.finfo(values.dtype).eps:
            raise ValueError(f"the ids in the column {name!r} are floats, too large to be exact")
        column = arrow.chunked_array([values + values.dtype.type(0)])  # which makes -0 into 0
    if arrow.types.is_dictionary(column.type):  # each chunk may have categories of its own
        parts = [chunk.dictionary for chunk in column.chunks]
        places, distinct = codes(arrow.chunked_array(parts), name)
        starts = np.cumsum([0, *map(len, parts)])
        chunks = zip(starts, column.chunks, strict=False)
        merged = [places[start:].take(chunk.indices.to_numpy()) for start, chunk in chunks]
        places, used = codes(arrow.chunked_array(merged), name)
        return places, _plain(distinct).take(used)
    try:
        chunks = column.dictionary_encode().chunks
    except arrow.ArrowNotImplementedError:
        raise TypeError(f"the column {name!r} holds {column.type}, which cannot be an id") from None
    parts = [chunk.indices.to_numpy() for chunk in chunks]
    return np.concatenate(parts) if parts[1:] else parts[0], chunks[-1].dictionary


def group_codes(table: Any, names: list[str]) -> tuple[np.ndarray, int]:
    """`codes` for the values of several columns together, and how many there are."""
    import pyarrow as arrow

    groups, distinct = codes(table[names[0]], names[0])
    for name in names[1:]:
        more, others = codes(table[name], name)
        groups, distinct = codes(arrow.chunked_array([groups * np.int64(len(others)) + more]), name)
    return groups, len(distinct)


def _plain(values: Any) -> Any:
    """Few of Arrow's functions take its views of strings."""
    views = {"string_view": "large_string", "binary_view": "large_binary"}
    return values.cast(views[str(values.type)]) if str(values.type) in views else values


def packed(distinct: Any, name: str) -> keys.PackedWords:
    try:
        return keys.pack(distinct.to_pylist())
    except TypeError as error:
        raise TypeError(f"the column {name!r}: {error}") from None


def decoded(column: Any) -> Any:
    """Categories as their values."""
    kind = getattr(column.type, "value_type", None) if hasattr(column.type, "index_type") else None
    return column if kind is None or "view" in str(kind) else column.cast(kind)


def ticks(column: Any, name: str) -> np.ndarray:
    """Times or numbers, as 64-bit numbers in the column's unit."""
    import pyarrow as arrow

    _require_present(column, name)
    kind = column.type
    if arrow.types.is_decimal(kind) and kind.scale == 0:
        return column.cast("int64").to_numpy()
    if arrow.types.is_floating(kind) or arrow.types.is_decimal(kind):
        return column.cast("float64").to_numpy()
    if arrow.types.is_temporal(kind) and not arrow.types.is_interval(kind):
        column = column.cast(f"int{kind.bit_width}")
    elif not arrow.types.is_integer(kind):
        raise TypeError(f"order= needs times or numbers, and {name!r} holds {kind}; parse it first")
    return (column if kind == arrow.uint64() else column.cast("int64")).to_numpy()


def in_ticks(gap: Any, column: Any, name: str) -> Any:
    import pyarrow as arrow

    is_duration = isinstance(gap, datetime.timedelta | np.timedelta64)
    if not arrow.types.is_temporal(column.type):
        if is_duration or not isinstance(gap, numbers.Real):
            raise TypeError(
                f"{name!r} holds numbers, so gap must be one in their unit, not {gap!r}"
            )
        longest: Any = gap
    elif is_duration:
        unit = getattr(column.type, "unit", "D" if column.type.bit_width == 32 else "ms")
        longest = np.timedelta64(getattr(gap, "asm8", gap)) / np.timedelta64(1, unit)  # type: ignore[arg-type]
    else:
        raise TypeError(f"{name!r} holds times, so gap must be a timedelta, not {gap!r}")
    if not longest >= 0:
        raise ValueError(f"gap must not be negative, and is {gap!r}")
    return longest


def flattened(column: Any) -> tuple[Any, np.ndarray, str]:
    """The tokens of a list column end to end, each list's length, and the column's name."""
    import pyarrow as arrow
    import pyarrow.compute as compute

    name = getattr(column, "name", None) or "of lists"
    lists = arrow.chunked_array([column] if isinstance(column, arrow.Array) else column)
    if "list" not in str(lists.type).partition("<")[0]:
        raise TypeError(f"the column holds {lists.type}, not lists of tokens; split it first")
    _require_present(lists, name)
    return compute.list_flatten(lists), compute.list_value_length(lists).to_numpy(), name
