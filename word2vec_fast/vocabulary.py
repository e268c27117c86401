"""Keys, their counts and the tree. Rows move only here, and all that follows them moves too."""

import bisect
import re
import warnings
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from word2vec_fast.counting import Tally as Tally  # pickles of 0.1.0 name it here
from word2vec_fast.huffman import Tree
from word2vec_fast.keys import Key, UnknownKey
from word2vec_fast.system.memory import Room

_NUMERAL = re.compile(r"-?[0-9]+")
_MARKER = re.compile(r"<.*>|\[.*\]")  # such as </s>, <pad> and [UNK]


def _is_marker(key: Key) -> bool:
    return isinstance(key, str) and _MARKER.fullmatch(key) is not None


class RowMap(NamedTuple):
    """The old row of each word and of each node. With None, rows stay, and more may follow."""

    n_rows: int
    words: np.ndarray | None = None
    nodes: np.ndarray | None = None


class Follower(Protocol):
    @property
    def is_in_training(self) -> bool: ...

    def remap(self, rows: RowMap) -> None: ...


class Vocabulary:
    """`keys[i]` has row i. A None at the end marks a row that `grow` may fill."""

    def __init__(self, keys: list[Key], attributes: dict[str, np.ndarray] | None = None) -> None:
        self.followers = weakref.WeakSet[Follower]()
        self.attributes = attributes or {}  # a column each, such as "count"
        self._tree: Tree | None = None
        self._room = Room()
        self._set_keys(keys)

    def _set_keys(self, keys: list[Key]) -> None:
        self.keys = keys
        self.index = dict(zip(keys, range(self.n_used), strict=False))
        # Set by a model, to notice edits by hand: the keys that its output rows belong to.
        self.keys_of_outputs: list[Key] | None = None
        self._surveyed: tuple[list[Key], int, set[str]] = keys, 0, set()

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def n_used(self) -> int:
        return bisect.bisect_left(self.keys, True, key=lambda key: key is None)

    @property
    def counts(self) -> np.ndarray:
        counts = np.asarray(self.attributes.get("count", ()))
        if counts.shape != (len(self),) or not (counts >= 0).all():
            raise ValueError("wv.expandos['count'] must hold a count for each key")
        return counts

    @property
    def tree(self) -> Tree | None:
        """New words join it when it is next needed, so that adding one stays cheap."""
        if self._tree and len(self._tree.word_turns) < len(self):
            self._tree = self._tree.extended(self.counts)
        return self._tree

    @tree.setter
    def tree(self, tree: Tree | None) -> None:
        self._tree = tree

    @property
    def kinds_of_key(self) -> set[str]:
        """Of "integer", "numeral" (a string that spells one) and "other"."""
        keys, n_seen, kinds = self._surveyed
        if keys is not self.keys or n_seen > len(keys):
            keys, n_seen, kinds = self.keys, 0, set()
        if fresh := keys[n_seen : self.n_used]:
            if any(issubclass(kind, int | np.integer) for kind in set(map(type, fresh))):
                kinds.add("integer")
            else:
                for key in fresh:
                    if isinstance(key, str) and _NUMERAL.fullmatch(key):
                        kinds.add("numeral")
                    elif not _is_marker(key):
                        kinds.add("other")
                        break
        self._surveyed = keys, n_seen + len(fresh), kinds
        return kinds

    @property
    def takes_row_numbers(self) -> bool:
        return self.kinds_of_key != {"numeral"} and "integer" not in self.kinds_of_key

    def row_of(self, key: Key, default: int | None = None) -> int:
        if (row := self.index.get(key)) is not None:
            return row
        if isinstance(key, int | np.integer):
            if self.kinds_of_key == {"numeral"}:
                raise ValueError(
                    f"every key is a string that spells an integer, so {key} could mean a key or "
                    f"a row; for the key, load with key_type=int or ask for {str(key)!r}, and for "
                    f"the row use vectors[{key}]"
                )
            if 0 <= key < len(self) and self.takes_row_numbers:
                return int(key)
        if default is None:
            raise UnknownKey(key, self.keys)
        return default

    def convert_keys(self, key_type: type | None) -> None:
        """Those that a file spelt as text. Markers such as `</s>` stay."""
        if key_type not in (None, int, str):
            raise ValueError(f"key_type must be int, str or None, not {key_type!r}")
        if key_type is None:
            return
        for key in self.keys if key_type is int else ():
            if not (_NUMERAL.fullmatch(str(key)) or _is_marker(key)):
                raise ValueError(f"key_type=int, but the key {key!r:.60} is not an integer")
        self._set_keys([key if _is_marker(key) else key_type(key) for key in self.keys])
        if len(self.index) < len(self):
            twice = next(key for row, key in enumerate(self.keys) if self.index[key] != row)
            raise ValueError(f"two keys spell {twice}; leave out key_type")

    def check_whole(self) -> None:
        """Before storing: refuse keys that are half there, and drop columns that no longer fit."""
        if self.n_used < len(self):
            raise ValueError("some rows reserved by count= have no key yet")
        if 0 < len(self.index) < len(self):
            raise ValueError("key_to_index lacks some of index_to_key; delete keys with remove()")
        for name in [name for name, column in self.attributes.items() if len(column) != len(self)]:
            warnings.warn(
                f"the attribute {name!r} no longer fits the keys, and is dropped", stacklevel=4
            )
            del self.attributes[name]

    def check_unmoved(self) -> None:
        """Keys may be renamed by hand, but not moved: their output rows would stay behind."""
        before = self.keys_of_outputs
        if before is not None and (before != self.keys or len(self.index) != len(before)):
            is_renamed = len(before) == len(self) and all(
                self.index.get(old, row) == row == self.index.get(new)
                for row, (old, new) in enumerate(zip(before, self.keys, strict=True))
            )
            if not is_renamed or len(self.index) != len(before):
                raise ValueError(
                    "the keys were moved or deleted by hand, so the model's output rows no longer "
                    "match them; use wv.remove, wv.add_vectors or wv.sort_by_descending_frequency"
                )
            self.keys_of_outputs = list(self.keys)

    def grow(self, new_keys: Sequence[Key]) -> None:
        self._require_idle()
        start = self.n_used
        self.keys[start : start + len(new_keys)] = new_keys
        self.index.update(zip(new_keys, range(start, len(self)), strict=False))
        if self.keys_of_outputs is not None:
            self.keys_of_outputs += new_keys
        self._apply(RowMap(len(self)))

    def select(self, rows: np.ndarray) -> None:
        """Keep just these rows, in this order."""
        self._require_idle()
        self.check_unmoved()
        self.check_whole()
        nodes, is_watched = None, self.keys_of_outputs is not None
        if tree := self.tree:
            self._tree, nodes = tree.selected(rows) if len(rows) > 1 else (None, rows)
        self._set_keys([self.keys[row] for row in rows.tolist()])
        self.keys_of_outputs = list(self.keys) if is_watched else None
        self._apply(RowMap(len(rows), rows, nodes))

    def clear(self) -> None:
        self._require_idle()
        self._set_keys([])
        self._tree, self.attributes, nothing = None, {}, np.zeros(0, np.int64)
        self._apply(RowMap(0, nothing, nothing))

    def _require_idle(self) -> None:
        if any(follower.is_in_training for follower in self.followers):
            raise RuntimeError("the keys cannot change while the model is training")

    def _apply(self, rows: RowMap) -> None:
        for name, column in self.attributes.items():
            self.attributes[name] = self._room.resized(name, column, rows.n_rows, rows.words)
        for follower in self.followers:
            follower.remap(rows)

    def set_attribute(self, row: int, name: str, value: Any) -> None:
        is_number = isinstance(value, int | float | np.number)
        dtype = np.asarray(value).dtype if is_number else np.dtype("O")
        column = self.attributes[name] if name in self.attributes else np.zeros(len(self), dtype)
        self.attributes[name] = np.require(column, np.promote_types(column.dtype, dtype), "W")
        self.attributes[name][row] = value
