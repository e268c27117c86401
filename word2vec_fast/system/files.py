"""Where a path or URL points, and reading plain, compressed and remote files."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import IO, Any, TypeAlias
from urllib.parse import unquote

from word2vec_fast.system import portable

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | IO[Any]

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_DESCRIPTOR_PATHS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_FILE_URL = re.compile(r"file://(localhost(?=/))?", re.IGNORECASE)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def local_path(source: Any) -> str | None:
    """None for a remote file or an open one. Every location is resolved here."""
    if not is_path(source):
        return None
    path = os.fspath(source)
    if found := _FILE_URL.match(path):
        path = portable.path_in_url(unquote(path[found.end() :], errors="surrogateescape"))
    return None if _URL.match(path) else os.path.expanduser(path)


def name_of(source: Any) -> str:
    """For messages, so without a URL's password."""
    if not is_path(source):
        return str(getattr(source, "name", "the stream"))
    return re.sub(r"://[^/]*:[^@]*@", "://", os.fspath(source))


def compression_of(path: FilePath) -> str:
    suffix = os.path.splitext(path)[1]
    return suffix if suffix in COMPRESSED_SUFFIXES else ""


def is_pipe(source: Any) -> bool:
    """True for a path that can only be read or written once, in order."""
    path = local_path(source) or ""
    if portable.is_opaque(path) or path.startswith(_DESCRIPTOR_PATHS):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def on_disk(source: Any) -> str:
    """Its path, if the system may be asked what is there; or else the empty one."""
    path = local_path(source) or ""
    return "" if portable.is_opaque(path) else path


def plain_size(source: Any) -> int | None:
    """The size of an uncompressed local file; None for anything else."""
    path = on_disk(source)
    return os.path.getsize(path) if os.path.isfile(path) and not compression_of(path) else None


def opened(path: FilePath, mode: str, compression: str = "") -> IO[bytes]:
    local = local_path(path)
    if local is not None and not compression:
        return portable.open_bytes(local, mode)
    import smart_open

    try:
        name = os.path.abspath(local) if local else os.fspath(path)
        return smart_open.open(name, mode, compression=compression or "disable")
    except ImportError as error:
        raise ImportError(f"{name_of(path)} needs another package: {error}") from error
    except Exception as error:  # each transport has its own
        if local:
            raise
        is_absent = re.search("NoSuchKey|NotFound|404 Client|error_perm..550", repr(error))
        kind = FileNotFoundError if is_absent else OSError
        raise kind(f"{name_of(path)} cannot be opened: {error}") from error


def exists(path: FilePath) -> bool:
    """A remote file that cannot be reached is an error, and not absent."""
    if (local := local_path(path)) is not None:
        return portable.is_opaque(local) or os.path.exists(local)
    try:
        opened(path, "rb").close()
    except FileNotFoundError:
        return False
    return True


def reading(source: Any) -> contextlib.AbstractContextManager[IO[Any]]:
    """Open a path for bytes. An open file is passed through, and left open."""
    if is_path(source):
        return opened(source, "rb", compression_of(source))
    return contextlib.nullcontext(source)


def files_under(path: FilePath) -> list[Any]:
    """The files in a folder and its folders by name, less hidden ones; or else the path itself."""

    def walk(folder: str, above: frozenset[str]) -> Iterator[str]:
        for name in sorted(name for name in os.listdir(folder) if not name.startswith(".")):
            if not os.path.isdir(child := os.path.join(folder, name)):
                yield child
            elif (real := os.path.realpath(child)) not in above:  # links can form a loop
                yield from walk(child, above | {real})

    local = on_disk(path)
    return (
        list(walk(local, frozenset([os.path.realpath(local)]))) if os.path.isdir(local) else [path]
    )


@contextlib.contextmanager
def naming_failures(name: str) -> Iterator[None]:
    """Each decompressor has its own exception for a damaged file, and none names the file."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise OSError(f"{name} cannot be read: {error}") from error


def read(stream: IO[Any], size: int, name: str) -> Any:
    with naming_failures(name):
        return stream.read(size)
