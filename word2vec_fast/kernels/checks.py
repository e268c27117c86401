"""Checks on the indices that reach a compiled loop."""

import numpy as np
from numpy.typing import ArrayLike


def check_indices(indices: ArrayLike, bound: int) -> None:
    indices = np.asarray(indices)
    if indices.size and not 0 <= indices.min() <= indices.max() < bound:
        raise ValueError("an index is out of range")


def check_lists(lists: tuple[np.ndarray, np.ndarray], n_lists: int, bound: int) -> None:
    """Check (offsets, items), in which list i is items[offsets[i]:offsets[i + 1]], not empty."""
    offsets, items = lists
    if len(offsets) != n_lists + 1 or np.diff(offsets).min() < 1:
        raise ValueError("the offsets do not match the vocabulary")
    check_indices(offsets, len(items) + 1)
    check_indices(items, bound)
