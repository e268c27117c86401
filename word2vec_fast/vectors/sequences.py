"""Vectors applied to a whole corpus. `KeyedVectors` explains each function."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from word2vec_fast import keys
from word2vec_fast.corpus.blocks import BREAK, Block
from word2vec_fast.corpus.sources import open_source
from word2vec_fast.kernels._table import WordTable
from word2vec_fast.system.threads import ordered_map
from word2vec_fast.vectors import products, queries, search

if TYPE_CHECKING:
    from word2vec_fast.vectors.keyed_vectors import KeyedVectors


class NextItemScores(NamedTuple):
    hit_rate: float
    mrr: float


def document_means(kv: "KeyedVectors", documents: Any, norm: bool) -> np.ndarray:
    def add_up(block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's sum and size. The last sentence may go on in the next block."""
        words = keys.unpack(block.words)
        rows = queries.rows_of(kv, words)
        is_used, places = rows >= 0, np.cumsum(rows >= 0, dtype=np.int32) - 1
        matrix = kv.vectors[rows[is_used]]
        if kv._rows.has_ngrams:
            matrix, places = kv.embedding_matrix(words, 0), np.arange(len(words), dtype=np.int32)
            is_used |= matrix.any(axis=1)
        is_kept = np.append(is_used, False)[block.ids]
        n_kept = np.append(0, np.cumsum(is_kept))
        offsets = n_kept[np.concatenate([[0], np.flatnonzero(block.ids == BREAK), [-1]])]
        columns, matrix = places[block.ids[is_kept]], matrix.astype(np.float32, copy=False)
        sparse = np.ones(len(columns), np.float32), columns, offsets
        return products.product(sparse, search.unit(matrix) if norm else matrix, 1), np.diff(
            offsets
        )

    means, carried = [np.zeros((0, kv.vector_size), np.float32)], (0.0, 0)
    for sums, sizes in ordered_map(add_up, open_source(documents, None).documents()):
        sums[0] += carried[0]
        sizes[0] += carried[1]
        carried = sums[-1], sizes[-1]
        means.append(sums[:-1] / np.maximum(sizes[:-1, None], 1).astype(np.float32))
    return np.concatenate(means)


def next_item_scores(kv: "KeyedVectors", sequences: Any, topn: int) -> NextItemScores:
    table, ends, carried = WordTable(), [np.zeros((0, 2), np.int32)], np.full(2, BREAK)
    for block in open_source(sequences, None).blocks():
        table.update(block.words, block.counts)
        ids = np.append(carried, np.append(table.find(block.words), np.int32(BREAK))[block.ids])
        breaks, carried = np.flatnonzero(ids[2:] == BREAK), ids[-2:]
        pairs = np.column_stack([ids[breaks], ids[breaks + 1]])
        ends.append(pairs[(pairs != BREAK).all(axis=1) & (pairs[:, 0] != pairs[:, 1])])
    index = kv.key_to_index
    rows = np.array([index.get(key, -1) for key in keys.unpack(table.words)], np.int64)
    if not len(pairs := rows[np.concatenate(ends)]):
        raise ValueError("no sequence ends in two different items")
    if not len(known := pairs[(pairs >= 0).all(axis=1)]):
        raise ValueError("no sequence ends in two items that have vectors")
    asked, places = np.unique(known[:, 0], return_inverse=True)
    found = kv.neighbours([kv.index_to_key[row] for row in asked.tolist()], topn).rows
    ranks = np.nonzero(found[places] == known[:, 1:])[1] + 1
    return NextItemScores(len(ranks) / len(pairs), float((1 / ranks).sum() / len(pairs)))
