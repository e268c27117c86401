from typing import Self, final

import numpy as np

from word2vec_fast.kernels._round import Round

UNREADABLE: str

@final
class Windows:
    def __new__(cls, keep_thresholds: np.ndarray, reach: tuple[int, int], shrink: bool) -> Self: ...
    def draw(
        self, round: Round, first: int, n_pieces: int = 1
    ) -> tuple[np.ndarray, np.ndarray]: ...
