from typing import Self, final

import numpy as np

@final
class Tiles:
    def __new__(
        cls, rows: np.ndarray, biases: np.ndarray, vector_size: int, sizes: np.ndarray
    ) -> Self: ...
    def add(
        self, first_word: int, counts: np.ndarray, columns: np.ndarray, offsets: np.ndarray
    ) -> None: ...
    def shuffle(self, block: int, seed: int) -> None: ...
    def train(self, diagonal: int, blocks: range, x_max: float, losses: np.ndarray) -> None: ...
