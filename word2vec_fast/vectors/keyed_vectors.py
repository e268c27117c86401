"""`KeyedVectors`: the public face of keys, their vectors, queries, files and test sets."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from word2vec_fast import forwarding, storage
from word2vec_fast.formats import native, questions, word2vec_reader, word_counts
from word2vec_fast.interop import spellings
from word2vec_fast.keys import Key, as_tokens
from word2vec_fast.options import checked_integer, checked_workers
from word2vec_fast.parameters import ARRAYS, Parameters
from word2vec_fast.progress import progress_bar
from word2vec_fast.system import files
from word2vec_fast.system.text import Decoding
from word2vec_fast.vectors import editing, evaluation, exporting, neighbours, queries, search
from word2vec_fast.vectors.neighbours import NeighbourTable
from word2vec_fast.vectors.queries import Neighbours, most_similar_batch
from word2vec_fast.vectors.sequences import NextItemScores, document_means, next_item_scores
from word2vec_fast.vocabulary import Vocabulary


class KeyedVectors:
    """Vectors by key. It needs no model, and works the same for trained and loaded vectors.

    `kv[key]` is a vector, `kv[keys]` a matrix, and `kv[key] = vector` adds or replaces one.
    `in`, `len` and iteration are over the keys. With integer keys, an integer is only ever a key.
    With string keys it is a row number, unless they all spell integers, which makes it an error.
    A row of zeros scores 0, and no query copies the matrix.

    Parameters
    ----------
    vector_size
        Dimensions.
    count
        Rows to reserve for `add_vector`.
    dtype
        The type of the values.
    mapfile_path
        Accepted for gensim programs, and unused.
    """

    _kind = "words"
    vectors: np.ndarray = forwarding.array("_rows", "vectors", "The (V, vector_size) matrix.")
    vectors_lockf: np.ndarray = forwarding.array(
        "_rows", "vectors_lockf", "A factor on each word's updates: one value, or V of them."
    )
    index_to_key: list[Key] = forwarding.attribute("_rows.vocabulary", "keys", "Each row's key.")
    key_to_index: dict[Key, int] = forwarding.attribute(
        "_rows.vocabulary", "index", "Each key's row."
    )
    expandos: dict[str, np.ndarray] = forwarding.attribute(
        "_rows.vocabulary", "attributes", "A column of V values for each attribute, such as count."
    )

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: object = None,
    ) -> None:
        self.vector_size, self._rows = vector_size, Parameters(Vocabulary([None] * count))
        self.vectors, self.vectors_lockf = np.zeros((count, vector_size), dtype), np.ones(1, "f")

    @classmethod
    def _around(cls, rows: Parameters, key_type: type | None = None) -> Self:
        rows.vocabulary.convert_keys(key_type)
        result = cls(rows.arrays["vectors"].shape[1])
        rows.arrays = result._rows.arrays | rows.arrays
        rows.pad_rows()
        result._rows = rows
        vars(result).update({n: v for n, v in rows.added.items() if not hasattr(result, n)})
        return result

    @classmethod
    def from_arrays(
        cls, keys: Iterable[Key], vectors: np.ndarray, counts: np.ndarray | None = None
    ) -> Self:
        """Wrap a matrix without copying it.

        Parameters
        ----------
        keys
            Distinct strings, numbers, bytes or tuples of these.
        vectors
            A row for each key.
        counts
            A count for each key. Without them, falling numbers stand in, as in gensim.
        """
        n = len(vocabulary := Vocabulary(as_tokens(keys)))
        if vectors.ndim != 2 or len(vectors) != n:
            raise ValueError(f"{n} keys need a matrix with as many rows, not {vectors.shape}")
        if len(vocabulary.index) < n:
            raise ValueError("the keys must be distinct")
        vocabulary.attributes["count"] = np.arange(n, 0, -1) if counts is None else counts
        vectors = vectors if vectors.dtype.kind == "f" else vectors.astype(np.float32)
        return cls._around(Parameters(vocabulary, vectors=vectors))

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in ("index_to_key", "key_to_index", "expandos")}
        return {**vars(self), "_rows": None, **state, **self._rows.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_rows" not in state and {"next_index", "vocab"} & state.keys():  # gensim's
            from word2vec_fast.interop.gensim_state import (
                TRAINING_COLUMNS,
                Fields,
                added,
                vectors_of,
            )

            vars(self).update(vars(self._around(vectors_of(Fields(state), TRAINING_COLUMNS))))
            vars(self).update(added(state, type(self)))
            return
        self._rows = Parameters(Vocabulary([]), **{n: state[n] for n in ARRAYS if n in state})
        for name in state.keys() - {"_rows", *ARRAYS}:
            setattr(self, name, state[name])
        self._rows.pad_rows()

    if not TYPE_CHECKING:  # which would take any misspelling for an attribute

        def __getattr__(self, name: str) -> Any:
            raise spellings.no_attribute(self, name, spellings.GENSIM_3_VECTORS_NAMES)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self._rows.vocabulary.keys)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.index_to_key)

    def __contains__(self, key: Key) -> bool:
        return key in self.key_to_index or (type(key) is not str and self.has_index_for(key))

    def __getitem__(self, keys: Any) -> np.ndarray:
        if type(keys) is str or queries.is_one_key(self, keys):
            return self.get_vector(keys)
        return self.embedding_matrix(keys)

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        self.add_vectors(keys, weights, replace=True)

    def get_index(self, key: Key, default: int | None = None) -> int:
        """Find a key's row.

        Parameters
        ----------
        key
            The key.
        default
            The result for an unknown key, in place of a `KeyError`.
        """
        return self._rows.vocabulary.row_of(key, default)

    def has_index_for(self, key: Key) -> bool:
        """Tell whether `key` has a row."""
        return self.get_index(key, -1) >= 0

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """Get a read-only view of a key's row.

        Parameters
        ----------
        key
            The key.
        norm
            Give a copy of length 1.
        """
        rows = self._rows  # the usual case takes no call
        index = rows.vocabulary.index.get(key)
        matrix = self.vectors if rows.borrower else rows.arrays["vectors"]
        vector = matrix[self.get_index(key) if index is None else index]
        vector = search.unit(vector) if norm else vector
        vector.setflags(False)  # type: ignore[call-arg]  # a keyword doubles the time
        return vector

    def embedding_matrix(self, keys: Iterable[Key], missing: ArrayLike | None = None) -> np.ndarray:
        """Make a new matrix with a row for each key.

        Parameters
        ----------
        keys
            In the order of the rows.
        missing
            The value or vector for an unknown key, in place of a `KeyError`.
        """
        keys, find = as_tokens(keys), self.key_to_index.get
        rows = np.array([find(key, -1) for key in keys], np.int64)
        shape = len(keys), self.vector_size
        matrix = self.vectors[rows] if len(self) else np.empty(shape, self.vectors.dtype)
        for i in np.flatnonzero(rows < 0):
            matrix[i] = self.get_vector(keys[i]) if missing is None or keys[i] in self else missing
        return matrix

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Average some vectors.

        Parameters
        ----------
        keys
            Keys, or vectors.
        weights
            One for each; equal by default.
        pre_normalize, post_normalize
            Scale each key's vector, and the mean, to length 1.
        ignore_missing
            Leave out unknown keys, in place of a `KeyError`.
        """
        mean = queries.mean_vector(self, as_tokens(keys), weights, pre_normalize, ignore_missing)
        return search.unit(mean) if post_normalize else mean

    def document_vectors(
        self, documents: Iterable[Any], pre_normalize: bool = True, post_normalize: bool = False
    ) -> np.ndarray:
        """Make a matrix of each document's mean vector; zeros for one with no known word.

        Parameters
        ----------
        documents
            Lists of tokens, or any other corpus.
        pre_normalize, post_normalize
            As for `get_mean_vector`.
        """
        means = document_means(self, documents, pre_normalize)
        return search.unit(means) if post_normalize else means

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """Get the attribute `attr` of `key`, such as "count"."""
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Set the attribute `attr` of `key` to `val`."""
        self._rows.vocabulary.set_attribute(self.get_index(key), attr, val)

    @property
    def next_index(self) -> int:
        """The row that the next new key takes."""
        return self._rows.vocabulary.n_used

    @property
    def norms(self) -> np.ndarray:
        """The length of each row. It is never cached, so assigning it does nothing."""
        return search.lengths(self.vectors)

    @norms.setter
    def norms(self, _: object) -> None:
        pass

    def fill_norms(self, force: bool = False) -> None:
        """Do nothing, with or without `force`. gensim programs call it to refresh a cache."""

    def init_sims(self, replace: bool = False) -> None:
        """Call `unit_normalize_all` if `replace`, for gensim programs."""
        if replace:
            self.unit_normalize_all()

    def get_normed_vectors(self) -> np.ndarray:
        """Make a copy of the matrix with rows of length 1."""
        return search.unit(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scale every row to length 1, in place."""
        self._rows.writable("vectors")[:] *= search.reciprocal_lengths(self.vectors)[:, None]

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Append `key` with its `vector`, unless it is known, and return its row."""
        self.add_vectors([key], np.asarray(vector)[None])
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Any,
        weights: ArrayLike,
        extras: dict[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Append keys with their vectors. A model that they belong to trains on.

        Parameters
        ----------
        keys
            One key or several.
        weights
            A vector for each.
        extras
            Values for each, by the name of an attribute.
        replace
            Whether known keys take the new vectors too.
        """
        editing.add_vectors(self, keys, weights, extras or {}, replace)

    def remove(self, keys: Iterable[Key]) -> None:
        """Delete `keys`, with their output rows and locks if they belong to a model."""
        rows = [self.get_index(key) for key in as_tokens(keys)]
        self._rows.vocabulary.select(np.delete(np.arange(len(self)), rows))

    def sort_by_descending_frequency(self) -> None:
        """Order the keys by falling count, with their output rows if they belong to a model."""
        self._rows.vocabulary.select(editing.falling_order(self._rows.vocabulary.counts))

    def with_text_keys(self) -> "KeyedVectors":
        """Give these vectors, not copied, with every key as a string."""
        if set(map(type, self.index_to_key)) <= {str}:
            return self
        return KeyedVectors.from_arrays(map(str, self.index_to_key), self.vectors)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """Make new vectors for just these keys.

        Parameters
        ----------
        keys
            Unknown ones are left out.
        allow_inference
            Whether n-grams may make a word's vector.
        copy_vecattrs
            Whether attributes such as counts come along.
        """
        known = self if allow_inference else self.key_to_index
        chosen = [key for key in dict.fromkeys(as_tokens(keys)) if key in self and key in known]
        result = KeyedVectors.from_arrays(chosen, self.embedding_matrix(chosen))
        if copy_vecattrs:
            rows = np.array([self.get_index(key, -1) for key in chosen], np.int64)
            result.expandos = {n: np.where(rows < 0, 0, a[rows]) for n, a in self.expandos.items()}
        return result

    def subset(self, keys: Iterable[Key], skip_unknown: bool = False) -> "KeyedVectors":
        """Copy some keys' vectors and attributes, to serve them or to search `among` them.

        Parameters
        ----------
        keys
            In the order of the new rows.
        skip_unknown
            Leave out keys that have no row, in place of a `KeyError`.
        """
        rows = queries.rows_of(self, keys := as_tokens(keys))
        for i in () if skip_unknown else np.flatnonzero(rows < 0)[:1]:
            self.get_index(keys[i])
        return self._at(list(dict.fromkeys(rows[rows >= 0].tolist())))

    def _at(self, rows: list[int]) -> "KeyedVectors":
        keys = self.index_to_key
        result = KeyedVectors.from_arrays([keys[row] for row in rows], self.vectors[rows])
        result.expandos = {name: column[rows] for name, column in self.expandos.items()}
        result._rows.copied_states = self._rows.state, result._rows.state
        return result

    def _listed(self, keys: Iterable[Key] | None) -> Any:
        """For loaders: in the file's order, and without a word on keys that it lacks."""
        if keys is None:
            return self
        index, keys = self.key_to_index, as_tokens(keys)
        queries.rows_of(self, keys)  # which refuses 1 for "1", and the reverse
        return self._at(sorted({index[key] for key in keys if key in index}))

    def intersect(self, other: "KeyedVectors", lockf: float = 0.0) -> None:
        """Take other vectors for the keys that both have, before training.

        Parameters
        ----------
        other
            Of the same size.
        lockf
            The factor on those keys' later updates.
        """
        if not editing.intersect(self, other, lockf):
            warnings.warn("the other vectors share no key with these", stacklevel=2)

    def intersect_word2vec_format(
        self,
        fname: files.Source,
        lockf: float = 0.0,
        binary: bool | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
    ) -> None:
        """`intersect` with the vectors of a file.

        Parameters
        ----------
        fname, binary, encoding, unicode_errors
            As for `load_word2vec_format`.
        lockf
            As for `intersect`.
        """
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        self.intersect(other, lockf)

    # fmt: off
    @overload
    def most_similar(
        self, positive: Any = ..., negative: Any = ..., topn: int = ..., clip_start: int = ...,
        clip_end: int | None = ..., restrict_vocab: int | None = ..., indexer: Any = ...,
        *, among: Iterable[Key] | None = ...,
    ) -> Neighbours: ...
    @overload
    def most_similar(
        self, positive: Any = ..., negative: Any = ..., topn: int | None = ...,
        clip_start: int = ..., clip_end: int | None = ..., restrict_vocab: int | None = ...,
        indexer: Any = ..., *, among: Iterable[Key] | None = ...,
    ) -> Any: ...
    # fmt: on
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
        """Find the (key, cosine) pairs nearest to the positives less the negatives.

        Parameters
        ----------
        positive, negative
            Keys, vectors or (key, weight) pairs; or one key or vector. These keys are not found.
        topn
            How many. None gives the array of all cosines.
        clip_start, clip_end
            Search only this range of rows.
        restrict_vocab
            Search only this many rows, from the first.
        indexer
            An approximate index, such as gensim's `AnnoyIndexer`, to ask in place of a search.
        among
            Search only these keys. A `subset` is faster, until these vectors change.
        """
        if topn is not None and topn < 1:
            return []
        span = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        return queries.most_similar(self, (positive, negative), topn, span, indexer, among)

    def most_similar_batch(
        self,
        queries: Iterable[Any],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        among: Iterable[Key] | None = None,
    ) -> list[Neighbours]:
        """`most_similar` for many queries, in one pass over the matrix.

        Parameters
        ----------
        queries
            A key or a vector each.
        topn, restrict_vocab, among
            As for `most_similar`.
        """
        return most_similar_batch(self, queries, topn, restrict_vocab or None, among)

    def neighbours(
        self,
        queries: Iterable[Any] | None = None,
        topn: int = 10,
        *,
        among: Iterable[Key] | None = None,
        exclude: Iterable[Iterable[Key]] | None = None,
        skip_unknown: bool = False,
        approximate: bool = False,
        workers: int = -1,
        progress: bool | None = None,
    ) -> NeighbourTable:
        """Find the nearest rows and their cosines for many queries, as arrays.

        Parameters
        ----------
        queries
            Each a key, a vector, or a basket: a list of keys, which stands for their mean
            direction. A query's own keys are not found. By default, every key.
        topn, among
            As for `most_similar`.
        exclude
            For each query, a list of keys that it must not find. Unknown ones do no harm.
        skip_unknown
            Leave out unknown keys, in place of a `KeyError`. A query of only those finds nothing.
        approximate
            Search a large job in part, for a recall of 0.95. It needs the extra of this name.
        workers, progress
            As for `Word2Vec`.
        """
        k, workers = checked_integer("topn", topn, 1), checked_workers(workers)
        with progress_bar(progress, "searching") as report:
            task = search.Task(k, None, workers, report)
            return neighbours.table(self, queries, task, among, exclude, skip_unknown, approximate)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Neighbours | Any:
        """Like `most_similar`, by Levy and Goldberg's multiplicative rule (3CosMul).

        Parameters
        ----------
        positive, negative, topn, restrict_vocab
            As for `most_similar`, without weights.
        """
        if topn is not None and topn < 1:
            return []
        return queries.most_similar_cosmul(self, (positive, negative), topn, restrict_vocab or None)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Any:
        """`most_similar` for one `key`, with its `topn` and `restrict_vocab`."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Any:
        """`most_similar` for one `word`, with its `topn` and `restrict_vocab`."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Any:
        """`most_similar` for one `vector`, with its `topn` and `restrict_vocab`."""
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """Find the key of `keys_list` that is nearest to `key1`."""
        return keys_list[int(np.argmin(self.distances(key1, keys_list)))]

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """Find the keys that are closer to `key1` than `key2` is."""
        distances, own, keys = self.distances(key1), self.get_index(key1), self.index_to_key
        closer = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [keys[row] for row in closer.tolist() if row != own]

    def rank(self, key1: Key, key2: Key) -> int:
        """Give the place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def similarity(self, w1: Key, w2: Key) -> float:
        """Give the cosine between the keys or vectors `w1` and `w2`, as a float32."""
        return search.cosine(queries.vector_of(self, w1), queries.vector_of(self, w2))

    def distance(self, w1: Key, w2: Key) -> float:
        """Give 1 less the cosine between `w1` and `w2`."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Iterable[Key] = ()) -> np.ndarray:
        """Give the cosine distances from `word_or_vector` to `other_words`, or to every key."""
        matrix = self.embedding_matrix(keys) if (keys := as_tokens(other_words)) else self.vectors
        return 1 - self.cosine_similarities(queries.vector_of(self, word_or_vector), matrix)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> np.ndarray:
        """Give the cosine between `vector_1` and each row of `vectors_all`."""
        return search.projections(np.asarray(vectors_all), search.unit(np.asarray(vector_1)))

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> float:
        """Give the cosine between the means of the known keys in `ws1` and in `ws2`."""
        if not all(lists := [as_tokens(ws1), as_tokens(ws2)]):
            raise ZeroDivisionError("at least one of the lists is empty")
        return search.cosine(*(self.get_mean_vector(ws, pre_normalize=False) for ws in lists))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Give the cosine of `wa` and `wb`, over the sum for the `topn` neighbours of `wa`."""
        if not (nearest := self.most_similar([wa], topn=topn)):
            raise ValueError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / sum(score for _, score in nearest)

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[float, Key]]:
        """Give (closeness to the mean, key) pairs, the most central first.

        Parameters
        ----------
        words
            Unknown ones are left out.
        use_norm
            Scale each vector to length 1 first.
        """
        return queries.by_centrality(self, as_tokens(words), use_norm)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """Find the one of `words` that is furthest from their mean."""
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Give the Word Mover's Distance, or infinity if a document has no known word.

        Parameters
        ----------
        document1, document2
            Lists of tokens.
        norm
            Scale each vector to length 1 first.
        """
        return queries.word_movers_distance(self, (document1, document2), norm)

    def evaluate_word_analogies(
        self,
        analogies: files.Source,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf-8",
    ) -> tuple[float, list[dict[str, Any]]]:
        """Answer questions of the form: a is to b as c is to what?

        Parameters
        ----------
        analogies
            A file with four words a line, and any lines such as ": capitals" between sections.
        restrict_vocab
            Use only this many rows, from the first.
        case_insensitive
            Let a word that is no key match the first key that differs from it only in case.
        dummy4unknown
            Count a question with an unknown word as wrong, in place of skipping it.
        similarity_function
            "3CosAdd" (or "most_similar") or "3CosMul" (or "most_similar_cosmul").
        encoding
            Of the file.

        Returns
        -------
        accuracy
            The share of right answers.
        sections
            Each one's "section", "correct" and "incorrect"; the last holds all the questions.
        """
        sections = questions.read_analogies(analogies, Decoding(encoding))
        if not any(section.questions for section in sections):
            raise ValueError(f"{files.name_of(analogies)} holds no question")
        lookup = evaluation.Lookup(self, restrict_vocab, str.upper if case_insensitive else str)
        return evaluation.report_analogies(lookup, sections, similarity_function, dummy4unknown)

    def evaluate_word_pairs(
        self,
        pairs: files.Source,
        delimiter: str | None = None,
        encoding: str = "utf-8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        *,
        score_column: int | str | None = None,
    ) -> tuple[Any, Any, float]:
        """Correlate cosines with human scores.

        Parameters
        ----------
        pairs
            A file with two words and a score a line, and perhaps a header and other columns.
        delimiter
            Between the fields; by default a tab, semicolon, comma or space.
        encoding, restrict_vocab, case_insensitive
            As for `evaluate_word_analogies`.
        dummy4unknown
            Give a pair with an unknown word a cosine of 0, in place of skipping it.
        score_column
            Its title, or its number from 0. By default a title such as "mean", "score" or
            "similarity", or else the first column of numbers after the words.

        Returns
        -------
        pearson, spearman
            Each a (statistic, p-value).
        unknown
            The percentage of pairs with an unknown word.
        """
        scored = questions.read_word_pairs(pairs, delimiter, Decoding(encoding), score_column)
        lookup = evaluation.Lookup(self, restrict_vocab, str.upper if case_insensitive else str)
        return evaluation.correlate_word_pairs(lookup, scored, dummy4unknown)

    def evaluate_next_item(self, sequences: Iterable[Any], topn: int = 10) -> NextItemScores:
        """Give (hit_rate, mrr) for finding each sequence's last item near the one before it.

        An item with no vector is a miss, so that vocabularies can be compared. A sequence that
        ends in a repeat is left out.

        Parameters
        ----------
        sequences
            A corpus whose last items were held out of training.
        topn
            How many neighbours count.
        """
        return next_item_scores(self, sequences, topn)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: files.Source,
        fvocab: files.Source | None = None,
        binary: bool | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = None,
        *,
        key_type: type | None = None,
        keys: Iterable[Key] | None = None,
    ) -> Self:
        """Read word2vec text or binary, fastText `.vec` or GloVe, compressed or not.

        Parameters
        ----------
        fname
            A path or an open file.
        fvocab
            A file with a key and its count a line.
        binary, no_header
            Both are recognised. A value that contradicts the file is an error.
        encoding, unicode_errors
            How the keys are decoded.
        limit
            Read only this many rows.
        datatype
            The floating-point type of the matrix.
        key_type
            `int` makes integers of the keys, which these formats hold as text.
        keys
            Keep only these, as far as the file has them. The others take no memory.
        """
        decoding = Decoding(encoding, unicode_errors)
        listed = None if keys is None else as_tokens(keys)
        wanted = None if listed is None else set(map(str, listed))
        keys, matrix = word2vec_reader.read(
            fname, binary, no_header, decoding, limit, datatype, wanted
        )
        count_of = None if fvocab is None else word_counts.read(fvocab, decoding, set(keys))
        counts = None if count_of is None else np.array([count_of.get(key, 0) for key in keys], int)
        if counts is not None and keys and not counts.any():
            raise ValueError(f"{files.name_of(fvocab)} has a count for none of the keys")
        return cls._around(cls.from_arrays(keys, matrix, counts)._rows, key_type)._listed(listed)

    def save_word2vec_format(
        self,
        fname: files.FilePath,
        fvocab: files.FilePath | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str | None = "count",
    ) -> None:
        """Write the C tool's format. Text reads back exactly; binary values are float32.

        Parameters
        ----------
        fname
            The path.
        fvocab
            A path for each key's `sort_attr`.
        binary
            The binary format, in place of text.
        total_vec
            The header's number of rows, if more will be appended.
        write_header
            Whether the first line has the numbers of rows and dimensions.
        prefix
            Goes before each key.
        append
            Add to the file.
        sort_attr
            Write by falling value of this attribute; None keeps the order.
        """
        storage.check_whole(self._rows, self.vector_size)
        n_rows = (total_vec or len(self)) if write_header else None
        style: Any = "binary" if binary else "text"
        exporting.write(self._rows, (fname, fvocab), style, n_rows, prefix, append, sort_attr)

    def save(
        self,
        fname_or_handle: files.Source,
        separately: object = None,
        sep_limit: object = None,
        ignore: object = None,
        pickle_protocol: object = None,
    ) -> None:
        """Write one file in the native format, which takes any key.

        Parameters
        ----------
        fname_or_handle
            A path or an open file.
        separately, sep_limit, ignore, pickle_protocol
            Accepted for gensim programs, and unused.
        """
        with self._rows.settled():
            storage.check_whole(self._rows, self.vector_size)
            native.write(fname_or_handle, storage.contents_of(self._rows, vars(self)))

    @classmethod
    def load(
        cls,
        fname: files.Source,
        mmap: str | None = None,
        *,
        key_type: type | None = None,
        keys: Iterable[Key] | None = None,
    ) -> Self:
        """Read the vectors of a native file or one of gensim's, which may hold a whole model.

        Parameters
        ----------
        fname
            A path or an open file.
        mmap
            "r" maps the file, so that processes share it; it must not be written over meanwhile.
            "c" also allows private changes, and "r+" writes them to the file. Of gensim's files,
            those beside the model are mapped.
        key_type, keys
            As for `load_word2vec_format`. With `keys`, any n-grams are left behind.
        """
        is_skimmed = keys is not None and files.plain_size(fname)
        rows = storage.read_vectors(fname, "r" if is_skimmed else mmap)
        return storage.class_for(rows, "vectors_class", cls)._around(rows, key_type)._listed(keys)
