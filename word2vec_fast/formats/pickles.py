"""Reading a pickle as data. Every name in it becomes an inert record, and none is imported."""

import functools
import io
import math
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from word2vec_fast.kernels import _opcodes

MAX_DEPTH = 100
MAX_NAMES = 10_000
_KINDS = {  # as `_opcodes.pyx` numbers them
    0: "EXT[124]|.*PERSID|.*_BUFFER|DUP|INST|OBJ|PUT|GET",
    2: "MARK",
    3: "TUPLE[123]?|FROZENSET|LONG[14]",  # all that is hashed anew each time
    4: ".*BINPUT|MEMOIZE",
    5: ".*BINGET",
    6: "STOP",
    7: "BUILD|APPENDS?|SETITEMS?|ADDITEMS",
    1: ".*",
}


@functools.cache
def _opcode_table() -> np.ndarray:
    table = np.zeros((256, 4), np.int32)
    for code in pickletools.opcodes:
        kind = next(kind for kind, names in _KINDS.items() if re.fullmatch(names, code.name))
        size, before = code.arg.n if code.arg else 0, code.stack_before
        lengths = {-1: -10 if code.name == "GLOBAL" else -9, -2: -1, -3: -4, -4: -4, -5: -8}
        has_mark = pickletools.markobject in before
        table[ord(code.code)] = (
            *(kind, lengths.get(size, size)),
            before.index(pickletools.markobject) + 4 if has_mark else len(before),
            -1 if code.name == "FRAME" else len(code.stack_after),
        )
    return table


class Record:
    """What a pickle would have made of a name. It only keeps what it is given."""

    __slots__ = "arguments", "items", "state"
    name = ""
    arguments: tuple[Any, ...]
    items: list[Any]
    state: Any

    def __new__(cls, *arguments: Any, **_: Any) -> "Record":
        record = super().__new__(cls)
        record.arguments, record.items, record.state = arguments, [], None
        return record

    def __call__(self, *arguments: Any) -> "Record":
        return Record(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items += key, value

    def append(self, _: Any) -> None:
        pass

    add = append


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes) -> None:
        # Python 2's strings are bytes, and this gives them back.
        super().__init__(io.BytesIO(data), encoding="utf-8", errors="surrogateescape")
        self._types: dict[str, type] = {}

    def find_class(self, module: str, name: str) -> type:
        if (whole := f"{module}.{name}") not in self._types:
            if len(self._types) == MAX_NAMES:
                raise ValueError(f"it names over {MAX_NAMES:,} classes")
            self._types[whole] = type("Record", (Record,), {"name": whole, "__slots__": ()})
        return self._types[whole]


def loads(data: bytes) -> Any:
    _opcodes.check(np.frombuffer(data, np.uint8), _opcode_table(), MAX_DEPTH)
    try:
        return _Unpickler(data).load()
    except (pickle.UnpicklingError, AttributeError, EOFError, LookupError) as error:
        raise ValueError(error) from None


def name_of(thing: Any) -> str:
    """The last part of the name of a record, or of the class or function that a pickle named."""
    is_named = issubclass(thing if isinstance(thing, type) else type(thing), Record)
    return thing.name.rpartition(".")[2] if is_named else ""


def _bytes(thing: Any) -> bytes:
    thing = value(thing)
    if not isinstance(thing, str | bytes | bytearray):
        raise ValueError("an array has no bytes")
    return thing.encode("utf-8", "surrogateescape") if isinstance(thing, str) else bytes(thing)


def _dtype(record: Any) -> np.dtype:
    code, order = record.arguments[0], record.state[1]
    if not re.fullmatch(r"[biufO]\d\d?|[US]\d{1,7}", code) or order not in ("<", ">", "|", "="):
        raise ValueError(f"an array has the unknown type {code!r:.60}")
    return np.dtype(object if code[0] == "O" else order + code)


def _array(shape: Any, dtype: np.dtype, is_fortran: Any, data: Any) -> np.ndarray:
    """It does not share the data, which any number of others could name."""
    if dtype.kind != "O":
        flat = np.frombuffer(_bytes(data), dtype).astype(dtype.newbyteorder("="))
    elif isinstance(data, list) and len(data) == math.prod(shape):
        flat = np.fromiter(map(value, data), object, len(data))
    else:
        raise ValueError("an array does not match its shape")
    return flat.reshape(shape, order="F" if is_fortran else "C")


def _built(record: Record) -> Any:
    arguments = record.arguments
    match name_of(record):
        case "_reconstruct":
            shape, dtype, is_fortran, data = record.state[-4:]
            return _array(shape, _dtype(dtype), is_fortran, data)
        case "_frombuffer":
            return _array(arguments[2], _dtype(arguments[1]), arguments[3] == "F", arguments[0])
        case "scalar":
            return _array((), _dtype(arguments[0]), False, arguments[1]).item()
        case "encode":
            return str.encode(arguments[0], "latin-1")
        case "bytes" if not arguments:
            return b""
        case "set" | "frozenset":
            return frozenset(map(value, *arguments)) if arguments else frozenset()
        case "defaultdict" | "OrderedDict":
            return dict(zip(record.items[::2], record.items[1::2], strict=True))
    return record


def value(thing: Any) -> Any:
    """The array, number, bytes, set or dictionary that a record stands for; else the thing."""
    if not isinstance(thing, Record):
        return thing
    if type(thing) is not _Built:  # once, however often the pickle refers to it
        if (built := _built(thing)) is thing:
            return thing
        thing.__class__, thing.state, thing.arguments, thing.items = _Built, built, (), []
    return thing.state


class _Built(Record):
    __slots__ = ()
