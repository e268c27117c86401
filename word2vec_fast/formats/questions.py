"""Test sets: analogy questions and scored word pairs."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from word2vec_fast.system import files, text

# A last field that shows a first line to be a damaged row, and no header.
_BAD_SCORE = re.compile(r"[-+.#\d].*|\W*|n/?a|nan|null|none|inf(inity)?|\w+ [\d.,]+", re.IGNORECASE)


class Section(NamedTuple):
    name: str
    questions: list[list[str]]  # a is to b as c is to d


def _content(source: files.Source, decoding: text.Decoding) -> Iterator[tuple[str, str]]:
    name = files.name_of(source)
    for number, line in text.numbered_lines(source, decoding):
        if not line.startswith("#"):
            yield f"{name}, line {number}", line


def is_analogy_set(source: files.Source) -> bool:
    """It starts with a section, or has no score where a pair list would have one."""
    lines = [line for _, line in itertools.islice(_content(source, text.RAW_BYTES), 4)]
    if not lines:
        raise ValueError(f"{files.name_of(source)} holds no questions or word pairs")
    return lines[0].startswith(":") or not any(re.search(r"\d\W*$", line) for line in lines)


def read_analogies(source: files.Source, decoding: text.Decoding = text.UTF8) -> list[Section]:
    sections: list[Section] = []
    for place, line in _content(source, decoding):
        words = text.split_fields(line)
        if words[:1] == [":"] or (line[0] == ":" and (len(words) != 4 or len(words[0]) > 3)):
            sections.append(Section(line[1:].strip(), []))
        elif line == "EXIT":  # ends the C tool's input
            continue
        elif len(words) != 4 or all(len(word) > 1 and word[-1] in ",;" for word in words[:3]):
            raise ValueError(f"{place}: expected four words or ': name', found {line!r:.60}")
        elif not sections:
            raise ValueError(f"{place}: expected a section header such as ': capitals' first")
        else:
            sections[-1].questions.append(words)
    return sections


def _fields(line: str, delimiter: str | None) -> list[str]:
    delimiter = delimiter or next((mark for mark in "\t;," if line.count(mark) > 1), " ")
    line = line.replace("\t", " ") if delimiter == " " else line
    fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [field.strip(" ") for field in fields if field.strip(" ")]


def read_word_pairs(
    source: files.Source, delimiter: str | None = None, decoding: text.Decoding = text.UTF8
) -> list[tuple[str, str, float]]:
    """Rows of two words and a score, between tabs, commas, semicolons or spaces."""
    pairs: list[tuple[str, str, float]] = []
    may_be_header = True
    for place, line in _content(source, decoding):
        fields = _fields(line, delimiter)
        if not fields or (may_be_header and fields == ["0", "1", "2"]):  # pandas' default titles
            continue
        try:
            first, second, score = fields
            if not math.isfinite(float(score)):
                raise ValueError(score)
            pairs.append((first, second, float(score)))
        except ValueError:
            if not may_be_header or len(fields) == 2 or _BAD_SCORE.fullmatch(fields[-1]):
                raise ValueError(
                    f"{place}: expected two words and a score such as 7.5, found {line!r:.60}"
                ) from None
        may_be_header = False
    if not pairs:
        raise ValueError(f"{files.name_of(source)} holds no word pairs")
    return pairs
