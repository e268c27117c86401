"""The bytes of a saved object, read no further than they are asked for."""

import contextlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from word2vec_fast.system import files, text
from word2vec_fast.system.limits import require_memory


class Stored:
    def __init__(self, source: files.Source, stream: IO[bytes], mmap: Any) -> None:
        self.source, self.name, self.mmap = source, files.name_of(source), mmap
        self._stream, self._size = stream, files.plain_size(source)
        self._held: Any = bytearray()
        if mmap and self._size is None:
            raise Unmappable(f"{self.name} is not a plain file, so it cannot be mapped")
        if mmap and self._size:
            with files.opened(source, "r+b" if mmap == "r+" else "rb") as file:  # type: ignore[arg-type]
                self._held = np.asarray(np.memmap(file, mode=mmap))
        self.reach(256)
        self.head = self.part(0, 256).tobytes()

    def reach(self, stop: int) -> None:
        """Call it before `part`. One byte more lets a decompressor check its sum."""
        while self._size is None and len(self._held) <= stop:
            if not (chunk := files.read(self._stream, text.BLOCK_BYTES, self.name)):
                return
            self._held += chunk
            if not len(self._held) // text.BLOCK_BYTES % 64:
                require_memory(len(self._held), self.name, "it unpacks to more")

    def part(self, start: int, stop: int) -> np.ndarray:
        """Less, if the file ends before `stop`."""
        if not self._size or len(self._held):
            return np.asarray(self._held, np.uint8)[start:stop]
        self._stream.seek(min(start, self._size))
        return np.fromfile(self._stream, np.uint8, max(min(stop, self._size) - start, 0))

    def take_all(self, n_copies: int) -> bytes:
        """If there is memory for that many copies."""
        self.reach(1 << 62)
        require_memory(n_copies * (self._size or len(self._held)), self.name, "load it elsewhere")
        data, self._held = self.part(0, 1 << 62).tobytes(), b""
        return data


class Unmappable(ValueError, OSError):
    """gensim programs expect the second."""


@contextlib.contextmanager
def opened(source: files.Source, mmap: str | None) -> Iterator[Stored]:
    if mmap not in (None, "r", "r+", "c"):
        raise ValueError(f"mmap must be None, 'r', 'r+' or 'c', not {mmap!r}")
    with files.reading(source) as stream:
        yield Stored(source, stream, mmap)


class Lacking(ValueError):
    """The file is sound, but does not hold what is needed."""


@contextlib.contextmanager
def as_damage(name: str, *more: type[Exception]) -> Iterator[None]:
    """A check that fails in the block is damage."""
    failed_checks: tuple[type[Exception], ...] = (
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    )
    try:
        yield
    except Lacking as error:
        raise ValueError(f"{name} {error}") from None
    except failed_checks + more as error:
        raise ValueError(f"{name} is damaged: {error}") from error
