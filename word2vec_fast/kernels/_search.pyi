import numpy as np

def cosines(matrix: np.ndarray, unit: np.ndarray, out: np.ndarray) -> None: ...
def keep_best(
    scores: np.ndarray, first_row: int, best_scores: np.ndarray, best_rows: np.ndarray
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
