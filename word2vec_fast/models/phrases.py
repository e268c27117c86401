"""`Phrases` and `FrozenPhrases`, with gensim's names and scores."""

import inspect
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.sources import open_source
from word2vec_fast.formats import native
from word2vec_fast.kernels import _pairs
from word2vec_fast.kernels._table import table_of
from word2vec_fast.models.pair_counts import PairCounts
from word2vec_fast.options import checked_integer, checked_real
from word2vec_fast.system import files
from word2vec_fast.system.text import Decoding

Scorer: TypeAlias = Callable[..., Any]

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "the", "and", "or"}
    | {"at", "by", "for", "from", "in", "of", "on", "to", "with", "without"}
)


def original_scorer(
    worda_count: Any,
    wordb_count: Any,
    bigram_count: Any,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> Any:
    """Mikolov et al.'s score, scaled by the size of the table. Counts may be arrays."""
    return (bigram_count - min_count) / (1.0 * worda_count * wordb_count) * len_vocab


def npmi_scorer(
    worda_count: Any,
    wordb_count: Any,
    bigram_count: Any,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> Any:
    """Normalised pointwise mutual information, from -1 to 1. Counts may be arrays."""
    a, b, both = (n / corpus_word_count for n in (worda_count, wordb_count, bigram_count))
    return np.where(bigram_count >= min_count, np.log(both / (a * b)) / -np.log(both), -np.inf)[()]


_SCORERS = {"default": original_scorer, "npmi": npmi_scorer}


def _scorer(scoring: str | Scorer) -> Scorer:
    if isinstance(scoring, str):
        if scoring not in _SCORERS:
            raise ValueError(f"scoring must be 'default', 'npmi' or a function, not {scoring!r}")
        return _SCORERS[scoring]
    needed = inspect.signature(original_scorer).parameters
    if missing := [name for name in needed if name not in inspect.signature(scoring).parameters]:
        raise ValueError(f"the scoring function lacks the parameters {', '.join(missing)}")
    return scoring


def _scorer_name(scorer: Scorer) -> str:
    builtin = [name for name, function in _SCORERS.items() if function is scorer]
    name = builtin[0] if builtin else f"{scorer.__module__}:{getattr(scorer, '__name__', '')}"
    if _scorer_named(name) is not scorer:
        raise ValueError("only a scoring function at the top level of a module can be saved")
    return name


def _scorer_named(name: str) -> Scorer | None:
    """Looks only in modules that are already imported, so that a file cannot run code."""
    module, _, function = name.partition(":")
    return _SCORERS.get(name) or vars(sys.modules.get(module, object)).get(function)


class PhraseJoiner:
    """`phrases[tokens]` joins one sentence, and `phrases[corpus]` each sentence of a corpus."""

    threshold: float
    min_count: int
    delimiter: str
    scoring: Scorer
    connector_words: frozenset[str]

    def _frozen(self) -> "FrozenPhrases":
        raise NotImplementedError

    def _join(self, sentence: Iterable[str], found: dict[str, float] | None = None) -> list[str]:
        if isinstance(sentence, str):
            raise TypeError(f"expected a list of tokens, not the string {sentence!r:.60}")
        frozen = self._frozen()
        return _pairs.join_tokens(
            sentence,
            frozenset(self.connector_words),
            self.delimiter,
            frozen.phrasegrams,
            self.threshold,
            frozen._split_scores,
            found,
        )

    def __getitem__(self, sentence: Any) -> Any:
        if not isinstance(sentence, list | str) and open_source(sentence, None).is_one_shot:
            rest = itertools.chain(sentence)
            head = list(itertools.islice(rest, 1))
            whole = itertools.chain(head, rest)
            return (
                map(self._join, whole)
                if head and not isinstance(head[0], str)
                else self._join(whole)
            )
        is_corpus = not isinstance(next(iter(sentence), ""), str)
        return JoinedCorpus(self, sentence) if is_corpus else self._join(sentence)

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """The phrases that occur in these sentences, with their scores."""
        found: dict[str, float] = {}
        for sentence in sentences:
            self._join(sentence, found)
        return found

    def _contents(self, part: str) -> native.Contents:
        settings = {name: getattr(self, name) for name in ("threshold", "min_count", "delimiter")}
        settings["scoring"] = _scorer_name(self.scoring)
        settings["connector_words"] = sorted(self.connector_words)
        return native.Contents({part: settings}, {})

    @staticmethod
    def load(fname: files.Source, mmap: str | None = None) -> "Phrases | FrozenPhrases":
        """Read whichever of the two was saved."""
        with native.reading(fname, ("phrases", "frozen phrases"), mmap) as contents:
            (part, stored), *_ = contents.document.items()
            if (scorer := _scorer_named(stored["scoring"])) is None:
                raise ImportError(f"import the scoring function {stored['scoring']} before loading")
            fixed = {name: stored.get(name) for name in ("delimiter", "max_vocab_size")}
            phrases = Phrases(connector_words=stored["connector_words"], **fixed)
            phrases.scoring, phrases.threshold = _scorer(scorer), float(stored["threshold"])
            phrases.min_count = checked_integer("min_count", stored["min_count"], 0)
            if part == "phrases":
                tally = phrases.vocab.tally
                tally.table = table_of(contents.words("entries"), contents.arrays["counts"])
                tally.n_words = int(contents.arrays["n_words"][0])
                return phrases
            frozen = phrases.freeze()
            for name, scores in frozen._tables.items():
                values = contents.arrays[f"{name}.scores"].tolist()
                scores.update(zip(keys.unpack(contents.words(name)), values, strict=True))
            return frozen


class JoinedCorpus:
    def __init__(self, phrases: PhraseJoiner, corpus: Any) -> None:
        self._phrases, self._corpus = phrases, corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self._phrases._join, self._corpus)

    def __len__(self) -> int:
        return len(self._corpus)

    def __getitem__(self, index: Any) -> Any:
        return self._phrases[self._corpus[index]]


class Phrases(PhraseJoiner):
    """Finds adjacent words that score over `threshold`. Only `connector_words` may come between."""

    def __init__(
        self,
        sentences: Any = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int | None = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
        **source_options: Any,
    ) -> None:
        self.min_count = checked_integer("min_count", min_count, 1)
        self.scoring = _scorer(scoring)
        self.threshold = checked_real("threshold", threshold, -np.inf)
        if self.scoring is original_scorer and threshold <= 0:
            raise ValueError(f"threshold must be positive for the default score, not {threshold}")
        if self.scoring is npmi_scorer and not -1 <= threshold <= 1:
            raise ValueError(f"threshold must be from -1 to 1 for npmi, not {threshold}")
        if not isinstance(delimiter, str):
            raise TypeError(f"delimiter must be a string, not {delimiter!r}")
        if max_vocab_size is not None:
            max_vocab_size = checked_integer("max_vocab_size", max_vocab_size, 1)
        self.delimiter, self.connector_words = delimiter, frozenset(connector_words)
        self.max_vocab_size = max_vocab_size
        self.vocab = PairCounts(delimiter, self.connector_words, max_vocab_size)
        self._cache: FrozenPhrases | None = None
        if sentences is not None or source_options:
            self.add_vocab(sentences, **source_options)

    def add_vocab(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        *,
        workers: int = -1,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
    ) -> None:
        """Count more text."""
        source = open_source(sentences, corpus_file, Decoding(encoding, unicode_errors), workers)
        self._cache = None
        self.vocab.count(source.blocks(), workers)

    @property
    def corpus_word_count(self) -> int:
        return self.vocab.tally.n_words

    def _scored(self) -> tuple[dict[str, float], dict[tuple[str, str, str], float]]:
        """Each phrase's best score, and its splits that score less: a_b + c and a + b_c differ."""
        tally, is_builtin = self.vocab.tally, self.scoring in _SCORERS.values()
        found = self.vocab.candidates(self.min_count if is_builtin else 1)
        score = self.scoring if is_builtin else np.vectorize(self.scoring, [float])
        scores = score(
            worda_count=tally.table.counts[found.firsts],
            wordb_count=tally.table.counts[found.lasts],
            bigram_count=tally.table.counts[found.phrases],
            len_vocab=len(self.vocab),
            min_count=self.min_count,
            corpus_word_count=tally.n_words,
        )
        passes = scores > self.threshold
        best = np.full(len(tally.table), -np.inf)
        np.maximum.at(best, found.phrases[passes], scores[passes])
        phrases = np.unique(found.phrases[passes])
        is_lower = scores < best[found.phrases]
        splits = zip(*(tally.keys_at(part[is_lower]) for part in found), strict=True)
        lower = dict(zip(splits, scores[is_lower].tolist(), strict=True))
        return dict(zip(tally.keys_at(phrases), best[phrases].tolist(), strict=True)), lower

    def _frozen(self) -> "FrozenPhrases":
        cache = self._cache
        settings = self.threshold, self.min_count, self.scoring
        if cache is None or (cache.threshold, cache.min_count, cache.scoring) != settings:
            cache = self._cache = self.freeze()
        return cache

    def freeze(self) -> "FrozenPhrases":
        return FrozenPhrases(self)

    def export_phrases(self) -> dict[str, float]:
        """Every phrase, with its score."""
        return self._scored()[0]

    def save(self, fname: files.Source) -> None:
        contents, tally = self._contents("phrases"), self.vocab.tally
        contents.document["phrases"]["max_vocab_size"] = self.max_vocab_size
        contents.put_words("entries", tally.table.words)
        contents.arrays.update(counts=tally.table.counts, n_words=np.array([tally.n_words]))
        native.write(fname, contents)


class FrozenPhrases(PhraseJoiner):
    """The phrases of a `Phrases`, in `phrasegrams`, without its counts."""

    def __init__(self, phrases_model: Phrases) -> None:
        for name in ("threshold", "min_count", "delimiter", "scoring", "connector_words"):
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams, self._split_scores = phrases_model._scored()

    def _frozen(self) -> "FrozenPhrases":
        return self

    @property
    def _tables(self) -> dict[str, dict[Any, float]]:
        return {"phrases": self.phrasegrams, "splits": self._split_scores}

    def save(self, fname: files.Source) -> None:
        contents = self._contents("frozen phrases")
        for name, scores in self._tables.items():
            contents.put_words(name, keys.pack(list(scores)))
            contents.arrays[f"{name}.scores"] = np.array(list(scores.values()), np.float64)
        native.write(fname, contents)


Phraser = FrozenPhrases
