"""The counter behind `Phrases` and `word2phrase`: words and adjacent pairs in one table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.blocks import BREAK, Block, require_text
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
    """Counts by word, and by pair joined with `delimiter` through any connector words.

    The token `a_b` and the pair `a b` are counted apart. Where both occur, this gives the token's.
    """

    def __init__(
        self,
        delimiter: str,
        connectors: Iterable[str] = (),
        max_size: int | None = None,
        glue: str = "\0",
    ) -> None:
        self.delimiter = delimiter
        self.glue = glue  # between a pair's words in the table; no word holds it
        self.tally = Tally(max_size)
        self.n_copies = 0  # entries that `take_joined` made of others
        self._connectors = table_of(keys.pack(list(connectors)))
        self._by_name: WordTable | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(PairCounts("")) | state)
        if "glue" not in state:
            self.take_joined(self.tally.table)

    def take_joined(self, table: WordTable) -> None:
        """gensim and version 1 keep one count for all that is spelt alike. Each reading gets it."""
        found = Candidates(
            *_pairs.find_splits(table, table, self._connectors, self.delimiter.encode()).T
        )
        names, n_glue = keys.unpack(table.words), len(self.delimiter)
        is_word = np.ones(len(table), bool)
        is_word[found.phrases] = False
        is_word[found.firsts] = is_word[found.lasts] = True
        entries = [names[i] for i in np.flatnonzero(is_word)]
        for phrase, first, last in zip(
            *(map(names.__getitem__, part) for part in found), strict=True
        ):
            middle = phrase[len(first) + n_glue : len(phrase) - len(last) - n_glue]
            between = middle.split(self.delimiter) if middle and n_glue else filter(None, [middle])
            entries.append(self.glue.join([first, *between, last]))
        counts = np.append(table.counts[is_word], table.counts[found.phrases])
        self.tally.table = table_of(keys.pack(entries), counts)
        self.n_copies = len(self.tally.table) - len(table)

    @property
    def n_entries(self) -> int:
        return len(self.tally.table) - self.n_copies

    def names_at(self, indices: np.ndarray) -> list[str]:
        return [entry.replace(self.glue, self.delimiter) for entry in self.tally.keys_at(indices)]

    def summed(self) -> dict[str, int]:
        """As gensim keeps them. Copies count once, so this undoes `take_joined`."""
        if self.n_copies:
            return dict(zip(self, self._named().counts.tolist(), strict=True))
        totals: Counter[str] = Counter()
        for name, count in zip(
            self.names_at(np.arange(len(self.tally.table))),
            self.tally.table.counts.tolist(),
            strict=True,
        ):
            totals[name] += count
        return dict(totals)

    def _named(self) -> WordTable:
        if self._by_name is None:
            (text, offsets), counts = self.tally.table.words, self.tally.table.counts
            glue, delimiter = self.glue.encode(), self.delimiter.encode()
            n_glued = np.searchsorted(np.flatnonzero(text[: offsets[-1]] == glue[0]), offsets)
            joined = np.frombuffer(text.tobytes().replace(glue, delimiter), np.uint8)
            words = joined, offsets + n_glued * (len(delimiter) - 1)
            table = table_of(words)
            places, is_token = table.find(words), np.diff(n_glued) == 0
            table.counts[:] = 0
            np.maximum.at(table.counts, places, counts)
            table.counts[places[is_token]] = counts[is_token]
            self._by_name = table
        return self._by_name

    def __len__(self) -> int:
        return len(self._named())

    def __iter__(self) -> Iterator[str]:
        return iter(keys.unpack(self._named().words))

    def __getitem__(self, key: str) -> int:
        if count := self._named().count(keys.pack([key])[0].tobytes()):
            return count
        raise KeyError(key)

    def _count_block(self, block: Block) -> tuple[Block, np.ndarray, WordTable]:
        require_text(block, "phrases are made of")
        is_connector = self._connectors.find(block.words) >= 0
        table = _pairs.count_pairs(
            block.ids, block.words, is_connector.view(np.uint8), self.glue.encode()
        )
        plain = np.flatnonzero(~is_connector)
        table.update(select(block.words, plain), block.counts[plain])
        return block, is_connector, table

    def count(self, blocks: Iterable[Block], workers: int = -1) -> None:
        pending: list[str] = []  # a word and its connectors, from a sentence that goes on
        self._by_name = None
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
            phrase = self.glue.join(pending + words(ids[: first + 1]))
            self.tally.add(keys.pack([phrase]), np.ones(1, np.int64))
        return [] if ids[last] == BREAK else words(ids[last:])

    def candidates(self, min_count: int) -> Candidates:
        return Candidates(*_pairs.find_ends(self.tally.table, ord(self.glue), min_count).T)

    def readings(self, names: list[str]) -> list[tuple[str, str, str]]:
        """Every (name, first word, last word) that joining could meet, counted as a pair or not."""
        asked = table_of(keys.pack(names))
        found = _pairs.find_splits(
            asked, self.tally.table, self._connectors, self.delimiter.encode()
        )
        ends = map(self.tally.keys_at, found.T[1:])
        return list(zip((names[i] for i in found[:, 0]), *ends, strict=True))
