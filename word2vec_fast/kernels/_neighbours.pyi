import numpy as np

def count_neighbours(
    ids: np.ndarray, end: int, n_words: int, window: int, part: int, n_parts: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
