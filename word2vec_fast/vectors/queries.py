"""The longer similarity queries, with gensim's results. `KeyedVectors` explains each."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from word2vec_fast.kernels._transport import cheapest_routes
from word2vec_fast.keys import Key, as_tokens, refuse_frame
from word2vec_fast.system.limits import require_memory
from word2vec_fast.vectors import search

if TYPE_CHECKING:
    from word2vec_fast.vectors.keyed_vectors import KeyedVectors

logger = logging.getLogger(__name__)

Neighbours: TypeAlias = list[tuple[Key, float]]


def is_one_key(kv: "KeyedVectors", item: Any) -> bool:
    if isinstance(item, tuple):
        is_hashable = not any(isinstance(part, np.ndarray | list) for part in item)
        return is_hashable and item in kv.key_to_index
    return isinstance(item, str | bytes) or not isinstance(item, Iterable)


def _is_listed_vector(kv: "KeyedVectors", item: Any) -> bool:
    """A list of `vector_size` numbers, which are not all keys or row numbers."""
    if not isinstance(item, list) or len(item) != kv.vector_size:
        return False
    fractions = [value for value in item if isinstance(value, float | np.floating)]
    are_numbers = all(isinstance(value, int | float | np.number) for value in item)
    return are_numbers and not all(value in kv.key_to_index for value in fractions)


def is_vector(kv: "KeyedVectors", item: Any) -> bool:
    """An array of numbers that are not keys."""
    kind = item.dtype.kind if isinstance(item, np.ndarray) and item.ndim == 1 else "O"
    return kind == "f" or (
        kind in "iu" and len(item) == kv.vector_size and kv._rows.vocabulary.takes_row_numbers
    )


def as_list(kv: "KeyedVectors", items: Any) -> list[Any]:
    if items is None:
        return []
    refuse_frame(items, "one of its columns")
    if _is_listed_vector(kv, items):
        return [np.array(items, np.float32)]
    return [items] if is_vector(kv, items) or is_one_key(kv, items) else _with_arrays(kv, items)


def _with_arrays(kv: "KeyedVectors", items: Iterable[Any]) -> list[Any]:
    return [np.array(x, "f") if type(x) is list and _is_listed_vector(kv, x) else x for x in items]


def vector_of(kv: "KeyedVectors", item: Any, norm: bool = False) -> np.ndarray:
    """A vector that the caller passed is used as it is."""
    if isinstance(item, list):
        item = np.array(item, np.float32)
    if not isinstance(item, np.ndarray):
        return kv.get_vector(item, norm)
    if item.shape != (kv.vector_size,):
        raise ValueError(f"expected a vector of shape {(kv.vector_size,)}, not {item.shape}")
    return item


def rows_of(kv: "KeyedVectors", keys: list[Key]) -> np.ndarray:
    """-1 for a key that has none."""
    rows = np.fromiter(map(kv.key_to_index.get, keys, itertools.repeat(-1)), np.int64, len(keys))
    for i in np.flatnonzero(rows < 0).tolist():
        rows[i] = kv.get_index(key := keys[i], -1)
        is_numeral = type(key) is str and key.isdecimal() and len(key) < 21
        if is_numeral and int(key) in kv.key_to_index:
            raise ValueError(f"the key is the integer {key}, and not the string {key!r}")
    return rows


def _own_rows(kv: "KeyedVectors", items: Iterable[Any]) -> set[int]:
    return {kv.get_index(item, -1) for item in items if not isinstance(item, np.ndarray | list)} - {
        -1
    }


def _ranked(
    kv: "KeyedVectors", scores: np.ndarray, rows: Any, topn: int | None, asked: list[Any]
) -> Neighbours | np.ndarray:
    if topn is None:
        return scores
    excluded, keys = _own_rows(kv, asked), kv.index_to_key
    top = search.best(scores, int(topn) + len(excluded))
    found = zip(top.tolist(), scores[top].tolist(), strict=True)
    return [(keys[rows[i]], score) for i, score in found if rows[i] not in excluded][:topn]


def _is_subset(kv: "KeyedVectors", other: Any) -> bool:
    """Whether it was taken from these vectors as they are now. Any other is just its keys."""
    if kv._rows.is_in_training or other._rows.copied_states != (kv._rows.state, other._rows.state):
        return False
    for row in (0, len(other) // 2, -1) if len(other) else ():  # for changes made by hand
        own = kv.key_to_index.get(other.index_to_key[row])
        if own is None or kv.vectors[own].tobytes() != other.vectors[row].tobytes():
            return False
    return True


def candidates(
    kv: "KeyedVectors", among: Any, span: slice = slice(None), skip_unknown: bool = False
) -> tuple["KeyedVectors", np.ndarray | None]:
    """The vectors to search, and their rows in order; or None for all those in `span`."""
    if among is None:
        return kv, None
    allowed, are_vectors = range(len(kv))[span], hasattr(among, "_rows")
    if are_vectors and len(allowed) == len(kv) and _is_subset(kv, among):
        return among, None
    keys = [among] if is_one_key(kv, among) else as_tokens(among)
    if keys and isinstance(keys[0], bool | np.bool_):
        raise TypeError("among takes keys, not a mask; pass itertools.compress(vectors, mask)")
    rows = rows_of(kv, keys)
    for i in () if skip_unknown or are_vectors else np.flatnonzero(rows < 0)[:1]:
        kv.get_index(keys[i])
    is_chosen = np.zeros(len(kv) + 1, bool)
    is_chosen[rows] = True
    return kv, np.flatnonzero(is_chosen[allowed.start : allowed.stop]) + allowed.start


def mean_vector(
    kv: "KeyedVectors", keys: list[Any], weights: ArrayLike | None, norm: bool, skip_unknown: bool
) -> np.ndarray:
    if len(keys) == 0:
        raise ValueError("cannot compute a mean of no keys")
    factors = np.ones(len(keys), np.float32) if weights is None else np.asarray(weights, "f")
    if factors.shape != (len(keys),):
        raise ValueError(f"{len(keys)} keys need as many weights, not {factors.shape}")
    find = kv.key_to_index.get
    rows = [find(key, -1) if type(key) is str else -1 for key in keys]
    matrix = kv.vectors[rows] if len(kv) else np.zeros((len(keys), kv.vector_size))
    matrix = search.unit(matrix) if norm else matrix.astype(np.float32, copy=False)
    is_used = np.ones(len(keys), bool)
    for i, (key, row) in enumerate(zip(keys, rows, strict=True)):
        if row < 0:
            is_used[i] = not skip_unknown or isinstance(key, np.ndarray | list) or key in kv
            matrix[i] = vector_of(kv, key, norm) if is_used[i] else 0
            if isinstance(key, str) and not matrix[i].any():  # it is too short for an n-gram
                is_used[i] = False
    return factors @ matrix / (np.abs(factors) @ is_used or 1)


def most_similar(
    kv: "KeyedVectors",
    groups: tuple[Any, Any],
    topn: int | None,
    span: slice,
    indexer: Any,
    among: Iterable[Key] | None,
) -> Neighbours | np.ndarray:
    items, weights = [], []
    for group, sign in zip(groups, (1.0, -1.0), strict=True):
        for item in as_list(kv, group):
            is_pair = isinstance(item, tuple | list) and not is_one_key(kv, item)
            items.append(item[0] if is_pair else item)
            weights.append(item[1] if is_pair else sign)
    mean = search.unit(mean_vector(kv, items, weights, norm=True, skip_unknown=False))
    if indexer is not None and topn is not None:
        return indexer.most_similar(mean, topn)
    is_in_row_order = topn is None and hasattr(among, "_rows")
    searched, chosen = candidates(kv, list(among or ()) if is_in_row_order else among, span)
    if searched is not kv:  # whose rows are not those that a number stands for
        items = [kv.index_to_key[row] for row in _own_rows(kv, items)]
        items = [key for key in items if key in searched.key_to_index]
    if chosen is None:
        scores = search.projections(searched.vectors[span], mean)
        return _ranked(searched, scores, range(len(searched))[span], topn, items)
    if 4 * len(chosen) > len(kv):  # gathering rows costs more than reading them all
        scores = search.projections(kv.vectors, mean)[chosen]
    else:
        scores = search.projections(kv.vectors[chosen], mean)
    return _ranked(kv, scores, chosen, topn, items)


def most_similar_batch(
    kv: "KeyedVectors", queries: Any, topn: int, n_rows: int | None, among: Iterable[Key] | None
) -> list[Neighbours]:
    items, (searched, rows) = as_list(kv, queries), candidates(kv, among, slice(n_rows))
    units = np.array([vector_of(kv, item) for item in items], np.float32)
    units = search.unit(units.reshape(len(items), kv.vector_size))
    task, keys, results = search.Task(max(topn, 0) + 1), searched.index_to_key, []
    scores, top = search.nearest(searched.vectors[:n_rows], units, task, rows)
    for item, found, cosines in zip(items, top.tolist(), scores.tolist(), strict=True):
        own = [kv.index_to_key[row] for row in _own_rows(kv, [item])]
        pairs = zip(map(keys.__getitem__, found), cosines, strict=True)
        results.append([pair for pair in pairs if pair[0] not in own][:topn])
    return results


def most_similar_cosmul(
    kv: "KeyedVectors", groups: tuple[Any, Any], topn: int | None, n_rows: int | None
) -> Neighbours | np.ndarray:
    (positive, negative), matrix = (as_list(kv, group) for group in groups), kv.vectors[:n_rows]
    if not positive:
        raise ValueError("cannot compute similarity with no positive input")

    def product(items: list[Any]) -> np.ndarray:
        result = np.ones(len(matrix), np.float32)
        for item in items:
            result *= (1 + search.projections(matrix, vector_of(kv, item, norm=True))) / 2
        return result

    scores = product(positive) / (product(negative) + 1e-6)
    return _ranked(kv, scores, range(len(matrix)), topn, positive + negative)


def by_centrality(kv: "KeyedVectors", words: list[Key], norm: bool) -> list[tuple[float, Key]]:
    known = [word for word in words if word in kv]
    if not known:
        raise ValueError("cannot select a word from a list with no known word")
    if len(known) < len(words):
        logger.warning("ignoring unknown keys: %s", [word for word in words if word not in kv])
    matrix = search.unit(kv.embedding_matrix(known)) if norm else kv.embedding_matrix(known)
    scores = matrix @ search.unit(matrix.mean(axis=0))
    return sorted(zip(scores.tolist(), known, strict=True), reverse=True)


def word_movers_distance(kv: "KeyedVectors", documents: tuple[Any, Any], norm: bool) -> float:
    bags = [Counter(word for word in as_tokens(words) if word in kv) for words in documents]
    if not all(bags):
        return float("inf")
    first, second = (kv.embedding_matrix(bag).astype(np.float64) for bag in bags)
    if norm:
        first, second = search.unit(first), search.unit(second)
    if (n_bytes := 8 * len(first) * len(second)) > 1 << 26:
        require_memory(n_bytes, "a distance for each pair of words", "shorten the documents")
    costs = first @ (-2 * second.T)
    costs += np.einsum("ij,ij->i", first, first)[:, None]
    costs += np.einsum("ij,ij->i", second, second)
    np.sqrt(np.maximum(costs, 0, out=costs), out=costs)
    sources, sinks, shares = cheapest_routes(costs, *(list(bag.values()) for bag in bags))
    return float(shares @ search.lengths(first[sources] - second[sinks]))  # exact near 0 too
