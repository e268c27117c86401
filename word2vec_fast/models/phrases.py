"""`Phrases` and `FrozenPhrases`, with gensim's names and scores."""

import functools
import inspect
import itertools
import sys
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeAlias

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.sources import CorpusFile, Sentences, open_source
from word2vec_fast.formats import foreign, native, stored
from word2vec_fast.interop import gensim_state
from word2vec_fast.interop.gensim_phrases import PhraseData, phrases_of
from word2vec_fast.kernels import _pairs
from word2vec_fast.kernels._table import table_of
from word2vec_fast.models.joined import JoinedCorpus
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


def scorer_name(scorer: Scorer) -> str:
    builtin = [name for name, function in _SCORERS.items() if function is scorer]
    return builtin[0] if builtin else f"{scorer.__module__}:{getattr(scorer, '__name__', '')}"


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
        frozen = self._frozen()
        return _pairs.join_tokens(
            keys.as_tokens(sentence),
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
        """Give the phrases that occur in `sentences`, with their scores."""
        keys.refuse_frame(sentences, "Sessions, or a column of lists of tokens")
        found: dict[str, float] = {}
        for sentence in sentences:
            self._join(sentence, found)
        return found

    def save(
        self,
        fname: files.Source,
        separately: object = None,
        sep_limit: object = None,
        ignore: object = None,
        pickle_protocol: object = None,
    ) -> None:
        """Write one native file. A custom scorer is stored by its name.

        Parameters
        ----------
        fname, separately, sep_limit, ignore, pickle_protocol
            As for `KeyedVectors.save`.
        """
        native.write(fname, self._contents())

    def _contents(self) -> native.Contents:
        raise NotImplementedError

    def _settings(self, part: str) -> native.Contents:
        settings = {name: getattr(self, name) for name in ("threshold", "min_count", "delimiter")}
        settings["scoring"] = scorer_name(self.scoring)
        if _scorer_named(settings["scoring"]) is not self.scoring:
            raise ValueError("only a scoring function at the top level of a module can be saved")
        settings["connector_words"] = sorted(self.connector_words)
        return native.Contents({part: settings}, {})

    @classmethod
    def load(cls, fname: files.Source, mmap: str | None = None) -> Self:
        """Read whichever of `Phrases` and `FrozenPhrases` was saved, by us or by gensim.

        Parameters
        ----------
        fname, mmap
            As for `KeyedVectors.load`. A custom scorer's module must have been imported.
        """
        with stored.opened(fname, mmap) as data:
            if foreign.is_pickle(data.head):
                with gensim_state.reading(data) as fields:
                    return cls._from_data(phrases_of(fields))
            with native.reading(data, ("phrases", "frozen phrases")) as contents:
                return cls._from_contents(contents)

    @staticmethod
    def _empty(settings: dict[str, Any]) -> "Phrases":
        """Stored settings may have been assigned, and so be outside the constructor's ranges."""
        phrases = Phrases(
            delimiter=settings["delimiter"],
            connector_words=settings["connector_words"],
            max_vocab_size=settings.get("max_vocab_size"),
        )
        phrases.scoring, phrases.threshold = (
            _scorer(settings["scoring"]),
            float(settings["threshold"]),
        )
        phrases.min_count = checked_integer("min_count", settings["min_count"], 0)
        return phrases

    @classmethod
    def _from_data(cls, data: PhraseData) -> Any:
        phrases = cls._empty(data.settings)
        if data.counts is None:
            (frozen := phrases.freeze()).phrasegrams.update(data.scores)
            return frozen
        counts = np.fromiter(data.counts.values(), np.int64, len(data.counts))
        phrases.vocab.take_joined(table_of(keys.pack(list(data.counts)), counts))
        phrases.vocab.tally.n_words = data.n_words
        return phrases

    @classmethod
    def _from_contents(cls, contents: native.Contents) -> Any:
        part = "phrases" if "phrases" in contents.document else "frozen phrases"
        field = functools.partial(contents.field, part)
        if (scorer := _scorer_named(field("scoring", str))) is None:
            raise ImportError(f"import the scoring function {field('scoring')} before loading")
        needed = {
            name: field(name) for name in ("delimiter", "connector_words", "threshold", "min_count")
        }
        phrases = cls._empty(contents.document[part] | needed | {"scoring": scorer})
        if part == "phrases":
            tally = phrases.vocab.tally
            tally.table = table_of(contents.words("entries"), contents.array("counts", (None,)))
            tally.n_words = int(contents.array("n_words", (1,))[0])
            if "n_copies" in contents.document[part]:
                phrases.vocab.n_copies = field("n_copies", int)
            else:
                phrases.vocab.take_joined(tally.table)
            return phrases
        frozen = phrases.freeze()
        for name, scores in frozen._tables.items():
            values = contents.array(f"{name}.scores", (None,)).tolist()
            scores.update(zip(contents.keys(name), values, strict=True))
        return frozen


class Phrases(PhraseJoiner):
    """Finds words that belong together, such as `new_york`.

    `phrases[tokens]` joins one sentence, and `phrases[corpus]` each sentence as it is read.
    `vocab` is a read-only mapping of the counts.

    Parameters
    ----------
    sentences, corpus_file, workers, encoding, unicode_errors, normalize
        As for `Word2Vec`.
    min_count
        Ignore rarer words and pairs.
    threshold
        The score that a phrase must exceed; higher means fewer.
    max_vocab_size
        The most words and pairs held while counting. Past it, counts are approximate.
    delimiter
        Joins a phrase's words.
    progress_per
        Accepted for gensim programs, and unused.
    scoring
        "default", "npmi" (from -1 to 1), or a function with gensim's six parameters.
    connector_words
        Words that may come between a phrase's two, such as `ENGLISH_CONNECTOR_WORDS`.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int | None = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
        *,
        corpus_file: CorpusFile | None = None,
        workers: int = -1,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: bool = False,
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
        max_vocab_size = checked_integer("max_vocab_size", max_vocab_size or 0, 0) or None
        self.delimiter, self.connector_words = delimiter, frozenset(keys.as_tokens(connector_words))
        self.max_vocab_size = max_vocab_size
        self.vocab = PairCounts(delimiter, self.connector_words, max_vocab_size)
        self._cache: FrozenPhrases | None = None
        if sentences is not None or corpus_file is not None:
            decoding = {"encoding": encoding, "unicode_errors": unicode_errors}
            self.add_vocab(sentences, corpus_file, workers=workers, normalize=normalize, **decoding)

    def __repr__(self) -> str:
        settings = f"min_count={self.min_count}, threshold={self.threshold}"
        return f"Phrases<{self.vocab.n_entries} counts, {settings}>"

    def add_vocab(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        *,
        workers: int = -1,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        normalize: bool = False,
    ) -> None:
        """Count more text.

        Parameters
        ----------
        sentences, corpus_file, workers, encoding, unicode_errors, normalize
            As for `Word2Vec`.
        """
        source = open_source(sentences, corpus_file, Decoding(encoding, unicode_errors), workers)
        self._cache = None
        self.vocab.count(source.normalized(normalize, workers).blocks(), workers)

    @property
    def corpus_word_count(self) -> int:
        """The number of tokens counted."""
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
            len_vocab=self.vocab.n_entries,
            min_count=self.min_count,
            corpus_word_count=tally.n_words,
        )
        phrases, firsts, lasts = (part[scores > self.threshold] for part in found)
        splits = zip(
            self.vocab.names_at(phrases), *map(tally.keys_at, (firsts, lasts)), strict=True
        )
        score_of = dict(zip(splits, scores[scores > self.threshold].tolist(), strict=True))
        best: dict[str, float] = {}
        for (name, _, _), value in score_of.items():
            best[name] = max(value, best.get(name, value))
        lower = {split: score_of.get(split, -np.inf) for split in self.vocab.readings(list(best))}
        return best, {split: value for split, value in lower.items() if value < best[split[0]]}

    def _frozen(self) -> "FrozenPhrases":
        cache = self._cache
        settings = self.threshold, self.min_count, self.scoring
        if cache is None or (cache.threshold, cache.min_count, cache.scoring) != settings:
            cache = self._cache = self.freeze()
        return cache

    def freeze(self) -> "FrozenPhrases":
        """Make a small joiner, without the counts."""
        return FrozenPhrases(self)

    def export_phrases(self) -> dict[str, float]:
        """Give every phrase, with its score."""
        return self._scored()[0]

    def _contents(self) -> native.Contents:
        contents, tally = self._settings("phrases"), self.vocab.tally
        contents.document["phrases"].update(
            max_vocab_size=self.max_vocab_size, n_copies=self.vocab.n_copies
        )
        contents.put_words("entries", tally.table.words)
        contents.arrays.update(counts=tally.table.counts, n_words=np.array([tally.n_words]))
        return contents


class FrozenPhrases(PhraseJoiner):
    """Joins as a `Phrases` does, with each phrase's score in `phrasegrams`, and no counts.

    Parameters
    ----------
    phrases_model
        The `Phrases` or `FrozenPhrases` to take them from, ours or gensim's.
    """

    def __init__(self, phrases_model: Any) -> None:
        if not hasattr(phrases_model, "delimiter"):
            raise TypeError(f"expected Phrases, not {phrases_model!r:.60}")
        if not isinstance(phrases_model, PhraseJoiner):
            phrases_model = self._from_data(phrases_of(gensim_state.Fields(phrases_model)))
        for name in ("threshold", "min_count", "delimiter", "scoring", "connector_words"):
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams, self._split_scores = phrases_model._scored()

    def __repr__(self) -> str:
        return f"FrozenPhrases<{len(self.phrasegrams)} phrases, threshold={self.threshold}>"

    def _frozen(self) -> "FrozenPhrases":
        return self

    def _scored(self) -> tuple[dict[str, float], dict[tuple[str, str, str], float]]:
        return dict(self.phrasegrams), dict(self._split_scores)

    @property
    def _tables(self) -> dict[str, dict[Any, float]]:
        return {"phrases": self.phrasegrams, "splits": self._split_scores}

    def _contents(self) -> native.Contents:
        contents = self._settings("frozen phrases")
        for name, scores in self._tables.items():
            contents.put_words(name, keys.pack(list(scores)))
            contents.arrays[f"{name}.scores"] = np.array(list(scores.values()), np.float64)
        return contents


Phraser = FrozenPhrases
