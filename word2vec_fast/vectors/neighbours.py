"""Many queries at once, as arrays. `KeyedVectors.neighbours` explains the arguments."""

import dataclasses
import itertools
import logging
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from word2vec_fast.extras import needed
from word2vec_fast.keys import Key, as_tokens
from word2vec_fast.system.limits import require_memory
from word2vec_fast.vectors import approximate, queries, search

if TYPE_CHECKING:
    from word2vec_fast.vectors.keyed_vectors import KeyedVectors

logger = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, eq=False)
class NeighbourTable:
    """What `KeyedVectors.neighbours` gives. It unpacks as `rows, scores`.

    Parameters
    ----------
    rows
        For each query, its neighbours' rows, nearest first; -1 where there are no more.
    scores
        Their cosines; NaN where there are no more.
    recall
        The share of the true neighbours that were found, on a sample; 1 for an exact search.
    """

    rows: np.ndarray
    scores: np.ndarray
    recall: float

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.rows, self.scores))

    def __getitem__(self, index: int) -> np.ndarray:
        return (self.rows, self.scores)[index]


def _flattened(lists: list[list[Key]]) -> tuple[np.ndarray, list[Key]]:
    """Each key's list, and the keys."""
    owners = np.arange(len(lists)).repeat(np.fromiter(map(len, lists), np.int64, len(lists)))
    return owners, list(itertools.chain.from_iterable(lists))


def _resolved(
    kv: "KeyedVectors", given: Any, skip_unknown: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Unit queries, whether each has anything known, and (query, row) for their own keys."""
    if isinstance(given, np.ndarray) and given.dtype.kind == "f" and given.ndim == 2:
        if given.shape[1] != kv.vector_size:
            raise ValueError(f"expected vectors of {kv.vector_size} values, not {given.shape[1]}")
        none = np.zeros(0, np.int64)
        return search.unit(given.astype(np.float32)), np.ones(len(given), bool), none, none
    items, baskets, vectors = queries.as_list(kv, given), [], {}
    for i, item in enumerate(items):
        is_vector = isinstance(item, np.ndarray) and queries.is_vector(kv, item)
        if is_vector:
            vectors[i] = queries.vector_of(kv, item)
        is_key = type(item) in (str, int) or queries.is_one_key(kv, item)
        baskets.append([] if is_vector else [item] if is_key else as_tokens(item))
    owners, keys = _flattened(baskets)
    parts = search.unit(kv.embedding_matrix(keys, 0 if skip_unknown else None).astype("f"))
    rows, sums = queries.rows_of(kv, keys), np.zeros((len(items), kv.vector_size), np.float32)
    is_known, starts = np.zeros(len(items), bool), np.flatnonzero(np.diff(owners, prepend=-1))
    sums[owners[starts]] = parts if len(starts) == len(keys) else np.add.reduceat(parts, starts)
    is_known[owners[(rows >= 0) | parts.any(axis=1)]] = True
    for i, vector in vectors.items():
        sums[i], is_known[i] = vector, True
    if not (skip_unknown or is_known.all()):
        raise ValueError(f"query {is_known.argmin()} is empty; pass skip_unknown=True to allow it")
    return search.unit(sums), is_known, owners, rows


def _exclusions(n: int, owners: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n_rows = int(rows.max(initial=0)) + 1
    owners, rows = np.divmod(np.sort((owners * n_rows + rows)[rows >= 0]), n_rows)
    return np.searchsorted(owners, np.arange(n + 1)), rows


def table(
    kv: "KeyedVectors",
    given: Any,
    task: search.Task,
    among: Any,
    exclude: Iterable[Iterable[Key]] | None,
    skip_unknown: bool,
    is_approximate: bool,
) -> NeighbourTable:
    units, is_known = None, np.ones(len(kv), bool)
    if given is None:
        owners = own_rows = np.arange(len(kv), dtype=np.int64)
    else:
        units, is_known, owners, own_rows = _resolved(kv, given, skip_unknown)
    if exclude is not None:
        if len(lists := [as_tokens(keys) for keys in exclude]) != len(is_known):
            raise ValueError(f"exclude needs a list for each of {len(is_known):,} queries")
        more_owners, keys = _flattened(lists)
        owners, own_rows = (
            np.append(owners, more_owners),
            np.append(own_rows, queries.rows_of(kv, keys)),
        )
    searched, rows = queries.candidates(kv, among, skip_unknown=skip_unknown)
    if searched is not kv:
        named = [kv.index_to_key[row] for row in own_rows[own_rows >= 0].tolist()]
        own_rows = own_rows.copy()
        own_rows[own_rows >= 0] = [searched.key_to_index.get(key, -1) for key in named]
    n_rows = len(searched if rows is None else rows)
    task = task._replace(exclusions=_exclusions(len(is_known), owners, own_rows))
    if (n_bytes := 12 * len(is_known) * min(task.k, n_rows)) > 1 << 26:
        require_memory(n_bytes, "a table of neighbours", "lower topn, or ask in batches")

    recall, n_products = 1.0, len(is_known) * n_rows * kv.vector_size
    if is_approximate:
        needed("faiss", "approximate")
        is_approximate = n_products >= approximate.LEAST_PRODUCTS and (
            len(is_known) > 4 * approximate.SAMPLE_QUERIES
        )
    if units is None and among is None and not is_approximate:
        scores, top = search.nearest_to_each(kv.vectors, task)
    else:
        units = search.unit(kv.vectors.astype("f", copy=False)) if units is None else units
        if is_approximate:
            scores, top, recall = approximate.nearest(searched.vectors, units, task, rows)
            logger.info("the approximate search has a recall of %.3f", recall)
        else:
            scores, top = search.nearest(searched.vectors, units, task, rows)
    if recall < approximate.WANTED_RECALL:
        warnings.warn(f"the approximate search has a recall of only {recall:.3f}", stacklevel=3)
    top[~is_known] = -1
    if searched is not kv:
        used, places = np.unique(top[top >= 0], return_inverse=True)
        keys = [searched.index_to_key[row] for row in used.tolist()]
        top[top >= 0] = np.array([kv.get_index(key) for key in keys], np.int64)[places]
    scores[top < 0] = np.nan
    return NeighbourTable(top, scores, recall)
