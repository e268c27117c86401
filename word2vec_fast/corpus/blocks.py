"""Every kind of input becomes blocks: ids into a small list of the block's own words.

Blocks need no vocabulary, so threads make them independently and a corpus is read once.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from word2vec_fast import keys
from word2vec_fast.kernels import _text
from word2vec_fast.kernels._table import select
from word2vec_fast.system import text
from word2vec_fast.system.threads import ordered_map

BREAK = -1  # the id that ends a sentence
BLOCK_TOKENS = 1 << 19


class Block(NamedTuple):
    ids: np.ndarray  # int32; a sentence may go on in the next block
    words: keys.PackedWords
    counts: np.ndarray  # int64, by word


def text_blocks(texts: Iterable[bytes], name: str, workers: int) -> Iterator[Block]:
    def split(block: bytes) -> Block:
        ids, table = _text.split_text(block)
        if np.diff(table.words[1]).max(initial=0) > text.MAX_WORD_BYTES:
            raise text.word_too_long(name)
        return Block(ids, table.words, table.counts)

    return ordered_map(split, texts, workers)


def integer_blocks(
    values: np.ndarray, ends: np.ndarray, workers: int, names: keys.PackedWords | None = None
) -> Iterator[Block]:
    """The values are the keys, or with `names` their places among those."""
    size = max(BLOCK_TOKENS, len(names[1]) if names else 0)  # each block reads all the names

    def split(start: int) -> Block:
        stop = start + size
        first, last = np.searchsorted(ends, [start or -1, stop], side="right")
        block = np.ascontiguousarray(values[start:stop], np.int64)
        ids, table = _text.split_integers(block, ends[first:last] - start)
        words = select(names, keys.unpack_integers(table.words)) if names else table.words
        return Block(ids, words, table.counts)

    return ordered_map(split, range(0, len(values) or len(ends[:1]), size), workers)


def without_blank_lines(blocks: Iterable[Block]) -> Iterator[Block]:
    previous = BREAK
    for block in filter(lambda block: len(block.ids), blocks):
        yield block._replace(ids=without_empty_sentences(block.ids, previous))
        previous = block.ids[-1]


def without_empty_sentences(ids: np.ndarray, previous: int) -> np.ndarray:
    """`previous` is the id before these."""
    is_break = ids == BREAK
    ends_nothing = is_break & np.append(previous == BREAK, is_break[:-1])
    return np.delete(ids, np.flatnonzero(ends_nothing)) if ends_nothing.any() else ids


def require_text(block: Block, purpose: str) -> None:
    spelt, offsets = block.words
    if not spelt[: offsets[-1]].all():
        word = next(w for w in keys.unpack(block.words) if not keys.pack([w])[0].all())
        raise TypeError(f"{purpose} text, and {word!r:.60} is not")


def _as_list(sentence: Any, number: int) -> list[Any]:
    if isinstance(sentence, str | bytes | bytearray):
        raise TypeError(
            f"sentence {number} is the string {sentence!r:.60}, not a list of tokens; pass "
            "[text.split() for text in texts], or corpus_file= for paths"
        )
    if isinstance(sentence, np.ndarray) and sentence.ndim:
        return sentence.tolist()
    if not isinstance(sentence, Iterable):
        raise TypeError(f"sentence {number} is {sentence!r:.60}, not a list of tokens")
    return list(sentence)


def _as_key(token: Any, number: int) -> keys.Key:
    is_nan = isinstance(token, float | np.floating) and token != token
    if token is None or is_nan:
        raise ValueError(f"sentence {number} holds {token}; drop missing values first")
    try:
        return keys.plain(token)
    except TypeError as error:
        raise TypeError(f"sentence {number}: {error}") from None


def sentence_blocks(sentences: Iterable[Any]) -> Iterator[Block]:
    # A chain asks for the iterator once; asking again would rewind some corpora.
    iterator, n_sentences = itertools.chain(sentences), 0
    while True:
        ids, table = _text.split_sentences(
            iterator, BLOCK_TOKENS, n_sentences, _as_list, _as_key, keys.pack_other
        )
        if len(ids):
            n_sentences += len(ids) - int(table.counts.sum())
            yield Block(ids, table.words, table.counts)
        if len(ids) < BLOCK_TOKENS:
            return


def sentences_of(blocks: Iterable[Block]) -> Iterator[list[keys.Key]]:
    """Turn blocks back into lists of keys, leaving out empty sentences."""
    sentence: list[keys.Key] = []
    for block in blocks:
        words = keys.unpack(block.words)
        tokens = np.fromiter([*words, None], object)[block.ids]
        start = 0
        for stop in np.flatnonzero(block.ids == BREAK).tolist():
            sentence += tokens[start:stop].tolist()
            if sentence:
                yield sentence
            sentence, start = [], stop + 1
        sentence += tokens[start:].tolist()
