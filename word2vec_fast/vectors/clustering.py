"""The C tool's k-means."""

import numpy as np

from word2vec_fast.vectors import search

_ROUNDS = 10


def word_classes(matrix: np.ndarray, n_classes: int) -> np.ndarray:
    """A class for each row. Row i starts in class i mod n_classes, and empty classes stay so."""
    from scipy import sparse

    rows = np.arange(len(matrix))
    classes = rows % n_classes
    for _ in range(_ROUNDS):
        alive, compact = np.unique(classes, return_inverse=True)
        members = sparse.csr_array((np.ones(len(rows), np.float32), (compact, rows)))
        _, nearest = search.nearest(members @ matrix, matrix, search.Task(k=1))
        classes = alive[nearest[:, 0]]
    return classes
