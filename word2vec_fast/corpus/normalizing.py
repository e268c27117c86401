"""From raw text to tokens: lower case, and split at punctuation."""

import re
import sys
import unicodedata

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.blocks import BREAK, Block, require_text
from word2vec_fast.kernels import _text
from word2vec_fast.kernels._table import table_of

_UNSEEN, _DROPPED = 0, 1  # which no code point becomes, since both are controls
_ATTACHES = 1 << 24  # a flag on what belongs to the character before it
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and Indic scripts
_LETTERS = re.compile(r"[^\W\d]+")
_replacements = np.zeros(sys.maxunicode + 1, np.uint32)  # filled as characters are met


def _replacement(character: str) -> int:
    kind, point = unicodedata.category(character), ord(character)
    if character == "\n" or "\udc80" <= character <= "\udcff":  # the latter are undecodable bytes
        return point
    if character == "\u200b" or kind[0] in "PSZ" or kind in ("Cc", "Cs"):
        return ord(" ")
    # Soft hyphens, marks of direction and variation selectors cannot be seen.
    is_selector = unicodedata.name(character, "").startswith("VARIATION SELECTOR")
    if is_selector or (kind == "Cf" and character not in _JOINERS):
        return _DROPPED
    return point | _ATTACHES * (kind[0] == "M" or character in _JOINERS)


def normalized_text(text: str) -> str:
    """In lower case, with a space for all but letters, their marks, digits and line ends."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    if not (kept := _replacements.take(points)).all():
        for point in np.unique(points[kept == _UNSEEN]).tolist():
            _replacements[point] = _replacement(chr(point))
        kept = _replacements.take(points)
    kept = kept[kept != _DROPPED]
    if len(marks := np.flatnonzero(kept >= _ATTACHES)):  # those of a symbol go with it
        bases = np.maximum.accumulate(np.where(np.diff(marks, prepend=-2) > 1, marks, 0)) - 1
        is_stray = (bases < 0) | (kept[bases] <= ord(" "))
        kept[marks] = np.where(is_stray, ord(" "), kept[marks] - _ATTACHES)
    return kept.tobytes().decode("utf-32-le", "surrogatepass").lower()


def normalized_lines(text: str) -> Block:
    ids, table = _text.split_text(normalized_text(text).encode("utf-8", "surrogateescape"))
    return Block(ids, table.words, table.counts)


def normalized(block: Block, break_word: str | None = None) -> Block:
    """Only its distinct words are normalised, each to a sentence of any number of words."""
    require_text(block, "normalize is for")
    spelt, offsets = block.words
    on_one_line = np.where(spelt == ord("\n"), np.uint8(ord(" ")), spelt)[: offsets[-1]]
    if break_word is not None:
        for word in np.flatnonzero(table_of(keys.pack([break_word])).find(block.words) >= 0):
            on_one_line[offsets[word] : offsets[word + 1]] = ord(" ")
            block = block._replace(ids=np.where(block.ids == word, BREAK, block.ids))
    lines = np.insert(on_one_line, offsets[1:], ord("\n")).tobytes()
    parts = normalized_lines(lines.decode("utf-8", "surrogateescape"))
    ids, counts = _text.expand(block.ids, parts.ids, len(parts.counts))
    return Block(ids, parts.words, counts)


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """Split a text into lower-case runs of letters, as gensim's function does.

    It also splits at combining marks, which breaks up many scripts; `normalize=True` does not.

    Parameters
    ----------
    doc
        A string, or UTF-8.
    deacc
        Remove accents.
    min_len, max_len
        Drop tokens that are shorter or longer.
    """
    text = (doc if isinstance(doc, str) else str(doc, "utf-8", "ignore")).lower()
    if deacc:
        apart = unicodedata.normalize("NFD", text)
        bare = "".join(part for part in apart if unicodedata.category(part) != "Mn")
        text = unicodedata.normalize("NFC", bare)
    return [w for w in _LETTERS.findall(text) if min_len <= len(w) <= max_len and w[0] != "_"]
