from typing import Self, final

import numpy as np

@final
class Pages:
    shape: tuple[int, int]
    def __new__(cls, matrix: np.ndarray, n_rows: int | None = None) -> Self: ...
    def met(self) -> tuple[np.ndarray, np.ndarray]: ...

@final
class Rows:
    def __new__(cls, matrix: np.ndarray | Pages, safe_alphas: np.ndarray) -> Self: ...

@final
class Replica:
    def __new__(cls, matrix: np.ndarray, size: int) -> Self: ...
    def exponents(self, rows: np.ndarray) -> np.ndarray: ...
    def changes(
        self, rows: np.ndarray, exponents: np.ndarray, limit: float, out: np.ndarray
    ) -> None: ...
    def merge(
        self,
        rows: np.ndarray,
        exponents: np.ndarray,
        limit: float,
        sums: np.ndarray,
        safe_alphas: np.ndarray,
        alpha: float,
        least_share: float,
    ) -> None: ...
