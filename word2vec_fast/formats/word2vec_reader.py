"""Reading word2vec text and binary files, fastText `.vec` and GloVe."""

import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from word2vec_fast.formats import foreign
from word2vec_fast.formats.row_keys import Doubles, distinct_rows
from word2vec_fast.kernels import _rows
from word2vec_fast.options import MAX_VECTOR_SIZE, checked_integer
from word2vec_fast.system import files, text
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.threads import ordered_map

_NUMBER = re.compile(rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r?\n|\r)")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NUMERALS = re.compile(rb"[-+.,\deE\s]*")
_is_escaped = re.compile("[\udc80-\udcff]").search
_HEAD_BYTES = 1 << 20  # enough to tell the format

Batch: TypeAlias = tuple[list[str], np.ndarray]


class Layout(NamedTuple):
    n_rows: int | None  # as the header says
    size: int
    least_row_bytes: int
    batches: Iterator[Batch]


def read(
    source: files.Source,
    binary: bool | None = None,
    no_header: bool | None = None,
    decoding: text.Decoding = text.UTF8,
    limit: int | None = None,
    dtype: DTypeLike = np.float32,
    listed: set[str] | None = None,
) -> Batch:
    """The keys and the matrix. With None, `binary` and `no_header` are found from the file.

    Of rows that are not `listed`, only those stay whose keys may yet be repaired.
    """
    limit = None if limit is None else checked_integer("limit", limit, 0) or None
    if np.dtype(dtype).kind != "f":
        raise TypeError(f"datatype must be a floating-point type, not {dtype}")
    name = files.name_of(source)
    chunks = text.raw_chunks(source)
    head = b""
    while len(head) < _HEAD_BYTES and (chunk := next(chunks, b"")):
        head += chunk
    if foreign.is_native(head):
        raise ValueError(f"{name} is in the native format; open it with KeyedVectors.load")
    header = None if no_header else _HEADER.match(head)
    is_binary = header is not None and _has_binary_rows(
        head[header.end() :], int(header[1]), _checked_size(header, name)
    )
    if header and binary is not None and bool(binary) != is_binary and head[header.end() :]:
        raise ValueError(
            f"{name} is a {'binary' if is_binary else 'text'} file, but binary={binary} was "
            "given; leave it out"
        )
    # Keys are repaired last, when it can be told which of two alike was intact.
    wanted, is_lenient = (
        decoding,
        decoding.errors != "strict" and "a".encode(decoding.encoding) == b"a",
    )
    decoding = text.Decoding(decoding.encoding, text.RAW_BYTES.errors) if is_lenient else decoding
    if header and is_binary:
        size = _checked_size(header, name)
        rows = itertools.chain([head[header.end() :]], chunks)
        layout = Layout(int(header[1]), size, 4 * size, _binary_rows(rows, size, name, decoding))
    else:
        layout = _text_layout(head, chunks, name, no_header, decoding, np.dtype(dtype).itemsize > 4)
        if binary and not header:
            raise ValueError(f"{name} is a text file, but binary={binary} was given; leave it out")
    if listed is not None:
        layout = layout._replace(n_rows=None, batches=_only(listed, layout, name, limit))
    keys, matrix = _collect(layout, name, limit, files.plain_size(source), dtype)
    return distinct_rows(keys, matrix, name, wanted if is_lenient else None, not is_binary)


def _checked_size(header: re.Match[bytes], name: str) -> int:
    if not 0 < int(header[2]) <= MAX_VECTOR_SIZE:
        raise ValueError(
            f"{name}, line 1: expected 1 to {MAX_VECTOR_SIZE:,} dimensions, found {int(header[2])}"
        )
    return int(header[2])


def _n_trailing_numbers(line: bytes) -> int:
    return len(list(itertools.takewhile(_NUMBER.fullmatch, line.split()[:0:-1])))


