"""Test sets: analogy questions and scored word pairs."""

import csv
import math
from collections.abc import Iterator
from typing import NamedTuple

from word2vec_fast.system import files, text


class Section(NamedTuple):
    name: str
    questions: list[list[str]]  # a is to b as c is to d


def _content(source: files.Source, decoding: text.Decoding) -> Iterator[tuple[str, str]]:
    name = files.name_of(source)
    for number, line in text.numbered_lines(source, decoding):
        if not line.startswith("#"):
            yield f"{name}, line {number}", line.removeprefix("\ufeff")


def is_analogy_set(source: files.Source) -> bool:
    return next(_content(source, text.RAW_BYTES), ("", ""))[1].startswith(":")


def read_analogies(source: files.Source, decoding: text.Decoding = text.UTF8) -> list[Section]:
    sections: list[Section] = []
    for place, line in _content(source, decoding):
        words = text.split_fields(line)
        if words[:1] == [":"] or (line.startswith(":") and len(words) != 4):
            sections.append(Section(line[1:].strip(), []))
        elif line == "EXIT":  # ends the C tool's input
            continue
        elif len(words) != 4:
            raise ValueError(f"{place}: expected four words or ': name', found {line!r:.60}")
        elif not sections:
            raise ValueError(f"{place}: expected a section header such as ': capitals' first")
        else:
            sections[-1].questions.append(words)
    return sections


def _fields(line: str, delimiter: str | None) -> list[str]:
    delimiter = delimiter or next((mark for mark in "\t;," if line.count(mark) > 1), " ")
    if delimiter in (",", ";"):
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = text.split_fields(line) if delimiter == " " else line.split(delimiter)
    return [field.strip(" ") for field in fields if field.strip(" ")]


def read_word_pairs(
    source: files.Source, delimiter: str | None = None, decoding: text.Decoding = text.UTF8
) -> list[tuple[str, str, float]]:
    """Rows of two words and a score, between tabs, commas, semicolons or spaces."""
    pairs: list[tuple[str, str, float]] = []
    may_be_header = True
    for place, line in _content(source, decoding):
        if not (fields := _fields(line, delimiter)):
            continue
        try:
            first, second, score = fields
            if not math.isfinite(float(score)):
                raise ValueError(score)
            pairs.append((first, second, float(score)))
        except ValueError:
            if not (may_be_header and fields[-1][0] not in "0123456789+-."):
                raise ValueError(
                    f"{place}: expected two words and a score such as 7.5, found {line!r:.60}"
                ) from None
        may_be_header = False
    return pairs
