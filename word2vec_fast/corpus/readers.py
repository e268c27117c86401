"""Corpora that are read on the compiled path. Each is also an iterable of sentences."""

import io
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from word2vec_fast.corpus.blocks import BREAK, Block, integer_blocks, sentences_of, text_blocks
from word2vec_fast.corpus.normalizing import normalized, normalized_lines, normalized_text
from word2vec_fast.keys import Key
from word2vec_fast.system import files, text
from word2vec_fast.system.threads import ordered_map


class LineSentence:
    """A corpus with one sentence on each line. Spaces and tabs separate its tokens.

    Parameters
    ----------
    source
        A path, a list of paths, or an open file. A folder stands for all the files under it
        that are not hidden, in order of name.
    max_sentence_length
        Split longer lines; None never does.
    limit
        Read only this many lines of a file.
    encoding, unicode_errors
        How the text is decoded.
    normalize
        Lower-case the text, and split it at punctuation and symbols.
    """

    normalize = False

    def __init__(
        self,
        source: Any,
        max_sentence_length: int | None = 10000,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: bool = False,
    ) -> None:
        if max_sentence_length is not None and max_sentence_length < 1:
            raise ValueError(f"max_sentence_length must be positive, not {max_sentence_length}")
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit, self.normalize = limit, normalize
        self.decoding = text.Decoding(encoding, unicode_errors)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.source!r:.200})"

    @property
    def input_files(self) -> list[Any]:
        """The files, in the order in which they are read."""
        sources = self.source if isinstance(self.source, list | tuple) else [self.source]
        return [file for source in sources for file in files.files_under(source)]

    def __iter__(self) -> Iterator[list[Key]]:
        return sentences_of(self._blocks(workers=1))

    def _blocks(self, workers: int) -> Iterator[Block]:
        for source in self.input_files:
            yield from self._blocks_of(source, workers)

    def _blocks_of(
        self, source: Any, workers: int, span: tuple[int, int] | None = None
    ) -> Iterator[Block]:
        name = files.name_of(source)
        if not files.is_path(source) and source.seekable():
            source.seek(0)
        decoding = text.RAW_BYTES if isinstance(source, io.TextIOBase) else self.decoding
        texts = text.clean_blocks(text.raw_chunks(source, span), name, decoding)
        if self.limit is not None:
            texts = _first_lines(texts, self.limit)
        blocks = text_blocks(self._with_line_ends(texts), name, workers)
        blocks = ordered_map(normalized, blocks, workers) if self.normalize else blocks
        return _cut_long(blocks, self.max_sentence_length) if self.max_sentence_length else blocks

    def _with_line_ends(self, texts: Iterator[bytes]) -> Iterator[bytes]:
        return texts


class PathLineSentences(LineSentence):
    """`LineSentence`, by the name that gensim has for a folder's files."""


class Text8Corpus(LineSentence):
    """A corpus that is one stream of words, in which line ends are spaces.

    Parameters
    ----------
    fname
        A path or an open file.
    max_sentence_length
        The tokens in each sentence.
    encoding, unicode_errors, normalize
        As for `LineSentence`.
    """

    def __init__(
        self,
        fname: Any,
        max_sentence_length: int | None = 10000,
        *,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: bool = False,
    ) -> None:
        super().__init__(
            fname, max_sentence_length, encoding=encoding, unicode_errors=unicode_errors
        )
        self.fname, self.normalize = fname, normalize

    def _with_line_ends(self, texts: Iterator[bytes]) -> Iterator[bytes]:
        yield from (block.replace(b"\n", b" ") for block in texts)
        yield b"\n"


class RawTexts:
    """Strings as sentences, normalised."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts

    def __iter__(self) -> Iterator[list[Key]]:
        return (normalized_text(string).split() for string in self._texts)

    def _blocks(self, workers: int) -> Iterator[Block]:
        ends = np.cumsum([len(string) + 1 for string in self._texts]) // text.BLOCK_BYTES
        bounds = [0, *np.flatnonzero(np.diff(ends)) + 1, len(ends)]

        def split(span: tuple[int, int]) -> Block:
            lines = "".join(s.replace("\n", " ") + "\n" for s in self._texts[slice(*span)])
            return normalized_lines(lines)

        return ordered_map(split, itertools.pairwise(bounds), workers)


class IdSentences:
    """A corpus of integer keys, without a Python object for each.

    Parameters
    ----------
    ids
        Every sentence's keys, end to end.
    offsets
        Sentence i is `ids[offsets[i]:offsets[i + 1]]`.
    """

    def __init__(self, ids: ArrayLike, offsets: ArrayLike) -> None:
        self.ids, bounds = np.asarray(ids), np.asarray(offsets)
        for name, array in (("ids", self.ids), ("offsets", bounds)):
            if array.ndim != 1 or array.dtype.kind not in "iu":
                raise TypeError(
                    f"{name} must be a 1-D integer array, not {array.dtype}{array.shape}"
                )
        if not fits_int64(self.ids):
            raise ValueError("ids must be below 2**63; pass larger ones as lists of ints")
        self.offsets = bounds.astype(np.int64)
        ends = self.offsets[:1].tolist() + self.offsets[-1:].tolist()
        if ends != [0, len(self.ids)] or (np.diff(self.offsets) < 0).any():
            raise ValueError(f"offsets must rise from 0 to len(ids), which is {len(self.ids)}")

    def __repr__(self) -> str:
        return f"IdSentences<{len(self)} sentences, {len(self.ids)} tokens>"

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[Key]]:
        for start, stop in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield self.ids[start:stop].tolist()

    def _blocks(self, workers: int) -> Iterator[Block]:
        return integer_blocks(self.ids, self.offsets[1:], workers)


def fits_int64(array: np.ndarray) -> bool:
    return array.dtype.kind in "iu" and (array.dtype != np.uint64 or array.max(initial=0) < 1 << 63)


def _first_lines(texts: Iterable[bytes], n_lines: int) -> Iterator[bytes]:
    for block in texts:
        if text.count_lines(block) >= n_lines:
            yield b"".join(line + b"\n" for line in block.split(b"\n", n_lines)[:n_lines])
            return
        n_lines -= text.count_lines(block)
        yield block


def _cut_long(blocks: Iterable[Block], longest: int) -> Iterator[Block]:
    n_carried = 0  # tokens of a sentence that began in earlier blocks
    for block in blocks:
        breaks = np.flatnonzero(block.ids == BREAK)
        starts, stops = np.append(-n_carried, breaks + 1), np.append(breaks, len(block.ids))
        cuts = [
            np.arange(starts[i] + longest, stops[i], longest)
            for i in np.flatnonzero(stops - starts > longest)
        ]
        n_open = int(stops[-1] - starts[-1])
        n_carried = (n_open - 1) % longest + 1 if n_open else 0
        yield (
            block._replace(ids=np.insert(block.ids, np.concatenate(cuts), BREAK)) if cuts else block
        )
