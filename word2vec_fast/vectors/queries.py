"""Similarity queries, with gensim's names and results."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from word2vec_fast.kernels._transport import least_cost
from word2vec_fast.keys import Key
from word2vec_fast.vectors import search
from word2vec_fast.vectors.store import VectorStore

logger = logging.getLogger(__name__)

Neighbours: TypeAlias = list[tuple[Key, float]]


class VectorQueries(VectorStore):
    def _as_list(self, items: Any) -> list[Any]:
        if items is None:
            return []
        is_vector = (
            isinstance(items, np.ndarray)
            and items.ndim == 1
            and (
                items.dtype.kind == "f"
                or (
                    items.dtype.kind in "iu"
                    and len(items) == self.vector_size
                    and not self._has_integer_keys()
                )
            )
        )
        return [items] if is_vector or self._is_one_key(items) else list(items)

    def _vector_of(self, item: Any, norm: bool) -> np.ndarray:
        """A vector that the caller passed is used as it is."""
        if not isinstance(item, np.ndarray):
            return self.get_vector(item, norm)
        if item.shape != (self.vector_size,):
            raise ValueError(f"expected a vector of shape {(self.vector_size,)}, not {item.shape}")
        return item

    def _rows_of(self, items: Iterable[Any]) -> set[int]:
        return {self.get_index(i, -1) for i in items if not isinstance(i, np.ndarray)} - {-1}

    def _ranked(
        self, scores: np.ndarray, rows: Sequence[int], topn: int, excluded: set[int]
    ) -> Neighbours:
        top = search.best(scores, int(topn) + len(excluded))
        found = zip(top.tolist(), scores[top].tolist(), strict=True)
        return [(self.index_to_key[rows[i]], s) for i, s in found if rows[i] not in excluded][:topn]

    def _among(self, keys: Iterable[Key]) -> np.ndarray:
        return np.unique(np.array([self.get_index(key) for key in self._as_list(keys)], np.int64))

    def get_mean_vector(
        self,
        keys: Sequence[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of keys' vectors, or of vectors."""
        if len(keys) == 0:
            raise ValueError("cannot compute a mean of no keys")
        factors = np.ones(len(keys), np.float32) if weights is None else np.asarray(weights, "f")
        if factors.shape != (len(keys),):
            raise ValueError(f"{len(keys)} keys need as many weights, not {factors.shape}")
        rows = [self.key_to_index.get(key, -1) if type(key) is str else -1 for key in keys]
        matrix = self.vectors[rows] if len(self) else np.zeros((len(keys), self.vector_size))
        matrix = search.unit(matrix) if pre_normalize else matrix.astype(np.float32, copy=False)
        is_used = np.ones(len(keys), bool)
        for i, (key, row) in enumerate(zip(keys, rows, strict=True)):
            if row < 0:
                is_used[i] = not ignore_missing or isinstance(key, np.ndarray) or key in self
                matrix[i] = self._vector_of(key, pre_normalize) if is_used[i] else 0
        mean = factors @ matrix / (np.abs(factors) @ is_used or 1)
        return search.unit(mean) if post_normalize else mean

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        among: Iterable[Key] | None = None,
    ) -> Any:
        """The (key, cosine) pairs nearest to the positives less the negatives.

        Each is a key, a vector or a (key, weight) pair, and input keys are left out of the
        result. `restrict_vocab` searches the first rows, and `among` only the given keys.
        With `topn=None` the result is the array of all cosines.
        """
        if topn is not None and topn < 1:
            return []
        items, weights = [], []
        for group, sign in ((positive, 1.0), (negative, -1.0)):
            for item in self._as_list(group):
                is_pair = isinstance(item, tuple | list) and not self._is_one_key(item)
                items.append(item[0] if is_pair else item)
                weights.append(item[1] if is_pair else sign)
        mean = self.get_mean_vector(items, weights, post_normalize=True, ignore_missing=False)
        if indexer is not None and topn is not None:
            return indexer.most_similar(mean, topn)
        span = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        rows: Any = range(len(self))[span]
        if among is None:
            scores = search.projections(self.vectors[span], mean)
        else:
            rows = [row for row in self._among(among).tolist() if row in rows]
            blocks = search.unit_blocks(self.vectors, np.array(rows, np.int64))
            scores = np.concatenate([np.zeros(0, "f"), *(block @ mean for _, block in blocks)])
        return scores if topn is None else self._ranked(scores, rows, topn, self._rows_of(items))

    def most_similar_batch(
        self,
        queries: Iterable[Any],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        among: Iterable[Key] | None = None,
    ) -> list[Neighbours]:
        """`most_similar` for each key or vector in `queries`, in one pass over the matrix."""
        items = self._as_list(queries)
        units = np.array([self._vector_of(item, norm=False) for item in items], np.float32)
        units = search.unit(units.reshape(len(items), self.vector_size))
        matrix = self.vectors[: restrict_vocab or None]
        rows = None if among is None else self._among(among)
        rows = None if rows is None else rows[rows < len(matrix)]
        scores, top = search.nearest(matrix, units, max(topn, 0) + 1, rows)
        results = []
        for item, found, cosines in zip(
            items, (top if rows is None else rows[top]).tolist(), scores.tolist(), strict=True
        ):
            own, pairs = self._rows_of([item]), zip(found, cosines, strict=True)
            results.append([(self.index_to_key[i], s) for i, s in pairs if i not in own][:topn])
        return results

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Like `most_similar`, by Levy and Goldberg's multiplicative rule (3CosMul)."""
        if topn is not None and topn < 1:
            return []
        positive, negative = self._as_list(positive), self._as_list(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no positive input")
        matrix = self.vectors[: restrict_vocab or None]

        def product(items: list[Any]) -> np.ndarray:
            result = np.ones(len(matrix), np.float32)
            for item in items:
                result *= (1 + search.projections(matrix, self._vector_of(item, norm=True))) / 2
            return result

        scores = product(positive) / (product(negative) + 1e-6)
        if topn is None:
            return scores
        return self._ranked(scores, range(len(matrix)), topn, self._rows_of(positive + negative))

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        return keys_list[int(np.argmin(self.distances(key1, keys_list)))]

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        return search.cosine(self._vector_of(w1, False), self._vector_of(w2, False))

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.float32:
        """The cosine between the means of two lists of keys. Unknown keys are left out."""
        if not (len(ws1) and len(ws2)):
            raise ZeroDivisionError("at least one of the lists is empty")
        return search.cosine(*(self.get_mean_vector(ws, pre_normalize=False) for ws in (ws1, ws2)))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        nearest = self.similar_by_key(wa, topn)
        if not nearest:
            raise ValueError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / sum(score for _, score in nearest)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> np.ndarray:
        return search.projections(np.asarray(vectors_all), search.unit(np.asarray(vector_1)))

    def distance(self, w1: Key, w2: Key) -> np.float32:
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Sequence[Key] = ()) -> np.ndarray:
        """Cosine distances to `other_words`, or to every key."""
        others = self.embedding_matrix(other_words) if len(other_words) else self.vectors
        return 1 - self.cosine_similarities(self._vector_of(word_or_vector, False), others)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are closer to `key1` than `key2` is."""
        distances, own = self.distances(key1), self.get_index(key1)
        closer = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [self.index_to_key[row] for row in closer.tolist() if row != own]

    def rank(self, key1: Key, key2: Key) -> int:
        return len(self.closer_than(key1, key2)) + 1

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[float, Key]]:
        """(closeness to the mean, key), most central first. Unknown keys are left out."""
        words = list(words)
        known = [word for word in words if word in self]
        if not known:
            raise ValueError("cannot select a word from a list with no known word")
        if len(known) < len(words):
            logger.warning("ignoring unknown keys: %s", [w for w in words if w not in self])
        matrix = self.embedding_matrix(known)
        matrix = search.unit(matrix) if use_norm else matrix
        scores = matrix @ search.unit(matrix.mean(axis=0))
        return sorted(zip(scores.tolist(), known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Word Mover's Distance. It is infinite if either document has no known word."""
        from scipy.spatial.distance import cdist

        bags = [Counter(word for word in words if word in self) for words in (document1, document2)]
        if not all(bags):
            return float("inf")
        first, second = (self.embedding_matrix(bag).astype(np.float64) for bag in bags)
        if norm:
            first, second = search.unit(first), search.unit(second)
        return least_cost(cdist(first, second), list(bags[0].values()), list(bags[1].values()))
