from typing import Any, final

import numpy as np

@final
class Round:
    seed: int
    longest_piece: int
    pieces_per_chunk: int
    n_tokens: int
    n_tokens_done: int
    n_examples: int
    def __init__(
        self,
        tokens: np.ndarray | int,
        length: int,
        starts: np.ndarray,
        stops: np.ndarray,
        alphas: np.ndarray,
        seed: int,
        pieces_per_chunk: int,
    ) -> None: ...
    @property
    def losses(self) -> np.ndarray: ...
    @property
    def is_cancelled(self) -> bool: ...
    def cancel(self) -> None: ...
    def claim(self) -> list[tuple[int, float]]: ...
    def report(self, piece: int, n_examples: int, loss: float) -> None: ...

@final
class Windows:
    def __init__(self, keep_thresholds: np.ndarray, radius: int, shrink: bool) -> None: ...
    def draw(self, round: Round, *pieces: int) -> tuple[np.ndarray, np.ndarray]: ...

@final
class NegativePool:
    def __init__(self, table: np.ndarray, size: int, n_strands: int) -> None: ...
    def draw(self, round: Round, chunk_start: int, n_sets: int) -> np.ndarray: ...

@final
class Worker:
    windows: Windows
    negatives: NegativePool | None
    def __init__(self, weights: Any, plan: Any) -> None: ...
    def refresh(self) -> None: ...
    def train(self, round: Round, max_chunks: int = -1) -> int: ...

@final
class Pages:
    shape: tuple[int, int]
    def __init__(self, matrix: np.ndarray) -> None: ...
    def met(self) -> tuple[np.ndarray, np.ndarray]: ...

@final
class Replica:
    def __init__(self, matrix: np.ndarray, size: int) -> None: ...
    def has_changed(self, rows: np.ndarray) -> np.ndarray: ...
    def changes(self, rows: np.ndarray) -> np.ndarray: ...
    def merge(
        self,
        rows: np.ndarray,
        changes: np.ndarray,
        safe_alphas: np.ndarray,
        alpha: float,
        least_share: float,
    ) -> None: ...

def cosines(matrix: np.ndarray, unit: np.ndarray, out: np.ndarray) -> None: ...
def keep_best(
    scores: np.ndarray, first_row: int, best_scores: np.ndarray, best_rows: np.ndarray
) -> None: ...
def answer_analogies(
    similarities: np.ndarray,
    questions: np.ndarray,
    word_of_row: np.ndarray,
    first_row: int,
    multiply: bool,
    best_scores: np.ndarray,
    best_rows: np.ndarray,
) -> None: ...
