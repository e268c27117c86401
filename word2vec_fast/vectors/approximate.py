"""Approximate search. faiss divides the rows into lists, and a query reads its nearest few.

The lists are scanned here, for many queries in one product, which is several times as fast as
faiss's own scan of one query at a time.
"""

import math
from typing import Any

import numpy as np

from word2vec_fast.extras import needed
from word2vec_fast.kernels import search as loops
from word2vec_fast.system.threads import thread_count
from word2vec_fast.vectors import search

WANTED_RECALL = 0.95
SAMPLE_QUERIES = 1000
LEAST_PRODUCTS = 1 << 36  # below this, an exact search takes about a second
_ROWS_TO_TRAIN_A_LIST = 40
_JOB_PROBES = 1 << 20


def _centres(faiss: Any, units: np.ndarray, workers: int) -> np.ndarray:
    n_lists = max(min(int(2 * math.sqrt(len(units))), len(units) // _ROWS_TO_TRAIN_A_LIST), 1)
    n_threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(thread_count(workers))
    try:
        means = faiss.Kmeans(
            *(units.shape[1], n_lists),
            **{"niter": 10, "spherical": True, "min_points_per_centroid": 1},
            max_points_per_centroid=_ROWS_TO_TRAIN_A_LIST,
        )
        means.train(units)
    finally:
        faiss.omp_set_num_threads(n_threads)
    return means.centroids


def _exact_sample(
    matrix: np.ndarray, queries: np.ndarray, task: search.Task, rows: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Some of the queries, and their true neighbours."""
    chosen = np.random.default_rng(seed).permutation(np.flatnonzero(queries.any(axis=1)))
    chosen, exclusions = chosen[:SAMPLE_QUERIES], None
    if task.exclusions:
        offsets, barred = task.exclusions
        lists = [barred[:0], *(barred[offsets[i] : offsets[i + 1]] for i in chosen)]
        exclusions = np.cumsum([len(part) for part in lists]), np.concatenate(lists)
    exact = search.Task(task.k, exclusions, task.workers)
    return chosen, search.nearest(matrix, queries[chosen], exact, rows)[1]


def nearest(
    matrix: np.ndarray, queries: np.ndarray, task: search.Task, rows: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Like `search.nearest`, with the recall on a sample that had no part in the tuning."""
    faiss = needed("faiss", "approximate")
    rows = np.arange(len(matrix), dtype=np.int64) if rows is None else rows
    units = np.concatenate([block for _, block in search.unit_blocks(matrix, rows)])
    centres = _centres(faiss, units, task.workers)
    list_of = search.nearest(centres, units, search.Task(1, None, task.workers))[1][:, 0]
    order, sizes = np.argsort(list_of, kind="stable"), np.bincount(list_of, minlength=len(centres))
    units, members, bounds = units[order], rows[order], np.append(0, np.cumsum(sizes)).tolist()

    # How far down its query's lists each true neighbour lies tells how many to read.
    chosen, truth = _exact_sample(matrix, queries, task, rows, seed=0)
    places = np.argsort(np.argsort(-(queries[chosen] @ centres.T), axis=1), axis=1)
    depths = np.take_along_axis(places, list_of[np.searchsorted(rows, truth)], 1)[truth >= 0]
    n_probes = int(np.quantile(np.append(depths, 0), WANTED_RECALL + 0.01, method="higher")) + 1

    found = loops.Best(len(queries), min(task.k, len(rows)), task.exclusions)
    step = max(min(_JOB_PROBES // n_probes, len(queries) // thread_count(task.workers) + 1), 1)

    def scan(first: int) -> float:
        some = queries[first : first + step]
        probes = search.nearest(centres, some, search.Task(n_probes, workers=1))[1]
        # The nearest lists go first, so that few rows of the others get past the bar.
        for part in filter(np.size, np.hsplit(probes, [2])):
            lists = part.ravel().astype(np.min_scalar_type(len(centres)))
            askers = np.argsort(lists, kind="stable") // part.shape[1]
            groups = np.split(askers, np.cumsum(np.bincount(lists))[:-1])
            for asked, start, stop in zip(groups, bounds, bounds[1:], strict=False):
                if len(asked) and start < stop:
                    block, named = units[start:stop], members[start:stop]
                    search.offer(found, some.take(asked, 0), asked + first, block, 0, named)
        return len(some) / len(queries)

    search.in_parallel(scan, [range(0, len(queries), step)], task, is_large=True)
    scores, top = found.lists
    chosen, truth = _exact_sample(matrix, queries, task, rows, seed=1)
    hits = [np.isin(true[true >= 0], got) for true, got in zip(truth, top[chosen], strict=True)]
    return scores, top, float(np.concatenate(hits).mean()) if truth.size else 1.0
