from typing import Self, final

import numpy as np

@final
class Places:
    def __new__(cls, ids: np.ndarray, start: int, stop: int, n_words: int) -> Self: ...
    def count(
        self, first: int, stop: int, before: np.ndarray, after: np.ndarray, apart: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
