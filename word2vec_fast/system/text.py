"""Text files as people save them, read as blocks of clean UTF-8."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from word2vec_fast.system import files

BLOCK_BYTES = 1 << 20
MAX_WORD_BYTES = 1 << 20
MAX_LINE_BYTES = 1 << 26  # where whole lines are needed; a corpus has no such limit

_COMPRESSED = re.compile(
    rb"(?P<gz>\x1f\x8b\x08)|(?P<bz2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd)|(?P<zip>PK\x03\x04)"
)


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


def located(error: UnicodeDecodeError, place: str) -> UnicodeDecodeError:
    """The same error, with its place and the remedy."""
    remedy = "save it as UTF-8, or pass encoding= or unicode_errors= in Python"
    reason = f"{error.reason} in {place}; {remedy}"
    near = max(0, error.start - 40)
    excerpt = error.object[near : error.end + 40]
    return UnicodeDecodeError(error.encoding, excerpt, error.start - near, error.end - near, reason)


def count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def refuse_compressed(head: bytes, name: str) -> None:
    if found := _COMPRESSED.match(head):
        kind = found.lastgroup
        remedy = "unpack it" if kind == "zip" else f"unpack it, or give it a name ending in .{kind}"
        raise ValueError(f"{name} holds compressed data (.{kind}); {remedy}")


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


def _as_utf8(chunks: Iterable[bytes], decoding: Decoding, name: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(decoding.encoding)(decoding.errors)
    is_unchanged = decoding.is_utf8 and decoding.errors in ("strict", "surrogateescape")
    is_unchecked = is_unchanged and decoding.errors != "strict"
    line, ended_with_cr = 1, False
    for number, chunk in enumerate(itertools.chain(chunks, [b""])):
        if number == 0:
            refuse_compressed(chunk, name)
        failure = None
        if not (decoding.is_utf8 and b"\0" in chunk) and not is_unchecked:
            try:
                decoded = decoder.decode(chunk, final=not chunk)
            except UnicodeDecodeError as error:
                failure = error
                decoded = error.object[: error.start].decode(decoding.encoding, "replace")
            if failure or not is_unchanged:
                chunk = decoded.encode("utf-8", "surrogateescape")

        if chunk:
            chunk = chunk.removeprefix(b"\n") if ended_with_cr else chunk
            ended_with_cr = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (nul := chunk.find(b"\0")) >= 0:
            raise ValueError(
                f"{name}, line {line + count_lines(chunk[:nul])}: NUL bytes, so this is a binary "
                "or UTF-16 file; convert it to UTF-8, or in Python pass encoding='utf-16'"
            )
        line += count_lines(chunk)
        if failure:
            raise located(failure, f"{name}, line {line}") from None
        yield chunk


def clean_blocks(
    chunks: Iterable[bytes], name: str, decoding: Decoding, whole_lines: bool = False
) -> Iterator[bytes]:
    """Blocks of UTF-8 that end between words, with LF line ends and no byte-order marks.

    The last block ends a line.
    """
    rest, at_line_start, is_first = b"", True, True

    def without_marks(block: bytes) -> bytes:
        if b"\xef" not in block:
            return block
        if whole_lines:  # here a later line may start with a key that has a mark
            return block.removeprefix(codecs.BOM_UTF8) if is_first else block
        # Corpora joined with `cat` have a mark at the start of each part.
        block = block.replace(b"\n" + codecs.BOM_UTF8, b"\n")
        return block.removeprefix(codecs.BOM_UTF8) if at_line_start else block

    for chunk in _as_utf8(chunks, decoding, name):
        cut = chunk.rfind(b"\n") + 1
        if not whole_lines:
            cut = max(cut, chunk.rfind(b" ", cut) + 1, chunk.rfind(b"\t", cut) + 1)
        if cut:
            block = b"".join([rest, memoryview(chunk)[:cut]])
            yield without_marks(block)
            rest, at_line_start, is_first = b"", block.endswith(b"\n"), False
        rest += chunk[cut:]
        if whole_lines and len(rest) > MAX_LINE_BYTES:
            raise ValueError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes")
        if not whole_lines and len(rest) > MAX_WORD_BYTES:
            raise word_too_long(name)
    if (rest := without_marks(rest)) or not at_line_start:
        yield rest + b"\n"


def word_too_long(name: str) -> ValueError:
    return ValueError(
        f"{name} has a word of over {MAX_WORD_BYTES:,} bytes; "
        "separate words with spaces, tabs or newlines"
    )


def numbered_lines(source: files.Source, decoding: Decoding = UTF8) -> Iterator[tuple[int, str]]:
    """(number, text) for each line that is not blank, without the space around it."""
    number = 0
    for block in clean_blocks(raw_chunks(source), files.name_of(source), decoding, True):
        for line in block.decode("utf-8", "surrogateescape").split("\n")[:-1]:
            number += 1
            if line := line.strip(" \t"):
                yield number, line


def split_fields(line: str) -> list[str]:
    """Only spaces and tabs separate, as in a corpus."""
    return [field for field in line.replace("\t", " ").split(" ") if field]
