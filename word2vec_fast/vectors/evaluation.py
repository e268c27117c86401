"""Scoring vectors on analogies and on human judgements of word pairs."""

from collections.abc import Callable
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
    """Folded words to their first row."""

    def __init__(self, store: "KeyedVectors", n_rows: int | None, fold: Fold) -> None:
        self.fold = fold
        self.words = [fold(str(key)) for key in store.index_to_key[:n_rows]]
        self.matrix = store.vectors[: len(self.words)]
        self.row_of = dict(zip(reversed(self.words), reversed(range(len(self.words))), strict=True))


def _answers(
    matrix: np.ndarray, questions: np.ndarray, same_as: np.ndarray, multiply: bool, floor: float
) -> np.ndarray:
    """The best row for each (a, b, c), or -1. Row i is barred where same_as[i] is.

    Questions share few words, so each word meets the matrix once.
    """
    rows, local = np.unique(questions, return_inverse=True)
    units = search.unit(matrix[rows].astype(np.float32))
    word_of_row = np.full(len(matrix), -1, np.int64)
    word_of_row[rows] = np.arange(len(rows))
    word_of_row = word_of_row[same_as]
    scores = np.full(len(questions), floor, np.float32)
    answers = np.full(len(questions), -1, np.int64)
    for start, block in search.unit_blocks(matrix):
        words = word_of_row[start : start + len(block)]
        loops.answer_analogies(
            units @ block.T, local.reshape(-1, 3), words, start, multiply, scores, answers
        )
    return answers


def grade_analogies(
    lookup: Lookup, sections: list[Section], multiply: bool = False, as_c_tool: bool = False
) -> list[list[tuple[tuple[str, ...], bool | None]]]:
    """Each folded question with its verdict; None if it has an unknown word.

    The C tool lets a case variant of an input win, and needs a positive score.
    """
    asked = [tuple(map(lookup.fold, words)) for section in sections for words in section.questions]
    rows = np.array([lookup.row_of.get(w, -1) for words in asked for w in words], np.int64)
    rows = rows.reshape(-1, 4)
    known = np.flatnonzero((rows >= 0).all(axis=1))
    first_rows = np.array([lookup.row_of[word] for word in lookup.words], np.int64)
    same_as = np.arange(len(first_rows)) if as_c_tool else first_rows
    verdicts = np.full(len(asked), None)
    for start in range(0, len(known), _QUESTIONS_AT_ONCE):
        some = known[start : start + _QUESTIONS_AT_ONCE]
        floor = 0 if as_c_tool else -np.inf
        answers = _answers(lookup.matrix, rows[some, :3], same_as, multiply, floor)
        verdicts[some] = ((answers >= 0) & (first_rows[answers] == rows[some, 3])).tolist()
    graded = zip(asked, verdicts.tolist(), strict=True)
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
    return n_correct / max(n_correct + n_incorrect, 1), results


def correlate_word_pairs(
    lookup: Lookup, pairs: list[tuple[str, str, float]], keep_unknown: bool
) -> tuple[Any, Any, float]:
    """(Pearson, Spearman, percentage of pairs with an unknown word)."""
    from scipy import stats

    fold = lookup.fold
    rows = np.array([[lookup.row_of.get(fold(w), -1) for w in pair[:2]] for pair in pairs], int)
    is_known = (rows.reshape(-1, 2) >= 0).all(axis=1)
    if is_known.sum() < 2:
        raise ValueError(f"only {is_known.sum()} of {len(pairs)} word pairs are in the vocabulary")
    cosines = search.unit(lookup.matrix[rows]).prod(axis=1).sum(axis=1) * is_known
    human = np.array([pair[2] for pair in pairs])
    if not keep_unknown:
        human, cosines = human[is_known], cosines[is_known]
    unknown = float(100 * (1 - is_known.mean()))
    return stats.pearsonr(human, cosines), stats.spearmanr(human, cosines), unknown
