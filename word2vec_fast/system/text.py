"""Text files as people save them, read as blocks of clean UTF-8."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from word2vec_fast.system import files

BLOCK_BYTES = 1 << 19
MAX_WORD_BYTES = 1 << 20
MAX_LINE_BYTES = 1 << 26  # where whole lines are needed; a corpus has no such limit

_CAUSES = (
    "the file may be packed (unpack it, or end its name in .gz, .bz2, .xz or .zst), or have "
    "another encoding, such as utf-16 (save it as UTF-8, or in Python pass encoding= or "
    "unicode_errors=)"
)

# Controls, their raw bytes, what reorders a line, and the two characters that XML forbids.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\udc80-\udc9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


@dataclass(frozen=True)
class Decoding:
    encoding: str = "utf-8"
    errors: str = "strict"

    def __post_init__(self) -> None:
        b"".decode(codecs.lookup(self.encoding).name)
        codecs.lookup_error(self.errors)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name == "utf-8"


UTF8 = Decoding()
# Any bytes pass through and are written back unchanged, as in the C tools.
RAW_BYTES = Decoding(errors="surrogateescape")


def undecodable(place: str, near: bytes = b"") -> UnicodeDecodeError:
    return UnicodeDecodeError("text", near, 0, len(near), f"{place}; {_CAUSES}")


def count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def raw_chunks(source: files.Source, span: tuple[int, int] | None = None) -> Iterator[bytes]:
    """The bytes of a file, or of its range span[0]:span[1]."""
    name = files.name_of(source)
    with files.reading(source) as stream:
        remaining = 1 << 62
        if span:
            stream.seek(span[0])
            remaining = span[1] - span[0]
        while chunk := files.read(stream, min(BLOCK_BYTES, remaining), name):
            remaining -= len(chunk)
            yield chunk.encode("utf-8", "surrogateescape") if isinstance(chunk, str) else chunk


class _Stream(io.BufferedIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)

    def readable(self) -> bool:
        return True

    def read1(self, size: int | None = -1) -> bytes:
        return next(self._chunks, b"")


def _as_utf8(chunks: Iterable[bytes], decoding: Decoding, name: str) -> Iterator[bytes]:
    # Escaped bytes fail when they are encoded again, where their line can be told.
    is_strict, line = decoding.errors == "strict", 1
    encoding = "utf-8-sig" if decoding.is_utf8 else decoding.encoding
    errors = RAW_BYTES.errors if is_strict else decoding.errors
    stream = io.TextIOWrapper(_Stream(chunks), encoding, errors)  # type: ignore[type-var]
    try:
        while text := stream.read(BLOCK_BYTES):
            if (nul := text.find("\0")) >= 0:
                line += text.count("\n", 0, nul)
                raise ValueError(f"{name}, line {line}: NUL bytes; {_CAUSES}")
            yield (chunk := text.encode("utf-8", "strict" if is_strict else RAW_BYTES.errors))
            line += count_lines(chunk)
    except UnicodeEncodeError as error:
        line += text.count("\n", 0, error.start)
        near = text[error.start].encode("utf-8", RAW_BYTES.errors)
        raise undecodable(f"{name}, line {line}", near) from None
    except UnicodeError as error:
        raise undecodable(f"{name} ({error})") from None


def clean_blocks(
    chunks: Iterable[bytes], name: str, decoding: Decoding, whole_lines: bool = False
) -> Iterator[bytes]:
    """Blocks of UTF-8 with LF line ends, which end between words. The last one ends a line."""
    rest, at_line_start = b"", True
    for chunk in _as_utf8(chunks, decoding, name):
        cut = chunk.rfind(b"\n") + 1
        if not whole_lines:
            cut = max(cut, chunk.rfind(b" ", cut) + 1, chunk.rfind(b"\t", cut) + 1)
        if cut:
            yield (block := b"".join([rest, memoryview(chunk)[:cut]]))
            rest, at_line_start = b"", block.endswith(b"\n")
        rest += chunk[cut:]
        if whole_lines and len(rest) > MAX_LINE_BYTES:
            raise ValueError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes")
        if not whole_lines and len(rest) > MAX_WORD_BYTES:
            raise word_too_long(name)
    if rest or not at_line_start:
        yield rest + b"\n"


def word_too_long(name: str) -> ValueError:
    return ValueError(
        f"{name} has a word of over {MAX_WORD_BYTES:,} bytes; "
        "separate words with spaces, tabs or newlines"
    )


def numbered_lines(
    source: files.Source, decoding: Decoding = UTF8, space: str = " \t"
) -> Iterator[tuple[int, str]]:
    """(number, text) for each line that is not blank, without the `space` around it."""
    number = 0
    for block in clean_blocks(raw_chunks(source), files.name_of(source), decoding, True):
        for line in block.decode("utf-8", "surrogateescape").split("\n")[:-1]:
            number += 1
            if line := line.strip(space):
                yield number, line


def split_fields(line: str) -> list[str]:
    """Only spaces and tabs separate, as in a corpus."""
    return [field for field in line.replace("\t", " ").split(" ") if field]


def printable(text: str) -> str:
    """With escapes such as \\x1b for whatever a terminal or a picture would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
