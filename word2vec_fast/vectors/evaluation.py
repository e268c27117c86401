"""Scoring vectors on analogies and on human judgements of word pairs."""

import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from word2vec_fast.formats.questions import Section
from word2vec_fast.kernels import search as loops
from word2vec_fast.vectors import search

if TYPE_CHECKING:
    from word2vec_fast.vectors.keyed_vectors import KeyedVectors

Fold: TypeAlias = Callable[[str], str]
_MULTIPLIES = {
    "most_similar": False,
    "3CosAdd": False,
    "most_similar_cosmul": True,
    "3CosMul": True,
}
_QUESTIONS_AT_ONCE = 20_000  # bounds the distinct words whose similarities are held


class Lookup:
    """Words to rows: the key itself, or else the first that folds as the word does.

    The C tool takes that first one in any case.
    """

    def __init__(
        self, store: "KeyedVectors", n_rows: int | None, fold: Fold, as_c_tool: bool = False
    ) -> None:
        self.fold, self.as_c_tool = fold, as_c_tool
        self.words = list(map(str, store.index_to_key[:n_rows]))
        self.matrix = store.vectors[: len(self.words)]

    def rows_of(self, asked: Iterable[str]) -> np.ndarray:
        """-1 for an unknown word."""
        wanted = set(asked := list(asked))
        exact = _first_rows(self.words, set() if self.as_c_tool else wanted)
        others = {word: self.fold(word) for word in wanted - exact.keys()}
        folded = _first_rows(map(self.fold, self.words), set(others.values()))
        exact |= {word: folded.get(others[word], -1) for word in others}
        return np.array([exact[word] for word in asked], np.int64)

    def variants(self, rows: np.ndarray) -> np.ndarray:
        """For each row, a number that it shares with those of `rows` that are the same word."""
        # upper() would make one word of Turkish dotted and dotless i, or German ß and ss.
        fold = str.lower if self.fold is str.upper else self.fold
        number_of = {fold(self.words[row]): row for row in np.unique(rows).tolist()}
        return np.array([number_of.get(fold(word), -1) for word in self.words], np.int64)


def _first_rows(words: Iterable[str], wanted: set[str]) -> dict[str, int]:
    found = [(word, row) for row, word in enumerate(words if wanted else ()) if word in wanted]
    return dict(reversed(found))


def _answers(
    matrix: np.ndarray, questions: np.ndarray, same_as: np.ndarray, multiply: bool, floor: float
) -> np.ndarray:
    """The best row for each (a, b, c), or -1. It has another `same_as` than those three.

    Questions share few words, so each word meets the matrix once.
    """
    rows, local = np.unique(questions, return_inverse=True)
    units, barred = search.unit(matrix[rows].astype(np.float32)), same_as[questions]
    scores = np.full(len(questions), floor, np.float32)
    answers = np.full(len(questions), -1, np.int64)
    for start, block in search.unit_blocks(matrix):
        words = same_as[start : start + len(block)]
        loops.answer_analogies(
            units @ block.T, local.reshape(-1, 3), barred, words, start, multiply, scores, answers
        )
    return answers


def grade_analogies(
    lookup: Lookup, sections: list[Section], multiply: bool = False
) -> list[list[tuple[tuple[str, ...], bool | None]]]:
    """Each folded question with its verdict; None if it has an unknown word.

    The C tool lets a case variant of an input win, and needs a positive score.
    """
    asked = [words for section in sections for words in section.questions]
    rows = lookup.rows_of(word for words in asked for word in words).reshape(-1, 4)
    known = np.flatnonzero((rows >= 0).all(axis=1))
    variants, each = lookup.variants(rows[known]), np.arange(len(lookup.words))
    inputs, wanted = rows[known, :3], rows[known, 3:]
    # As in polish : Polish :: china : China, where barring variants would bar the answer.
    is_about_case = ((variants[inputs] == variants[wanted]) & (inputs != wanted)).any(axis=1)
    verdicts, floor = np.full(len(asked), None), 0 if lookup.as_c_tool else -np.inf
    for group, same_as in ((known[~is_about_case], variants), (known[is_about_case], each)):
        for start in range(0, len(group), _QUESTIONS_AT_ONCE):
            some, bars = (
                group[start : start + _QUESTIONS_AT_ONCE],
                each if lookup.as_c_tool else same_as,
            )
            answers = _answers(lookup.matrix, rows[some, :3], bars, multiply, floor)
            is_right = (answers >= 0) & (same_as[answers] == same_as[rows[some, 3]])
            verdicts[some] = is_right.tolist()
    graded = zip(
        (tuple(map(lookup.fold, words)) for words in asked), verdicts.tolist(), strict=True
    )
    return [[next(graded) for _ in section.questions] for section in sections]


def report_analogies(
    lookup: Lookup, sections: list[Section], method: str, counts_unknown: bool
) -> tuple[float, list[dict[str, Any]]]:
    if method not in _MULTIPLIES:
        raise ValueError(f"similarity_function must be one of {', '.join(_MULTIPLIES)}")
    graded = grade_analogies(lookup, sections, _MULTIPLIES[method])
    wrong = (False, None) if counts_unknown else (False,)
    names = [section.name for section in sections] + ["Total accuracy"]
    everything = [answer for answers in graded for answer in answers]
    results: list[dict[str, Any]] = [
        {
            "section": name,
            "correct": [question for question, verdict in answers if verdict],
            "incorrect": [question for question, verdict in answers if verdict in wrong],
        }
        for name, answers in zip(names, [*graded, everything], strict=True)
    ]
    n_correct, n_incorrect = len(results[-1]["correct"]), len(results[-1]["incorrect"])
    if not n_correct + n_incorrect:
        warnings.warn("no question has all four words in the vocabulary", stacklevel=3)
    return n_correct / max(n_correct + n_incorrect, 1), results


def correlate_word_pairs(
    lookup: Lookup, pairs: list[tuple[str, str, float]], keep_unknown: bool
) -> tuple[Any, Any, float]:
    """(Pearson, Spearman, percentage of pairs with an unknown word)."""
    from scipy import stats

    rows = lookup.rows_of(word for pair in pairs for word in pair[:2]).reshape(-1, 2)
    is_known = (rows >= 0).all(axis=1)
    if is_known.sum() < 2:
        raise ValueError(f"only {is_known.sum()} of {len(pairs)} word pairs are in the vocabulary")
    cosines = search.unit(lookup.matrix[rows]).prod(axis=1).sum(axis=1) * is_known
    human = np.array([pair[2] for pair in pairs])
    if not keep_unknown:
        human, cosines = human[is_known], cosines[is_known]
    if np.ptp(human) == 0:
        raise ValueError(f"every pair has the score {human[0]:g}, so there is no correlation")
    unknown = float(100 * (1 - is_known.mean()))
    return stats.pearsonr(human, cosines), stats.spearmanr(human, cosines), unknown
