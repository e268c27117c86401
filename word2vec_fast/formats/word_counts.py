"""Files of `word number` lines: the C tool's vocabulary and classes."""

from collections.abc import Container, Sequence

import numpy as np

from word2vec_fast.formats.word2vec_writer import encoded_keys
from word2vec_fast.keys import Key
from word2vec_fast.system import files, outputs, text


def read(
    source: files.Source, decoding: text.Decoding = text.UTF8, known: Container[str] = ()
) -> dict[str, int]:
    """Blanks around a word are padding, unless it is `known` with them."""
    counts: dict[str, int] = {}
    for number, line in text.numbered_lines(source, decoding, space=""):
        if not (line := line.rstrip(" \t")):
            continue
        cut = max(line.rfind(" "), line.rfind("\t"))
        word, count = line[: max(cut, 0)], line[cut + 1 :]
        word = word if (is_known := cut >= 0 and word in known) else word.strip(" \t")
        place = f"{files.name_of(source)}, line {number}"
        if not ((word or is_known) and count.isascii() and count.isdigit() and len(count) < 19):
            raise ValueError(f"{place}: expected a word and its count, found {line!r:.60}")
        if word in counts:
            raise ValueError(f"{place}: {word!r:.60} is listed twice")
        counts[word] = int(count)
    if not counts:
        raise ValueError(f"{files.name_of(source)} holds no words")
    return counts


def write(
    path: files.FilePath, keys: Sequence[Key], numbers: np.ndarray, append: bool = False
) -> None:
    pairs = zip(encoded_keys(keys, allow_spaces=True), numbers.tolist(), strict=True)
    with outputs.writing(path, append) as out:
        out.write(b"".join(b"%s %d\n" % pair for pair in pairs))
