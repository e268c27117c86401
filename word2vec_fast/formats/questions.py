"""Test sets: analogy questions and scored word pairs."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from word2vec_fast.system import files, text

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_SPOILT_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
# What shows a first line to be a damaged row, and no header.
_BAD_SCORE = re.compile(r"[-+.#\d].*|\W*|n/?a|nan|null|none|inf(inity)?|about .*", re.IGNORECASE)
_WORD_TITLE = re.compile(r"(w|word|term|item|concept)[ _]?[12]", re.IGNORECASE)
_SCORE_TITLES = ("mean|average|avg", "score|sim|related|rating|gold|human")  # the likelier first
_SPREAD_TITLE = re.compile(r"\bsd|_sd|std|dev|var")


class Section(NamedTuple):
    name: str
    questions: list[list[str]]  # a is to b as c is to d


class _Row(NamedTuple):
    place: str
    line: str
    delimiter: str
    fields: list[str]

    def __call__(self, column: int) -> str:
        return self.fields[column] if column < len(self.fields) else ""


def _content(source: files.Source, decoding: text.Decoding) -> Iterator[tuple[str, str]]:
    """Less comments such as `# this`. Its reader tells whether a line with `#this` is one."""
    name = files.name_of(source)
    for number, line in text.numbered_lines(source, decoding, space=" "):
        if line.strip(" \t") and not re.match(r"#+( |$)", line):
            yield f"{name}, line {number}", line


def is_analogy_set(source: files.Source) -> bool:
    """It has a section, or no scores where a pair list would have them."""
    rows = [_row(*each, None) for each in itertools.islice(_content(source, text.RAW_BYTES), 20)]
    if not rows:
        raise ValueError(f"{files.name_of(source)} holds no questions or word pairs")
    n_scored = sum(any(map(_SPOILT_NUMBER.fullmatch, row.fields[2:])) for row in rows)
    are_ids = all(len(row.fields) == 4 and "".join(row.fields).isdigit() for row in rows)
    if sum(bool(_WORD_TITLE.fullmatch(title)) for title in rows[0].fields) == 2:
        return False
    return rows[0].line.startswith(":") or are_ids or 2 * n_scored < len(rows)


def read_analogies(source: files.Source, decoding: text.Decoding = text.UTF8) -> list[Section]:
    """Questions before any section line are in a section with no name."""
    sections: list[Section] = []
    for place, line in _content(source, decoding):
        words = text.split_fields(line)
        if words[0] == ":" or (line[0] == ":" and (len(words) != 4 or len(words[0]) > 3)):
            sections.append(Section(line.strip()[1:].strip(), []))
        elif len(words) == 4 and not all(len(word) > 1 and word[-1] in ",;" for word in words[:3]):
            sections = sections or [Section("", [])]
            sections[-1].questions.append(words)
        elif line != "EXIT" and line[0] != "#":  # the first ends the C tool's input
            raise ValueError(f"{place}: expected four words or ': name', found {line!r:.60}")
    return sections


def _row(place: str, line: str, delimiter: str | None) -> _Row:
    delimiter = delimiter or next((mark for mark in "\t;," if line.strip().count(mark) > 1), " ")
    spaced = line.replace("\t", " ").strip(" ") if delimiter == " " else line
    try:
        cells = next(csv.reader([spaced], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"{place}: {error}") from None
    fields = [cell.strip(" \t") for cell in cells]
    while fields and not fields[-1]:
        fields.pop()
    return _Row(place, line, delimiter, fields)


def _word_columns(first: _Row, body: list[_Row]) -> list[int]:
    titled = [i for i, title in enumerate(first.fields) if _WORD_TITLE.fullmatch(title)]
    if len(titled) == 2:
        return sorted(titled, key=lambda i: first(i)[-1])
    counts_rows = any(
        [row(0) for row in body] == [str(i + n) for i in range(len(body))] for n in range(3)
    )
    if counts_rows and body[0](2) and not _NUMBER.fullmatch(body[0](2)):
        return [1, 2]
    start = next((i for i in range(len(body[0].fields)) if body[0](i)), 0)
    return [start, start + 1]


def _score_column(first: _Row, body: list[_Row], words: list[int], wanted: int | str | None) -> int:
    if wanted is not None:
        if wanted in first.fields or (isinstance(wanted, int) and wanted >= 0):
            return first.fields.index(wanted) if isinstance(wanted, str) else wanted
        raise ValueError(
            f"{first.place}: score_column must be a title in {first.fields!r:.200}, or a column's "
            f"number, not {wanted!r}"
        )
    tally = Counter(
        i for row in body for i, cell in enumerate(row.fields) if _SPOILT_NUMBER.fullmatch(cell)
    )
    numeric = [i for i in sorted(tally) if i not in words and 2 * tally[i] >= len(body)]
    titles = {i: first(i).lower() for i in numeric if not _SPREAD_TITLE.search(first(i).lower())}
    titled = [i for pattern in _SCORE_TITLES for i in titles if re.search(pattern, titles[i])]
    return [*titled, *(i for i in numeric if i > max(words)), max(words) + 1][0]


def read_word_pairs(
    source: files.Source,
    delimiter: str | None = None,
    decoding: text.Decoding = text.UTF8,
    score_column: int | str | None = None,
) -> list[tuple[str, str, float]]:
    """Rows with two words and a score, between tabs, commas, semicolons or spaces."""
    rows = [_row(place, line, delimiter) for place, line in _content(source, decoding)]
    rows = [
        row
        for row in rows
        if row.fields and (row.line[0] != "#" or any(map(_NUMBER.fullmatch, row.fields[2:])))
    ]
    if not rows:
        raise ValueError(f"{files.name_of(source)} holds no word pairs")
    rows[0] = _row(
        rows[0].place, re.sub(r"(?i)\b(word) ([12])\b", r"\1\2", rows[0].line), delimiter
    )
    first, body = rows[0], rows[1:] or rows
    left, right = _word_columns(first, body)
    column = _score_column(first, body, [left, right], score_column)
    has_header = first.fields[left:] == list("012") or not _BAD_SCORE.fullmatch(first(column))
    width = Counter(len(row.fields) for row in body).most_common(1)[0][0]
    if has_header or score_column is not None:
        width = max(len(first.fields), column + 1) if has_header else width
    elif first.delimiter == "," and all((r(column) + r(column + 1)).isdigit() for r in rows):
        width = column + 1  # 7,5 may be one number
    for row in rows[has_header:]:
        is_shifted = row.delimiter in " ," and len(row.fields) > width
        if is_shifted or not (row(left) and row(right) and _NUMBER.fullmatch(row(column))):
            raise ValueError(
                f"{row.place}: expected two words and a score such as 7.5, found {row.line!r:.60}"
                + "; if there are more columns, pass score_column" * (len(row.fields) > 3)
            )
    if len(rows) == has_header:
        raise ValueError(f"{files.name_of(source)} holds no word pairs")
    return [(row(left), row(right), float(row(column))) for row in rows[has_header:]]
