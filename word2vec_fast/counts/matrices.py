"""Sparse matrices of counts, whose memory follows their cells and not the tokens."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from word2vec_fast.counts import documents
from word2vec_fast.counts.documents import Documents
from word2vec_fast.kernels._neighbours import Places
from word2vec_fast.options import Options
from word2vec_fast.spelling import any_of, named
from word2vec_fast.system.limits import require_memory
from word2vec_fast.system.memory import return_freed_memory
from word2vec_fast.system.threads import ordered_map

SEGMENT_TOKENS = 1 << 25  # held in memory at a time
SEGMENT_PAIRS = 1 << 29  # so that even its commonest word is soon counted
SLAB_PAIRS = 1 << 22
BYTES_PER_CELL = 24  # the counts, and what is made from them
# The weight of a word at each distance, in a window of that reach.
WEIGHTINGS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "flat": lambda distances, reach: np.ones(len(distances)),
    "harmonic": lambda distances, reach: 1 / distances,
    "linear": lambda distances, reach: reach + 1.0 - distances,
}


def _require_room(n_cells: int, *shrinkers: str) -> None:
    remedy = f"lower {any_of(*shrinkers, 'max_final_vocab')}, or raise {named('min_count')}"
    require_memory(BYTES_PER_CELL * n_cells, f"a matrix of over {n_cells:,} counts", remedy)


def _csr(values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, n_columns: int) -> Any:
    from scipy import sparse

    offsets = offsets.astype(np.int32) if offsets[-1] < 1 << 31 else offsets
    return sparse.csr_array((values, columns, offsets), (len(offsets) - 1, n_columns))


def in_windows(
    text: Documents, options: Options, weighting: str, apart: bool, report: Callable[[float], None]
) -> list[Any]:
    """The counts of words near each word, as CSR arrays of a few rows each."""
    corpus, n_words = text.corpus, len(text.keys)
    longest = max(int(np.diff(part).max(initial=1)) for part in documents.bounds(corpus))
    weigh = WEIGHTINGS[weighting]
    before, after = (weigh(np.arange(1, min(n, longest) + 1), n) for n in options.reach)
    reach, dtype = len(before) + len(after), np.float32 if weighting == "harmonic" else np.int64
    size = min(SEGMENT_TOKENS, SEGMENT_PAIRS // reach, corpus.length)
    n_pairs = np.cumsum(text.counts * (reach * size / corpus.length))
    cuts = [0, *np.flatnonzero(np.diff(n_pairs // SLAB_PAIRS)) + 1, n_words]
    slabs: list[Any] = [None] * (len(cuts) - 1)

    def count(places: Places, slab: int) -> int:
        counts, columns, offsets = places.count(cuts[slab], cuts[slab + 1], before, after, apart)
        found = _csr(counts.astype(dtype), columns.copy(), offsets, n_words * (1 + apart))
        earlier = slabs[slab]
        slabs[slab] = found if earlier is None else (earlier + found).copy()  # without spare room
        return slabs[slab].nnz - (0 if earlier is None else earlier.nnz)

    n_cells = 0
    for start in range(0, corpus.length, size):
        first, stop = max(start - reach, 0), min(start + size, corpus.length)
        ids = corpus.read(first, min(stop + reach, corpus.length))
        job = functools.partial(count, Places(ids, start - first, stop - first, n_words))
        for slab, n_new in enumerate(ordered_map(job, range(len(slabs)), options.workers), 1):
            _require_room(n_cells := n_cells + n_new, "window")
            report((start + (stop - start) * slab / len(slabs)) / corpus.length)
    return slabs


def stacked(slabs: list[Any]) -> Any:
    """One matrix. Each slab is freed as it is copied, so the list ends empty."""
    offsets = np.append(
        0, np.cumsum(np.concatenate([np.diff(s.indptr) for s in slabs]), dtype="i8")
    )
    values, columns = np.empty(offsets[-1], slabs[0].dtype), np.empty(offsets[-1], np.int32)
    stop, n_columns = len(values), slabs[0].shape[1]
    while slabs:
        cells = slice(stop - slabs[-1].nnz, stop)
        values[cells], columns[cells], stop = slabs[-1].data, slabs.pop().indices, cells.start
        return_freed_memory()
    return _csr(values, columns, offsets, n_columns)


def in_documents(
    segments: Iterable[tuple[np.ndarray, np.ndarray]], n_kinds: int, workers: int
) -> Any:
    """A row for each document, of how often it holds each kind. See `documents.segments`."""

    def count(segment: tuple[np.ndarray, np.ndarray]) -> Any:
        kinds, ends = segment
        offsets = np.concatenate([[0], ends, [len(kinds)]])
        ones = _csr(np.ones(len(kinds), np.int32), kinds.astype(np.int32), offsets, n_kinds)
        by_kind = ones.tocsc()  # which is a counting sort
        by_kind.sum_duplicates()
        return by_kind.tocsr().astype(np.int64)

    slabs, carried, n_cells = [], None, 0
    for found in ordered_map(count, segments, workers):
        _require_room(n_cells := n_cells + found.nnz)
        # The last row is a document that may go on in the next segment.
        first = found[:1] if carried is None else found[:1] + carried
        *whole, carried = [first] if found.shape[0] == 1 else [first, found[1:-1], found[-1:]]
        slabs += whole
    return stacked(slabs)
