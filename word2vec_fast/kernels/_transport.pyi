import numpy as np

def cheapest_routes(
    costs: np.ndarray, source_counts: list[int], sink_counts: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
