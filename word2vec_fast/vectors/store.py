"""Keys, their vectors and their attributes."""

import bisect
import difflib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from word2vec_fast.keys import Key
from word2vec_fast.vectors import search

_GENSIM_3_NAMES = {
    "vocab": "key_to_index, or get_vecattr(key, 'count')",
    "index2word": "index_to_key",
    "index2entity": "index_to_key",
    "syn0": "vectors",
    "vectors_norm": "get_normed_vectors()",
    "add": "add_vectors",
}
_SUGGESTION_ROWS = 200_000


class UnknownKey(KeyError):
    """Looks for near spellings only when shown, because programs often catch it in a loop."""

    def __init__(self, key: Key, known: Sequence[Key] = ()) -> None:
        super().__init__(f"Key '{key}' not present")
        self._key, self._known = key, known

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, (str(self),)

    def __str__(self) -> str:
        word = str(self._key).lower()
        candidates = {
            str(key).lower(): key
            for key in reversed(self._known[:_SUGGESTION_ROWS])
            if abs(len(folded := str(key).lower()) - len(word)) < 3
            and (folded[:1] == word[:1] or folded[-1:] == word[-1:])
        }
        near = difflib.get_close_matches(word, candidates, n=3, cutoff=0.65)
        hint = f"; did you mean {', '.join(repr(candidates[w]) for w in near)}?" if near else ""
        return f"Key {self._key!r} not present{hint}"


def is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer)


def falling_order(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values.astype(np.float64), kind="stable")