def _has_binary_rows(rows: bytes, n_rows: int, size: int) -> bool:
    first_line = re.split(rb"[\r\n]", rows[: 64 * size + 4096].lstrip(), maxsplit=1)[0]
    n_numbers = _n_trailing_numbers(b"key " * rows[:1].isspace() + first_line)
    if n_numbers >= min(size, 3) and (size > 1 or len(first_line.split()[-1]) > 2):
        return False
    values = first_line.partition(b" ")[2]
    if len(values) > 7 and _NUMERALS.fullmatch(values):  # damaged text, such as decimal commas
        return False
    sample = rows[:4096]
    is_utf8 = "\ufffd" not in sample.decode("utf-8", "replace")[:4000]
    if _CONTROL_BYTE.search(sample) or not (is_utf8 or n_numbers):
        return True
    # The few floats of a tiny file may all be printable.
    if not 0 < 4 * size * n_rows < 64 or rows.startswith(b"# "):
        return False
    keys, matrix, rest = _rows.parse_binary(rows, size)
    return len(keys) == n_rows and not rest and not _NUMERALS.fullmatch(matrix.tobytes())


def _binary_rows(
    chunks: Iterable[bytes], size: int, name: str, decoding: text.Decoding
) -> Iterator[Batch]:
    rest, n_rows = b"", 0
    for chunk in itertools.chain(filter(None, chunks), [b""]):
        words, matrix, rest = _rows.parse_binary(rest + chunk, size, is_last=not chunk)
        keys: list[str] = []
        try:
            for word in words:
                keys.append(word.decode(decoding.encoding, decoding.errors))
        except UnicodeDecodeError:
            yield keys, matrix[: len(keys)]  # these may be all that `limit` wants
            raise text.undecodable(f"{name}, row {n_rows + len(keys) + 1}", word) from None
        if b"\0" in b"".join(words) or len(rest) > 4 * size + text.MAX_WORD_BYTES:
            row = n_rows + next((i for i, word in enumerate(words) if b"\0" in word), len(words))
            raise ValueError(
                f"{name}, row {row + 1}: expected a key, found binary data; the file is damaged, "
                f"or its rows do not have the header's {size} dimensions"
            )
        n_rows += len(keys)
        yield keys, matrix
    if rest.strip():
        raise EOFError(f"{name} ends inside row {n_rows + 1}: expected a key and {size} values")


def _text_layout(
    head: bytes,
    chunks: Iterator[bytes],
    name: str,
    no_header: bool | None,
    decoding: text.Decoding,
    wide: bool,
) -> Layout:
    if decoding.is_utf8 and (head.startswith(b"\x80") or foreign.is_fasttext(head)):
        raise foreign.unexpected(name, head, "a vector file")
    blocks = text.clean_blocks(itertools.chain([head], chunks), name, decoding, whole_lines=True)
    first = next(blocks, b"")
    header = None if no_header else _HEADER.match(first)
    if header:
        n_rows, size, first = int(header[1]), _checked_size(header, name), first[header.end() :]
    else:
        n_rows, size = None, _n_trailing_numbers(row := _first_keyed_row(first))
        if not size or no_header is False:
            raise foreign.unexpected(
                name, head, "a vector file", "expected a header, or a word and its numbers"
            )
        if no_header is None and _HEADER.match(first.lstrip().partition(b"\n")[2]):
            raise ValueError(f"{name}, line 1: expected the header, which is on the next line")
        fields = row.split(maxsplit=size + 1)[: size + 1]
        is_column_titles = size > 2 and fields[1:] == [b"%d" % i for i in range(size)]
        if no_header is None and (is_column_titles or re.fullmatch(rb"-?\d+\.\d{4,}", fields[0])):
            raise ValueError(
                f"{name}, line 1: expected a word and its vector, found column titles or no word"
            )
    blocks = filter(None, itertools.chain([first], blocks))
    n_lines = header[0].count(b"\n") if header else 0
    return Layout(n_rows, size, 2 * size, _text_rows(blocks, size, name, n_lines, wide))


def _first_keyed_row(block: bytes) -> bytes:
    """A row of numbers that starts with a blank has an empty key, so a later one tells more."""
    rows = list(filter(bytes.strip, block.lstrip(b"\n").split(b"\n", 20)[:20])) or [b""]
    keyed = (row for row in rows if not (row[:1].isspace() and _NUMBER.fullmatch(row.split()[0])))
    return next(keyed, rows[0])


