"""Test sets: analogy questions and scored word pairs."""

import csv
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from word2vec_fast.system import files, text

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_SPOILT_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
# What shows a first line to be a damaged row, and no header.
_BAD_SCORE = re.compile(r"[-+.#\d].*|\W*|n/?a|nan|null|none|inf(inity)?|about .*", re.IGNORECASE)
_COMMENT = re.compile("#+( |$)")
_WORD_TITLE = re.compile(r"(w|word|term|item|concept)[ _]?[12]", re.IGNORECASE)
_SCORE_TITLE = re.compile(r"\b(score|sim|related|rating|gold|human)")
_MEAN_TITLE = re.compile(r"\b(mean|average|avg|final)\b")
_OTHER_TITLE = re.compile(r"\b(sd|std\w*|dev\w*|var|variance|n|num\w*|count|freq\w*)\b")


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


def _content(
    source: files.Source, decoding: text.Decoding, comments: bool = False
) -> Iterator[tuple[str, str]]:
    """`# this` is a comment. Its reader tells whether a line with `#this` is one."""
    name = files.name_of(source)
    for number, line in text.numbered_lines(source, decoding, space=" "):
        if line.strip(" \t") and (comments or not _COMMENT.match(line)):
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
        has_smileys = len(words) == 4 and (len(words[0]) < 4 or line.count(":") > 1)
        if words[0] == ":" or (line[0] == ":" and not has_smileys):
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
    if delimiter == "\t" and any("\t" in cell for cell in cells):  # the quote was a word
        cells = line.split("\t")
    fields = [cell.strip(" \t") for cell in cells]
    while fields and not fields[-1]:
        fields.pop()
    return _Row(place, line, delimiter, fields)


def _without_comments(rows: list[_Row]) -> list[_Row]:
    """One just above the first row stays as the header, if it has a title for each column."""

    def is_data(row: _Row) -> bool:
        is_scored = any(map(_NUMBER.fullmatch, row.fields[2:])) and not _COMMENT.match(row.line)
        return bool(row.fields) and (row.line[0] != "#" or is_scored)

    kept = list(filter(is_data, rows))
    if kept and (n_before := rows.index(kept[0])) and any(map(_NUMBER.fullmatch, kept[0].fields)):
        above = rows[n_before - 1]
        header = _row(above.place, above.line.lstrip("# "), kept[0].delimiter)
        is_titled = _SCORE_TITLE.search(header.line.lower()) and not any(
            map(_NUMBER.fullmatch, header.fields)
        )
        if is_titled and len(header.fields) == len(kept[0].fields):
            return [header, *kept]
    return kept


def _word_columns(first: _Row, body: list[_Row]) -> list[int]:
    titled = [i for i, title in enumerate(first.fields) if _WORD_TITLE.fullmatch(title)]
    if len(titled) == 2:
        return sorted(titled, key=lambda i: first(i)[-1])
    has_ids = all(row(0).isdigit() and row(2) and not _NUMBER.fullmatch(row(2)) for row in body)
    if has_ids and not all(row(1).isdigit() for row in body):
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
    titles = {i: " ".join(re.findall("[a-z]+", first(i).lower())) for i in numeric}
    fitting = [i for i in numeric if not _OTHER_TITLE.search(titles[i])]
    scores, means = (
        [i for i in fitting if p.search(titles[i])] for p in (_SCORE_TITLE, _MEAN_TITLE)
    )
    likeliest = [i for i in means if i in scores or " " not in titles[i]]
    found = [*likeliest, *scores, *means, *(i for i in numeric if i > max(words)), max(words) + 1][
        0
    ]
    if titles.get(found) and list(titles.values()).count(titles[found]) > 1:
        warnings.warn(
            f"{first.place}: {first(found)!r} is one of several such columns; pass score_column",
            stacklevel=4,
        )
    return found


def read_word_pairs(
    source: files.Source,
    delimiter: str | None = None,
    decoding: text.Decoding = text.UTF8,
    score_column: int | str | None = None,
) -> list[tuple[str, str, float]]:
    """Rows with two words and a score, between tabs, commas, semicolons or spaces."""
    rows = _without_comments([_row(*each, delimiter) for each in _content(source, decoding, True)])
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
