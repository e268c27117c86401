"""The counter behind `Phrases` and `word2phrase`: words and adjacent pairs in one table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.blocks import BREAK, Block
from word2vec_fast.counting import Tally
from word2vec_fast.kernels import _pairs
from word2vec_fast.kernels._table import WordTable, select, table_of
from word2vec_fast.system.threads import ordered_map


class Candidates(NamedTuple):
    """Table indices of each phrase, and of its first and last word."""

    phrases: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray


class PairCounts(Mapping[str, int]):
    """Counts by word, and by pair joined with `delimiter` through any connector words."""

    def __init__(self, delimiter: str, connectors: Iterable[str] = (), max_size: int | None = None):
        self.delimiter = delimiter
        self.tally = Tally(max_size)
        self._connectors = table_of(keys.pack(list(connectors)))

    def __len__(self) -> int:
        return len(self.tally.table)

    def __iter__(self) -> Iterator[str]:
        return iter(keys.unpack(self.tally.table.words))

    def __getitem__(self, key: str) -> int:
        if count := self.tally.table.count(keys.pack([key])[0].tobytes()):
            return count
        raise KeyError(key)

    def _count_block(self, block: Block) -> tuple[Block, np.ndarray, WordTable]:
        text, offsets = block.words
        if (text[offsets[:-1][np.diff(offsets) > 0]] == 0).any():
            word = next(w for w in keys.unpack(block.words) if keys.pack([w])[0][:1] == 0)
            raise TypeError(f"phrases are made of text, and {word!r:.60} is not")
        is_connector = self._connectors.find(block.words) >= 0
        table = _pairs.count_pairs(
            block.ids, block.words, is_connector.view(np.uint8), self.delimiter.encode()
        )
        plain = np.flatnonzero(~is_connector)
        table.update(select(block.words, plain), block.counts[plain])
        return block, is_connector, table

    def count(self, blocks: Iterable[Block], workers: int = -1) -> None:
        pending: list[str] = []  # a word and its connectors, from a sentence that goes on
        for block, is_connector, table in ordered_map(self._count_block, blocks, workers):
            self.tally.add(table.words, table.counts)
            self.tally.n_words += int(block.counts.sum())
            pending = self._bridge(pending, block, is_connector)
        self.tally.trim()

    def _bridge(self, pending: list[str], block: Block, is_connector: np.ndarray) -> list[str]:
        """Count the pair that spans the start of a block. Returns what is pending at its end."""

        def words(ids: np.ndarray) -> list[str]:
            return keys.unpack(select(block.words, ids))

        ids, is_passed = block.ids, np.append(is_connector, False)  # the last entry is BREAK's
        if is_passed[ids].all():
            return pending + words(ids) if pending else []
        first, last = 0, len(ids) - 1
        while is_passed[ids[first]]:
            first += 1
        while is_passed[ids[last]]:
            last -= 1
        if pending and ids[first] != BREAK:
            phrase = self.delimiter.join(pending + words(ids[: first + 1]))
            self.tally.add(keys.pack([phrase]), np.ones(1, np.int64))
        return [] if ids[last] == BREAK else words(ids[last:])

    def candidates(self, min_count: int) -> Candidates:
        table, delimiter = self.tally.table, self.delimiter.encode()
        return Candidates(*_pairs.find_splits(table, self._connectors, delimiter, min_count).T)
