"""How replicas of a row are combined, between threads and between ranks.

Between two merges, a row that is rarely used only drifts, and the replicas' changes should
be added. A row that is used often settles in every replica, so adding overshoots by the
number of replicas, and the changes should be averaged. The load decides: each change
counts with the share min(1, safe alpha / alpha), and never less than `least_share`.
"""

import numpy as np

from word2vec_fast.training.tuning import SAFE_STEP


def safe_alphas(loads: np.ndarray) -> np.ndarray:
    return (SAFE_STEP / np.maximum(loads, 1e-9)).astype(np.float32)


def least_share(n_replicas: int) -> float:
    """Near the average. A change that arrives n merges late is unstable from 1.57 / n."""
    return min(1, 1 / (n_replicas - 0.75))
