from collections.abc import Callable
from typing import Any, Self, final

import numpy as np

@final
class Round:
    span: tuple[float, float]
    corpus: Any
    seed: int
    longest_piece: int
    pieces_per_chunk: int
    n_tokens: int
    n_tokens_done: int
    n_examples: int
    n_chunks_open: int
    is_cancelled: int
    def __new__(
        cls,
        tokens: np.ndarray | int,
        length: int,
        starts: np.ndarray,
        stops: np.ndarray,
        alphas: np.ndarray,
        seed: int,
        pieces_per_chunk: int,
        span: tuple[float, float] = ...,
        corpus: Any = None,
    ) -> Self: ...
    def without_first(self, n: int) -> Round: ...
    @property
    def losses(self) -> np.ndarray: ...
    @property
    def n_pieces_done(self) -> int: ...
    def cancel(self) -> None: ...
    def pause(self, on: bool) -> None: ...
    def train_next_chunk(self, train_piece: Callable[[int, float], tuple[int, float]]) -> bool: ...
