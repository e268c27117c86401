"""Counting words, and choosing which to keep."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.blocks import BREAK, Block
from word2vec_fast.kernels._table import WordTable, select, table_of
from word2vec_fast.spelling import named

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2
TrimRule: TypeAlias = Callable[[keys.Key, int, int], int | None]


@dataclass
class Tally:
    """Word counts in order of first appearance. `max_size` bounds the words held."""

    max_size: int | None = None
    trim_rule: TrimRule | None = None
    table: WordTable = field(default_factory=WordTable)
    n_words: int = 0
    n_breaks: int = 0
    n_sentences: int = 0  # that are not empty
    is_approximate: bool = False

    @classmethod
    def of_counts(cls, counts: Mapping[keys.Key, int]) -> "Tally":
        values = np.fromiter(counts.values(), np.int64, len(counts))
        if (values < 0).any() or (values != np.array(list(counts.values()))).any():
            raise ValueError("counts must be whole numbers, and not negative")
        return cls(table=table_of(keys.pack(list(counts)), values), n_words=int(values.sum()))

    def count(self, blocks: Iterable[Block]) -> "Tally":
        in_sentence = False
        for block in blocks:
            if not self.n_words:
                _warn_of_unsplit_text(block)
            self.add(block.words, block.counts)
            is_break = block.ids == BREAK
            n_breaks = int(np.count_nonzero(is_break))
            self.n_words += len(is_break) - n_breaks
            self.n_breaks += n_breaks
            if len(is_break):
                self.n_sentences += int(np.count_nonzero(is_break[1:] > is_break[:-1]))
                self.n_sentences += bool(in_sentence and is_break[0])
                in_sentence = not is_break[-1]
        self.trim()
        return self

    def add(self, words: keys.PackedWords, counts: np.ndarray) -> None:
        # Leaving room keeps a full table from being rebuilt for every block.
        self.trim(share=0.75)
        self.table.update(words, counts)

    def trim(self, share: float = 1) -> None:
        if self.max_size is None or len(self.table) <= self.max_size:
            return
        counts = self.table.counts
        order = np.argsort(-counts, kind="stable")
        kept, dropped = np.split(order, [max(1, int(self.max_size * share))])
        if not self.is_approximate:
            warnings.warn(
                f"more than {named('max_vocab_size', self.max_size)} distinct entries: rare "
                "ones are being dropped, so counts are approximate from here on",
                stacklevel=2,
            )
        if self.trim_rule:
            verdicts = self._verdicts(dropped, self.trim_rule, int(counts[kept[-1]]))
            kept = np.append(kept, dropped[verdicts == RULE_KEEP])
        kept.sort()
        self.table = table_of(select(self.table.words, kept), counts[kept])
        self.is_approximate = True

    def _verdicts(self, indices: np.ndarray, rule: TrimRule, min_count: int) -> np.ndarray:
        pairs = zip(self.keys_at(indices), self.table.counts[indices].tolist(), strict=True)
        return np.array([rule(key, count, min_count) or RULE_DEFAULT for key, count in pairs])

    def keys_at(self, indices: np.ndarray) -> list[keys.Key]:
        return keys.unpack(select(self.table.words, indices))

    def as_dict(self) -> dict[keys.Key, int]:
        return dict(zip(keys.unpack(self.table.words), self.table.counts.tolist(), strict=True))

    def discard(self, word: str) -> int:
        """Make sure that a word is never chosen. Returns its count."""
        (index,) = self.table.find(keys.pack([word]))
        if index < 0:
            return 0
        count, self.table.counts[index] = int(self.table.counts[index]), -1
        return count

    def counts_of(self, words: list[keys.Key]) -> np.ndarray:
        found = self.table.find(keys.pack(words))
        counts = np.zeros(len(words), np.int64)
        counts[found >= 0] = self.table.counts[found[found >= 0]]
        return counts

    def effective_min_count(self, min_count: int, max_words: int | None) -> int:
        """The lowest bar that at most `max_words` pass. Tied words pass or fail together."""
        if max_words is None or max_words >= len(self.table):
            return min_count
        return max(min_count, 1 - int(np.partition(-self.table.counts, max_words)[max_words]))

    def choose(
        self, min_count: int, trim_rule: TrimRule | None = None, by_count: bool = True
    ) -> tuple[list[keys.Key], np.ndarray]:
        """The words to keep and their counts, ties by first appearance."""
        counts = self.table.counts
        is_kept = counts >= min_count
        if trim_rule:
            verdicts = self._verdicts(np.arange(len(counts)), trim_rule, min_count)
            is_kept = (is_kept & (verdicts != RULE_DISCARD)) | (verdicts == RULE_KEEP)
        kept = np.flatnonzero(is_kept)
        if by_count:
            kept = kept[np.argsort(-counts[kept], kind="stable")]
        return self.keys_at(kept), counts[kept]

    def nothing_kept(self, min_count: int, max_words: int | None = None) -> RuntimeError:
        highest = int(self.table.counts.max(initial=0))
        if not len(self.table):
            cause = f"the corpus is empty, so lowering {named('min_count')} will not help"
        elif highest >= self.effective_min_count(min_count, max_words):
            return RuntimeError("trim_rule discarded every word that is common enough")
        elif highest >= min_count:
            return RuntimeError(
                f"{named('max_final_vocab', max_words)} leaves no word: more than that are tied at "
                f"the highest count ({highest}), and tied words stay or go together; raise it"
            )
        elif self.is_approximate:
            cause = f"raise {named('max_vocab_size')}, or lower {named('min_count')}"
        else:
            cause = f"lower {named('min_count')}"
            if self.n_words == self.n_sentences:
                cause += f", but note that {ONE_TOKEN_SENTENCES}"
        return RuntimeError(
            f"no word reaches {named('min_count', min_count)} (highest count: {highest}); {cause}"
        )


def without(table: WordTable, words: list[keys.Key]) -> WordTable:
    """A table of the other words that have a count."""
    is_kept, found = table.counts > 0, table.find(keys.pack(words))
    is_kept[found[found >= 0]] = False
    return table_of(select(table.words, np.flatnonzero(is_kept)), table.counts[is_kept])


ONE_TOKEN_SENTENCES = (
    "each sentence is a single token: split sentences into words (in a file, only ASCII "
    "spaces and tabs separate them)"
)


def _warn_of_unsplit_text(block: Block) -> None:
    text, offsets = block.words
    sample = keys.unpack((text[: offsets[:1001][-1]], offsets[:1001]))
    unsplit = [
        word for word in sample if isinstance(word, str) and " " not in word and word.split()[1:]
    ]
    if 2 * len(unsplit) > len(sample):
        warnings.warn(
            f"most tokens hold non-ASCII spaces, such as {unsplit[0]!r:.60}; only ASCII spaces, "
            "tabs and newlines separate words, so replace the others",
            stacklevel=2,
        )
