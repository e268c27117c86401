from typing import Self, final

import numpy as np

from word2vec_fast.kernels._round import Round

@final
class Sampler:
    def __new__(
        cls,
        words: np.ndarray,
        topics: np.ndarray,
        word_topics: np.ndarray,
        totals: np.ndarray,
        alpha: float,
        beta: float,
        learns: bool,
    ) -> Self: ...
    def start(self, first: int, stop: int, seed: int) -> None: ...
    def begin(self, round: Round) -> None: ...
    def train(self, round: Round) -> None: ...
