"""The longer similarity queries, with gensim's results. `KeyedVectors` explains each."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from word2vec_fast.kernels._transport import cheapest_routes
from word2vec_fast.keys import Key, as_tokens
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


def _as_list(kv: "KeyedVectors", items: Any) -> list[Any]:
    if items is None:
        return []
    if _is_listed_vector(kv, items):
        return [np.array(items, np.float32)]
    kind = items.dtype.kind if isinstance(items, np.ndarray) and items.ndim == 1 else "O"
    is_vector = kind == "f" or (
        kind in "iu" and len(items) == kv.vector_size and kv._rows.vocabulary.takes_row_numbers
    )
    return [items] if is_vector or is_one_key(kv, items) else _with_arrays(kv, items)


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


def _rows_of(kv: "KeyedVectors", items: Iterable[Any]) -> set[int]:
    return {kv.get_index(item, -1) for item in items if not isinstance(item, np.ndarray | list)} - {
        -1
    }


def _ranked(
    kv: "KeyedVectors", scores: np.ndarray, rows: Sequence[int], topn: int | None, asked: list[Any]
) -> Neighbours | np.ndarray:
    if topn is None:
        return scores
    excluded, keys = _rows_of(kv, asked), kv.index_to_key
    top = search.best(scores, int(topn) + len(excluded))
    found = zip(top.tolist(), scores[top].tolist(), strict=True)
    return [(keys[rows[i]], score) for i, score in found if rows[i] not in excluded][:topn]


def _among(kv: "KeyedVectors", keys: Iterable[Key], span: range) -> np.ndarray:
    rows = np.unique(np.array([kv.get_index(key) for key in _as_list(kv, keys)], np.int64))
    return rows[(rows >= span.start) & (rows < span.stop)]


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
        for item in _as_list(kv, group):
            is_pair = isinstance(item, tuple | list) and not is_one_key(kv, item)
            items.append(item[0] if is_pair else item)
            weights.append(item[1] if is_pair else sign)
    mean = search.unit(mean_vector(kv, items, weights, norm=True, skip_unknown=False))
    if indexer is not None and topn is not None:
        return indexer.most_similar(mean, topn)
    rows = range(len(kv))[span]
    if among is None:
        return _ranked(kv, search.projections(kv.vectors[span], mean), rows, topn, items)
    blocks = search.unit_blocks(kv.vectors, chosen := _among(kv, among, rows))
    scores = np.concatenate([np.zeros(0, "f"), *(block @ mean for _, block in blocks)])
    return _ranked(kv, scores, chosen.tolist(), topn, items)


def most_similar_batch(
    kv: "KeyedVectors", queries: Any, topn: int, n_rows: int | None, among: Iterable[Key] | None
) -> list[Neighbours]:
    items, matrix, keys = _as_list(kv, queries), kv.vectors[:n_rows], kv.index_to_key
    units = np.array([vector_of(kv, item) for item in items], np.float32)
    units = search.unit(units.reshape(len(items), kv.vector_size))
    rows = None if among is None else _among(kv, among, range(len(matrix)))
    scores, top = search.nearest(matrix, units, max(topn, 0) + 1, rows)
    results, top = [], top if rows is None else rows[top]
    for item, found, cosines in zip(items, top.tolist(), scores.tolist(), strict=True):
        own, pairs = _rows_of(kv, [item]), zip(found, cosines, strict=True)
        results.append([(keys[i], score) for i, score in pairs if i not in own][:topn])
    return results


def most_similar_cosmul(
    kv: "KeyedVectors", groups: tuple[Any, Any], topn: int | None, n_rows: int | None
) -> Neighbours | np.ndarray:
    (positive, negative), matrix = (_as_list(kv, group) for group in groups), kv.vectors[:n_rows]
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
