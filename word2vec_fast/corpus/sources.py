"""What a caller passed as a corpus, and how often it can be read."""

import dataclasses
import functools
import inspect
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from word2vec_fast.corpus import readers, tables
from word2vec_fast.corpus.blocks import Block, sentence_blocks, without_blank_lines
from word2vec_fast.corpus.normalizing import normalized
from word2vec_fast.keys import refuse_frame
from word2vec_fast.system import files, text
from word2vec_fast.system.spool import Spool
from word2vec_fast.system.threads import ordered_map

Sentences: TypeAlias = Iterable[Iterable[Any]] | np.ndarray
CorpusFile: TypeAlias = files.Source | Sequence[files.Source]
_FILE_READERS = (readers.LineSentence, readers.PathLineSentences, readers.Text8Corpus)


@dataclass(frozen=True)
class Source:
    blocks: Callable[[], Iterator[Block]]
    origin: Any  # what the caller passed
    reader: readers.LineSentence | None = None  # if it is text on the compiled path
    is_one_shot: bool = False
    may_change: bool = False  # between passes, so that each epoch must read it again
    own_documents: Callable[[], Iterator[Block]] | None = None

    @property
    def paths(self) -> list[files.FilePath]:
        """Of the files behind it, as far as they can be told."""
        given = getattr(self.reader or self.origin, "input_files", ())
        names = (file if files.is_path(file) else getattr(file, "name", None) for file in given)
        return [name for name in names if isinstance(name, str | os.PathLike)]

    def documents(self) -> Iterator[Block]:
        """The blocks of the sentences that iterating gives, so without a file's blank lines."""
        if self.own_documents:
            return self.own_documents()
        return without_blank_lines(self.blocks()) if self.reader else self.blocks()

    def normalized(self, is_wanted: int, workers: int, break_word: str | None = None) -> "Source":
        if not is_wanted:
            return self
        if isinstance(self.origin, Derived):
            raise ValueError(
                "normalize=True would split the phrases again; give it to the reader that they "
                "are joined in: phrases[LineSentence(path, normalize=True)]"
            )
        change = functools.partial(normalized, break_word=break_word)
        return dataclasses.replace(
            self,
            blocks=lambda: ordered_map(change, self.blocks(), workers),
            # A line of punctuation is not blank.
            own_documents=lambda: ordered_map(change, self.documents(), workers),
        )


class Derived:
    """A corpus that is made from another, and that can do so block by block."""

    _corpus: Any

    def _derive(self, blocks: Iterator[Block]) -> Iterator[Block]:
        raise NotImplementedError


def open_source(
    sentences: Any, corpus_file: Any, decoding: text.Decoding = text.UTF8, workers: int = -1
) -> Source:
    if (sentences is None) == (corpus_file is None):
        raise TypeError("pass either sentences or corpus_file=, and not both")
    if corpus_file is not None:
        return _file_source(_reader_for(corpus_file, decoding), corpus_file, workers)
    if files.is_path(sentences) or isinstance(sentences, bytes):
        raise TypeError(
            f"sentences must be an iterable of token lists, not {sentences!r:.60}; "
            "for a file, pass corpus_file="
        )
    # Subclasses may override __iter__, so only the exact types take the compiled path.
    if type(sentences) in _FILE_READERS:
        return _file_source(sentences, sentences, workers)
    is_array = isinstance(sentences, np.ndarray)
    if is_array and sentences.ndim == 2 and readers.fits_int64(sentences):
        ids, lengths = (
            np.asarray(sentences).reshape(-1),
            np.full(len(sentences), sentences.shape[1]),
        )
        if hasattr(sentences, "mask"):  # masked values are padding
            ids, lengths = sentences.compressed(), sentences.count(axis=1)
        walks = readers.IdSentences(ids, np.append(0, np.cumsum(lengths)))
        return Source(lambda: walks._blocks(workers), sentences)
    if type(sentences) in (readers.IdSentences, readers.RawTexts, tables.Sessions):
        return Source(lambda: sentences._blocks(workers), sentences)
    refuse_frame(sentences, "Sessions(table, by=..., item=...), or a column of lists of tokens")
    if tables.is_arrow_column(sentences):
        return Source(lambda: tables.list_blocks(sentences, workers), sentences)
    if isinstance(sentences, Derived):
        inner = open_source(sentences._corpus, None, workers=workers)
        return dataclasses.replace(
            inner,
            blocks=lambda: sentences._derive(inner.documents()),
            origin=sentences,
            reader=None,
        )
    is_iterator = isinstance(sentences, Iterator)
    if is_iterator and inspect.isfunction(type(sentences).__next__):
        return Source(_fresh_or_replayed(sentences), sentences, is_one_shot=True, may_change=True)
    is_fixed = is_iterator or is_array or type(sentences) in (list, tuple)
    return Source(lambda: sentence_blocks(sentences), sentences, None, is_iterator, not is_fixed)


def _fresh_or_replayed(iterator: Iterator[Any]) -> Callable[[], Iterator[Block]]:
    """A hand-written iterator may rewind itself or stay used up, and only asking again tells."""
    latest = Recording()

    def blocks() -> Iterator[Block]:
        nonlocal latest
        fresh = sentence_blocks(iterator)
        if (first := next(fresh, None)) is None:
            return latest.blocks()
        latest = Recording()
        return latest.record(itertools.chain([first], fresh))

    return blocks


def _reader_for(corpus_file: Any, decoding: text.Decoding) -> readers.LineSentence:
    reader = readers.LineSentence(
        corpus_file, None, encoding=decoding.encoding, unicode_errors=decoding.errors
    )
    for source in reader.input_files:
        if not (files.is_path(source) or hasattr(source, "read")):
            raise TypeError(f"corpus_file takes a path or a list of paths, not {source!r:.60}")
        if files.local_path(source) == (path := files.on_disk(source)):
            os.stat(path)  # a missing last file must not wait for the others to be read
    return reader


def _file_source(reader: readers.LineSentence, origin: Any, workers: int) -> Source:
    is_one_shot = any(
        files.is_pipe(source) if files.is_path(source) else not source.seekable()
        for source in reader.input_files
    )
    return Source(lambda: reader._blocks(workers), origin, reader, is_one_shot)


class Recording:
    """Blocks kept as they pass, to be read again without their source."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._layouts: list[list[tuple[int, Any, int]]] = []

    def record(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            self._layouts.append([])
            for array in (block.ids, *block.words, block.counts):
                self._layouts[-1].append((self._spool.n_bytes, array.dtype, len(array)))
                self._spool.append(array)
            yield block

    def blocks(self) -> Iterator[Block]:
        for layout in self._layouts:
            ids, word_text, offsets, counts = (self._spool.read(*place) for place in layout)
            yield Block(ids, (word_text, offsets), counts)
