from typing import Any, Self, final

import numpy as np

from word2vec_fast.kernels._round import Round
from word2vec_fast.kernels._windows import Windows

UNREADABLE: str

@final
class Worker:
    windows: Windows
    def __new__(cls, weights: Any, plan: Any) -> Self: ...
    def refresh(self) -> None: ...
    def train(self, round: Round, max_chunks: int = -1) -> int: ...
    def draw_negatives(self, seed: int, chunk_start: int, n_sets: int) -> np.ndarray: ...
