"""A corpus with its phrases joined."""

import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.blocks import Block, require_text
from word2vec_fast.corpus.sources import Derived
from word2vec_fast.kernels import _pairs
from word2vec_fast.kernels._table import select, table_of

if TYPE_CHECKING:
    from word2vec_fast.models.phrases import PhraseJoiner


def _bytes(word: str) -> bytes:
    return word.encode("utf-8", "surrogateescape")


class JoinedCorpus(Derived):
    def __init__(self, phrases: "PhraseJoiner", corpus: Any) -> None:
        self._phrases, self._corpus = phrases, corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self._phrases._join, self._corpus)

    @property
    def input_files(self) -> list[Any]:
        return getattr(self._corpus, "input_files", [])

    def __len__(self) -> int:
        return len(self._corpus)

    def __getitem__(self, index: Any) -> Any:
        return self._phrases[self._corpus[index]]

    def _derive(self, blocks: Iterator[Block]) -> Iterator[Block]:
        joiner, frozen = self._phrases, self._phrases._frozen()
        names = [name for name, score in frozen.phrasegrams.items() if score > joiner.threshold]
        splits = [
            _bytes(name) + struct.pack("<2q", len(_bytes(first)), len(_bytes(last)))
            for (name, first, last), score in frozen._split_scores.items()
            if score <= joiner.threshold
        ]
        refused = np.frombuffer(b"".join(splits), np.uint8), np.cumsum([0, *map(len, splits)])
        tables = table_of(keys.pack(names)), table_of(refused)
        connectors = table_of(keys.pack(list(joiner.connector_words)))
        text, offsets = keys.pack([])  # a word and its connectors, which the next block may join
        for block in blocks:
            require_text(block, "phrases are made of")
            n_pending = np.int32(len(offsets) - 1)
            words = (
                np.append(text, block.words[0]),
                np.append(offsets, block.words[1][1:] + len(text)),
            )
            moved = np.where(block.ids < 0, block.ids, block.ids + n_pending)
            ids = np.append(np.arange(n_pending, dtype=np.int32), moved)
            is_connector = (connectors.find(words) >= 0).view(np.uint8)
            joined, table, n_settled = _pairs.join_ids(
                ids, words, is_connector, _bytes(joiner.delimiter), *tables
            )
            text, offsets = select(words, ids[n_settled:])
            yield Block(joined, table.words, table.counts)
