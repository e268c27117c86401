"""A corpus as vocabulary rows, cut into pieces that can be trained in any order."""

import zlib
from collections.abc import Iterable

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.blocks import BREAK, Block, without_empty_sentences
from word2vec_fast.kernels import _table, _text
from word2vec_fast.system.spool import Spool

# Beyond this, pieces are read in runs, so that reading them from disk is not all seeking.
MAX_PIECES = 1 << 19
CACHED_TOKENS = 1 << 25  # a corpus this small is taken to stay in the page cache


class Encoder:
    """Turns a block's ids into vocabulary rows, dropping unknown words."""

    def __init__(self, vocabulary: list[keys.Key], break_word: str | None = None) -> None:
        self._n_words = len(vocabulary)
        extra = [] if break_word is None else [break_word]
        self._table = _table.table_of(keys.pack(vocabulary + extra))
        if len(self._table) != self._n_words + len(extra):
            raise ValueError("the vocabulary holds a key twice")

    def __call__(self, block: Block) -> np.ndarray:
        rows = self._table.find(block.words)
        rows[rows == self._n_words] = BREAK
        return _text.translate(block.ids, rows)


class EncodedCorpus:
    """The result depends on the sentences alone, not on blocks or blank lines."""

    def __init__(
        self,
        encoded_blocks: Iterable[np.ndarray],
        piece_tokens: int = 250,
        keeps_empty: bool = False,
    ) -> None:
        self._spool = Spool()
        self.length = 0  # words and breaks
        self.n_words = 0
        self.checksum = 0
        bounds = [np.zeros(1, np.int64)]
        uncut, previous = np.zeros(0, np.int32), BREAK
        for ids in encoded_blocks:
            if not len(ids):
                continue
            self.n_words += int(np.count_nonzero(ids != BREAK))
            ids, previous = ids if keeps_empty else without_empty_sentences(ids, previous), ids[-1]
            self._spool.append(ids)
            self.checksum = zlib.crc32(ids.data, self.checksum)
            self.length += len(ids)

            uncut = np.concatenate([uncut, ids])
            ends = _text.cut_pieces(uncut, piece_tokens)[:-1]  # the last piece may go on
            bounds.append(self.length - len(uncut) + ends)
            uncut = uncut[ends[-1] :] if len(ends) else uncut
        starts = np.concatenate(bounds)
        self.pieces_per_bound = len(starts) // MAX_PIECES + 1
        self.bounds = np.append(starts[:: self.pieces_per_bound], self.length)
        # What the kernel reads: an array, or a file descriptor.
        self.tokens: np.ndarray | int = (
            self._spool.file.fileno() if self._spool.is_on_disk else self.read(0, self.length)
        )

    def read(self, start: int, stop: int) -> np.ndarray:
        return self._spool.read(4 * start, np.int32, stop - start)

    def read_ahead(self, starts: np.ndarray, stops: np.ndarray) -> None:
        """Have the disk fetch these pieces, in case the page cache has no room for the corpus."""
        if self.length > CACHED_TOKENS:
            self._spool.read_ahead(4 * starts, 4 * stops)