def _text_rows(
    blocks: Iterable[bytes], size: int, name: str, n_lines: int, wide: bool
) -> Iterator[Batch]:
    has_header, is_first = n_lines > 0, True
    for words, matrix, n_read, bad in ordered_map(
        lambda b: _rows.parse_text(b, size, wide), blocks
    ):
        if is_first and words:
            _check_width(
                words if has_header else words[1:], size, name, n_lines + 1 + (not has_header)
            )
            is_first = False
        _warn_of_numbers_in_keys(words, size, name)
        yield [word.decode("utf-8", "surrogateescape") for word in words], matrix
        n_lines += n_read
        if bad is not None:
            raise ValueError(
                f"{name}, line {n_lines + 1}: expected a key and {size} numbers, found "
                f"{_n_trailing_numbers(bad)} at the end of {bad[:60].decode(errors='replace')!r}"
            )


def _check_width(words: list[bytes], size: int, name: str, line: int) -> None:
    """Keys may hold spaces, but if all end in numbers then the rows are wider than thought."""
    if words and all(map(_n_trailing_numbers, words)):
        raise ValueError(
            f"{name}, line {line}: expected {size} numbers in a row, found "
            f"{size + min(map(_n_trailing_numbers, words))}; the first line is wrong"
        )


def _warn_of_numbers_in_keys(words: list[bytes], size: int, name: str) -> None:
    spaced = words if re.search(rb"[ \t]", b"".join(words)) else []
    if odd := [word for word in spaced if any(map(_NUMBER.fullmatch, word.split()[1:]))]:
        warnings.warn(
            f"{name}: {odd[0].decode(errors='replace')!r:.60} is read as a key; if it is not one, "
            f"its row has more than {size} numbers",
            stacklevel=2,
        )


def _only(listed: set[str], layout: Layout, name: str, limit: int | None) -> Iterator[Batch]:
    n_found, doubles = 0, Doubles()
    for keys, rows in layout.batches:
        keys, rows = doubles.dropped_from(keys, rows, earlier=None)
        is_kept = [key in listed or key.strip(" \t") in listed or _is_escaped(key) for key in keys]
        kept = [row for row, is_one in enumerate(is_kept[: limit and limit - n_found]) if is_one]
        yield [keys[row] for row in kept], rows[kept]
        n_found += len(keys)
        if limit and n_found >= limit:
            return
    _check_count(layout, name, n_found, doubles.n_dropped)


def _check_count(layout: Layout, name: str, n_found: int, n_doubles: int) -> None:
    if layout.n_rows is not None and layout.n_rows not in (n_found, n_found + n_doubles):
        raise (EOFError if n_found < layout.n_rows else ValueError)(
            f"{name}, row {min(n_found, layout.n_rows) + 1}: expected {layout.n_rows:,} rows as "
            f"the header says, found {n_found:,}"
        )


def _collect(
    layout: Layout, name: str, limit: int | None, file_bytes: int | None, dtype: DTypeLike
) -> Batch:
    """The header is only a claim, so the matrix never grows beyond what the file shows."""
    most = min(n for n in (layout.n_rows, limit, 1 << 62) if n is not None)
    row_bytes = layout.size * np.dtype(dtype).itemsize
    is_plausible = file_bytes is not None and most * layout.least_row_bytes <= file_bytes
    remedy = "load fewer rows with limit=, or pass datatype=numpy.float16"
    if is_plausible:
        require_memory(most * row_bytes, name, remedy)
    matrix = np.empty((most if is_plausible else 0, layout.size), dtype)
    grown = bytearray()  # which grows in place, where NumPy's `resize` may copy
    keys: list[str] = []
    n_found = n_not_finite = 0
    is_cut_short = most != layout.n_rows
    doubles = Doubles()
    for batch in layout.batches:
        batch_keys, rows = doubles.dropped_from(*batch, earlier=matrix)
        n_found += len(rows)
        rows = rows[: most - len(keys)]
        if (end := len(keys) + len(rows)) > len(matrix):
            require_memory(end * row_bytes, name, remedy)
            del matrix
            grown += rows.astype(dtype, copy=False).tobytes()
            matrix = np.frombuffer(grown, dtype).reshape(end, layout.size)
        else:
            matrix[len(keys) : end] = rows
        if not np.isfinite(rows).all():
            n_not_finite += int((~np.isfinite(rows).all(axis=1)).sum())
        keys += batch_keys[: len(rows)]
        if is_cut_short and n_found >= most:
            break
    else:
        _check_count(layout, name, n_found, doubles.n_dropped)
    if n_not_finite:
        warnings.warn(f"{name}: {n_not_finite} row(s) hold NaN or infinity", stacklevel=4)
    return keys, matrix[: len(keys)]
