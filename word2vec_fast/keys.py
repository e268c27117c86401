"""What a key is; and keys as bytes, for word tables and for the native format.

A string is its UTF-8. No text file holds a NUL, so a leading NUL marks the rest: with
8 more bytes it is a little-endian integer, and otherwise JSON follows a prefix.
"""

import difflib
import json
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np

from word2vec_fast.kernels import _text

Key: TypeAlias = Any  # str, int, float, bytes, or a tuple of keys
# (text, offsets): word i is text[offsets[i]:offsets[i + 1]]
PackedWords: TypeAlias = tuple[np.ndarray, np.ndarray]

BREAK_WORD = "</s>"  # the end of a sentence, in the C tool and in fastText
_JSON_PREFIX = b"\0json key:"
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


def as_tokens(tokens: Iterable[Key]) -> list[Key]:
    """A list of them. A string is refused, because its letters would pass for keys."""
    if isinstance(tokens, str | bytes | bytearray):
        raise TypeError(f"expected a list of tokens, not the string {tokens!r:.60}; split it first")
    if type(tokens).__module__ == "pyarrow.lib":  # whose scalars equal no key
        return [token.as_py() for token in cast(Any, tokens)]
    return tokens.tolist() if isinstance(tokens, np.ndarray) and tokens.ndim == 1 else list(tokens)


def refuse_frame(given: Any, instead: str) -> None:
    """Iterating over one gives its columns, or their names, which would pass for keys."""
    kind, protocols = type(given), ("__arrow_c_stream__", "__dataframe__", "collect_schema")
    has_columns = hasattr(kind, "columns") or hasattr(kind, "schema")
    if has_columns and any(hasattr(kind, name) for name in protocols):
        raise TypeError(f"a {kind.__name__} cannot be used as it is; pass {instead}")


def plain(key: Key) -> Key:
    """The same key in Python's own types. Raises TypeError for what cannot be a key."""
    if isinstance(key, np.generic):
        key = key.item()
    if isinstance(key, tuple):
        return tuple(map(plain, key))
    if isinstance(key, str):
        return str.__str__(key)
    if isinstance(key, int) or (isinstance(key, float) and key.is_integer()):
        return int(key)
    if isinstance(key, bytes | float):
        return key
    raise TypeError(f"{key!r:.60} cannot be a key; use strings, numbers, bytes or tuples of them")


def _to_json(key: Key) -> Any:
    if isinstance(key, tuple):
        return [_to_json(part) for part in key]
    return {"bytes": key.hex()} if isinstance(key, bytes) else key


def _from_json(value: Any) -> Key:
    if isinstance(value, list):
        return tuple(map(_from_json, value))
    return bytes.fromhex(value.get("bytes", "?")) if isinstance(value, dict) else value


def pack_other(key: Key) -> bytes:
    """The packed form of a key that is not a plain string."""
    key = plain(key)
    if isinstance(key, int) and -(1 << 63) <= key < 1 << 63:
        return b"\0" + key.to_bytes(8, "little", signed=True)
    if isinstance(key, str) and not key.startswith("\0"):
        word = key.encode("utf-8", "surrogateescape") if _is_escaped(key) else None
        if word is not None and word.decode("utf-8", "surrogateescape") == key:
            return word
    return _JSON_PREFIX + json.dumps(_to_json(key), ensure_ascii=False).encode(
        "utf-8", "surrogatepass"
    )


def _is_escaped(key: str) -> bool:
    """Whether its only surrogates stand for undecodable bytes."""
    return not any("\ud800" <= char < "\udc80" or "\udd00" <= char <= "\udfff" for char in key)


def _unpack_other(word: bytes) -> Key:
    if len(word) == 9:
        return int.from_bytes(word[1:], "little", signed=True)
    return _from_json(json.loads(word[len(_JSON_PREFIX) :].decode("utf-8", "surrogatepass")))


def pack(keys: Sequence[Key]) -> PackedWords:
    return _text.pack_keys(keys, pack_other)


def unpack(words: PackedWords) -> list[Key]:
    return _text.unpack_keys(words, _unpack_other)


def unpack_integers(words: PackedWords) -> np.ndarray:
    """Of keys that are all 64-bit integers, without an object for each."""
    return words[0][: words[1][-1]].reshape(-1, 9)[:, 1:].copy().view("<i8").ravel()
