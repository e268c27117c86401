"""The C tool's phrases: its score, and its way of writing the joined text."""

from collections.abc import Iterator

import numpy as np

from word2vec_fast.corpus.sources import Recording, open_source
from word2vec_fast.kernels import _pairs
from word2vec_fast.kernels._table import select, table_of
from word2vec_fast.models.pair_counts import PairCounts
from word2vec_fast.system import files, text


class PhrasedText:
    """Counts a corpus once. No word holds a space, so pairs never meet words like `a_b`."""

    def __init__(self, corpus: files.FilePath | list[str], workers: int = -1) -> None:
        self._recording = Recording()
        self.counts = PairCounts("_", glue=" ")
        source = open_source(None, corpus, text.RAW_BYTES, workers)
        self.counts.count(self._recording.record(source.blocks()), workers)

    def joined(self, min_count: int, threshold: float) -> Iterator[tuple[memoryview, int]]:
        """Parts of the output, each with its number of words."""
        tally, found = self.counts.tally, self.counts.candidates(min_count)
        pairs, firsts, lasts = (tally.table.counts[part] for part in found)
        single = np.float32
        scores = single(pairs - min_count) / single(firsts) / single(lasts) * single(tally.n_words)
        phrases = table_of(select(tally.table.words, found.phrases[scores > single(threshold)]))
        previous = b""
        for block in self._recording.blocks():
            part, previous = _pairs.join_text(block.ids, block.words, phrases, previous)
            yield part, int(block.counts.sum())
