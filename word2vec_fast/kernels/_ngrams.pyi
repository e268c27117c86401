import numpy as np

from word2vec_fast.kernels._table import _Packed

def ngram_buckets(
    words: _Packed, min_n: int, max_n: int, n_buckets: int
) -> tuple[np.ndarray, np.ndarray]: ...
