"""Adding and replacing vectors. `KeyedVectors` explains each function."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from word2vec_fast.keys import Key, as_tokens
from word2vec_fast.vectors.queries import is_one_key

if TYPE_CHECKING:
    from word2vec_fast.vectors.keyed_vectors import KeyedVectors


def falling_order(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values.astype(np.float64), kind="stable")


def add_vectors(
    kv: "KeyedVectors", keys: Any, weights: ArrayLike, extras: dict[str, ArrayLike], replace: bool
) -> None:
    matrix, parameters = np.asarray(weights, kv.vectors.dtype), kv._rows
    if is_one_key(kv, keys) or (isinstance(keys, tuple) and matrix.ndim == 1):
        keys, matrix = [keys], matrix.reshape(1, -1)
    keys = as_tokens(keys)
    if matrix.shape != (shape := (len(keys), kv.vector_size)) and (keys or matrix.size):
        raise ValueError(f"expected vectors of shape {shape}, not {matrix.shape}")
    index, chosen = kv.key_to_index, dict[Key, int]()
    for position, key in enumerate(keys):
        if replace or not (key in index or key in chosen):
            chosen[key] = position
    if not chosen:
        return
    if new_keys := [key for key in chosen if key not in index]:
        for key in new_keys:
            parameters.vocabulary.row_of(key, -1)  # which refuses 1 beside "1"
        parameters.vocabulary.grow(new_keys)
    rows, positions = [index[key] for key in chosen], list(chosen.values())
    matrix = matrix if len(chosen) == len(keys) else matrix[positions]
    parameters.writable("vectors")[rows] = matrix
    if parameters.has_ngrams:  # or the next mean of n-grams would replace the given vector
        parameters.writable("vectors_vocab")[rows] = matrix
        parameters.writable("whole_words")[rows] = True
    for name, values in extras.items():
        for row, value in zip(rows, np.asarray(values)[positions], strict=True):
            parameters.vocabulary.set_attribute(row, name, value)


def intersect(kv: "KeyedVectors", other: "KeyedVectors", lock: float) -> bool:
    """Returns whether they share a key."""
    if kv._rows.has_ngrams:
        raise TypeError("whole-word vectors cannot replace means of n-grams; use Word2Vec")
    if other.vector_size != kv.vector_size:
        raise ValueError(
            f"the pretrained vectors have {other.vector_size} dimensions, not "
            f"{kv.vector_size}; pass vector_size={other.vector_size}"
        )
    # Text formats turn integer keys into strings.
    names = [key if key in other.key_to_index else str(key) for key in kv.index_to_key]
    rows = [row for row, name in enumerate(names) if name in other]
    if not rows:
        return False
    kv._rows.writable("vectors")[rows] = other[[names[row] for row in rows]]
    kv.vectors_lockf = np.resize(kv.vectors_lockf, len(kv)).astype(np.float32)
    kv.vectors_lockf[rows] = lock
    return True
