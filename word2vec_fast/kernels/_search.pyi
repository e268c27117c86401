from typing import Self, final

import numpy as np

def cosines(matrix: np.ndarray, unit: np.ndarray, out: np.ndarray) -> None: ...

@final
class Best:
    def __new__(
        cls, n_queries: int, k: int, exclusions: tuple[np.ndarray, np.ndarray] | None = None
    ) -> Self: ...
    @property
    def lists(self) -> tuple[np.ndarray, np.ndarray]: ...
    def add(
        self,
        scores: np.ndarray,
        queries: np.ndarray,
        first_row: int,
        rows: np.ndarray | None = None,
        both_ways: bool = False,
    ) -> None: ...

def answer_analogies(
    similarities: np.ndarray,
    questions: np.ndarray,
    barred: np.ndarray,
    word_of_row: np.ndarray,
    first_row: int,
    multiply: bool,
    best_scores: np.ndarray,
    best_rows: np.ndarray,
) -> None: ...
