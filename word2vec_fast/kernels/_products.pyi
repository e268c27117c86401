import numpy as np

def multiply(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None: ...