class VectorStore:
    """`vectors[i]`, of shape (len(self), vector_size), belongs to `index_to_key[i]`."""

    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32) -> None:
        self.vector_size = vector_size
        self.vectors: np.ndarray = np.zeros((count, vector_size), dtype)
        self.index_to_key: list[Key] = [None] * count  # None marks a row that add_vector may fill
        self.expandos: dict[str, np.ndarray] = {}
        self.vectors_lockf: np.ndarray = np.ones(1, np.float32)
        self.key_to_index: dict[Key, int] = {}
        self._integer_check = (0, 0, False)
        self._spare: dict[str | None, np.ndarray] = {}

    def _set_rows(self, keys: list[Key], matrix: np.ndarray) -> None:
        self.index_to_key, self.vectors = keys, matrix
        self.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
        self._integer_check = (0, 0, False)

    def __getattr__(self, name: str) -> Any:
        if name in _GENSIM_3_NAMES:
            raise AttributeError(f"{name} is gensim 3's spelling; use {_GENSIM_3_NAMES[name]}")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_spare": {}, "_integer_check": (0, 0, False)}

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.index_to_key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def _has_integer_keys(self) -> bool:
        state = id(self.index_to_key), len(self)
        if self._integer_check[:2] != state:
            types = set(map(type, self.index_to_key))
            self._integer_check = *state, any(issubclass(t, int | np.integer) for t in types)
        return self._integer_check[2]

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row. An integer is a row number too, unless some key is an integer."""
        index = self.key_to_index.get(key)
        if index is not None:
            return index
        if is_integer(key) and 0 <= key < len(self) and not self._has_integer_keys():
            return int(key)
        if default is None:
            raise UnknownKey(key, self.index_to_key)
        return default

    def has_index_for(self, key: Key) -> bool:
        return self.get_index(key, -1) >= 0

    def __contains__(self, key: Key) -> bool:
        return key in self.key_to_index or (type(key) is not str and self.get_index(key, -1) >= 0)

    def _is_one_key(self, item: Any) -> bool:
        if isinstance(item, tuple):
            return not any(isinstance(part, np.ndarray | list) for part in item) and (
                item in self.key_to_index
            )
        return isinstance(item, str | bytes) or not isinstance(item, Iterable)

    def __getitem__(self, keys: Any) -> np.ndarray:
        """One key's vector, or a matrix for several."""
        if type(keys) is str or self._is_one_key(keys):
            return self.get_vector(keys)
        return self.embedding_matrix(keys)

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """A read-only view of the key's row, or with `norm` a copy of length 1."""
        index = self.key_to_index.get(key)  # the usual case, without a call
        vector = self.vectors[self.get_index(key) if index is None else index]
        vector = search.unit(vector) if norm else vector
        vector.setflags(False)  # type: ignore[call-arg]  # a keyword doubles the time
        return vector

    def embedding_matrix(self, keys: Iterable[Key], missing: ArrayLike | None = None) -> np.ndarray:
        """A new matrix with a row for each key. Unknown keys raise, or get the value `missing`."""
        keys = keys.tolist() if isinstance(keys, np.ndarray) else list(keys)
        find = self.key_to_index.get
        rows = np.array([find(key, -1) for key in keys], np.int64)
        shape = len(keys), self.vector_size
        matrix = self.vectors[rows] if len(self) else np.empty(shape, self.vectors.dtype)
        for i in np.flatnonzero(rows < 0):
            matrix[i] = self.get_vector(keys[i]) if missing is None or keys[i] in self else missing
        return matrix

    @property
    def norms(self) -> np.ndarray:
        return search.lengths(self.vectors)

    @norms.setter
    def norms(self, _: object) -> None:
        """gensim programs assign None to clear a cache that does not exist here."""

    def fill_norms(self, force: bool = False) -> None:
        """For gensim programs. Lengths are never cached here, so they cannot go stale."""

    def init_sims(self, replace: bool = False) -> None:
        if replace:
            self.unit_normalize_all()

    def get_normed_vectors(self) -> np.ndarray:
        return search.unit(self.vectors)

    def unit_normalize_all(self) -> None:
        self._make_writable()
        self.vectors *= search.reciprocal_lengths(self.vectors)[:, None]

    def _make_writable(self) -> None:
        self.vectors = np.require(self.vectors, requirements="W")

    def get_vecattr(self, key: Key, attr: str) -> Any:
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        index = self.get_index(key)
        dtype = np.asarray(val).dtype if isinstance(val, int | float | np.number) else np.dtype("O")
        column = self.expandos[attr] if attr in self.expandos else np.zeros(len(self), dtype)
        self.expandos[attr] = np.require(column, np.promote_types(column.dtype, dtype), "W")
        self.expandos[attr][index] = val

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        self.add_vectors(keys, weights, replace=True)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        self.add_vectors([key], np.asarray(vector)[None])
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Any,
        weights: ArrayLike,
        extras: dict[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Append keys with their vectors. Known keys keep theirs, unless `replace`."""
        matrix = np.asarray(weights, self.vectors.dtype)
        if self._is_one_key(keys) or (isinstance(keys, tuple) and matrix.ndim == 1):
            keys, matrix = [keys], matrix.reshape(1, -1)
        keys = keys.tolist() if isinstance(keys, np.ndarray) else list(keys)
        if matrix.shape != (len(keys), self.vector_size) and (keys or matrix.size):
            raise ValueError(
                f"expected vectors of shape {(len(keys), self.vector_size)}, not {matrix.shape}"
            )
        index = self.key_to_index
        chosen: dict[Key, int] = {}
        for position, key in enumerate(keys):
            if replace or not (key in index or key in chosen):
                chosen[key] = position
        if not chosen:
            return
        new_keys = [key for key in chosen if key not in index]
        n_used = bisect.bisect_left(self.index_to_key, True, key=lambda key: key is None)
        n_rows = max(len(self), n_used + len(new_keys))
        self.vectors = self._grown(None, self.vectors, n_rows)
        self.expandos = {
            name: self._grown(name, old, n_rows) for name, old in self.expandos.items()
        }
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = np.append(self.vectors_lockf, np.ones(n_rows - len(self), "f"))
        self.index_to_key[n_used : n_used + len(new_keys)] = new_keys
        index.update(zip(new_keys, range(n_used, n_used + len(new_keys)), strict=True))
        self._integer_check = (0, 0, False)

        rows, positions = [index[key] for key in chosen], list(chosen.values())
        self.vectors[rows] = matrix if len(chosen) == len(keys) else matrix[positions]
        for name, values in (extras or {}).items():
            for key, value in zip(chosen, np.asarray(values)[positions], strict=True):
                self.set_vecattr(key, name, value)

    def _grown(self, name: str | None, array: np.ndarray, n_rows: int) -> np.ndarray:
        """Spare rows keep a loop of single additions linear."""
        if n_rows == len(array):
            return np.require(array, requirements="W")
        spare = self._spare.get(name)
        is_start_of_spare = (
            spare is not None
            and array.__array_interface__ == spare[: len(array)].__array_interface__
        )
        if spare is None or not is_start_of_spare or len(spare) < n_rows:
            spare = np.zeros((n_rows + len(array) // 4, *array.shape[1:]), array.dtype)
            spare[: len(array)] = array
            self._spare[name] = spare
        spare[len(array) : n_rows] = 0
        return spare[:n_rows]

    def sort_by_descending_frequency(self) -> None:
        order = falling_order(self.expandos["count"])
        self._set_rows([self.index_to_key[i] for i in order], self.vectors[order])
        self.expandos = {name: column[order] for name, column in self.expandos.items()}
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = self.vectors_lockf[order]
