"""Opening plain, compressed and remote files, and writing them without risk to the old one."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from typing import IO, Any, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | IO[Any]

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_DESCRIPTOR_PATHS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def name_of(source: Any) -> str:
    return os.fspath(source) if is_path(source) else str(getattr(source, "name", "the stream"))


def compression_of(path: FilePath) -> str:
    suffix = os.path.splitext(path)[1]
    return suffix if suffix in COMPRESSED_SUFFIXES else ""


def is_remote(path: FilePath) -> bool:
    return "://" in os.fspath(path)


def is_pipe(path: FilePath) -> bool:
    """True for what can only be read or written once, in order."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or os.fspath(path).startswith(_DESCRIPTOR_PATHS)


def plain_size(source: Any) -> int | None:
    """The size of an uncompressed local file; None for anything else."""
    path = os.path.expanduser(source) if is_path(source) else ""
    return os.path.getsize(path) if os.path.isfile(path) and not compression_of(path) else None


@contextlib.contextmanager
def reading(source: Any) -> Iterator[IO[Any]]:
    """Open a path for bytes. An open file is passed through, and left open."""
    if not is_path(source):
        yield source
    elif not (compression_of(source) or is_remote(source)):
        with open(os.path.expanduser(source), "rb") as stream:
            yield stream
    else:
        import smart_open

        with smart_open.open(os.fspath(source), "rb") as stream:
            yield stream


def read(stream: IO[Any], size: int, name: str) -> Any:
    """Each decompressor has its own exception for a damaged file, and none names the file."""
    try:
        return stream.read(size)
    except MemoryError:
        raise
    except Exception as error:
        raise OSError(f"{name} cannot be read: {error}") from error


def _resolved(path: FilePath) -> str:
    return os.path.realpath(os.path.expanduser(path))


def check_writable(path: FilePath, other_files: Iterable[FilePath] = ()) -> None:
    """Fail now on an output that would fail after the work, or replace another of its files."""
    if is_remote(path) or is_pipe(path):
        return
    target = _resolved(path)
    folder = os.path.dirname(target)
    if target in map(_resolved, other_files):
        raise ValueError(f"{path} is also an input or another output; write to a different file")
    if os.path.isdir(target) or os.fspath(path).endswith("/"):
        raise IsADirectoryError(errno.EISDIR, "the output is a folder", os.fspath(path))
    if not os.path.isdir(folder):
        raise FileNotFoundError(errno.ENOENT, "the output folder does not exist", folder)
    if len(os.fsencode(os.path.basename(target))) > os.pathconf(folder, "PC_NAME_MAX"):
        raise OSError(errno.ENAMETOOLONG, "the output's name is too long", os.fspath(path))
    for needed in (folder, target):
        if os.path.exists(needed) and not os.access(needed, os.W_OK):
            raise PermissionError(errno.EACCES, "no permission to write", needed)


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[str]:
    """Yield the name of a temporary file that becomes `path` if the block succeeds."""
    check_writable(path)
    target = _resolved(path)
    temporary = os.path.join(os.path.dirname(target), f".word2vec-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb"):
            mode = os.stat(target if os.path.exists(target) else temporary).st_mode
        os.chmod(temporary, mode)
        yield temporary
        os.chmod(temporary, mode)
        if os.path.exists(target):  # a power cut must leave the old file or the whole new one
            with open(temporary, "rb") as written:
                os.fsync(written.fileno())
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)


@contextlib.contextmanager
def writing(path: FilePath, append: bool = False) -> Iterator[IO[bytes]]:
    """Open `path` for bytes, compressed according to its suffix."""
    compression = compression_of(path)
    with contextlib.ExitStack() as stack:
        if is_remote(path):
            name, mode = os.fspath(path), "ab" if append else "wb"
        elif is_pipe(path):
            name, mode = os.fspath(path), "ab"
        else:
            name, mode = stack.enter_context(replacing(path)), "ab"
            if append and os.path.exists(_resolved(path)):
                shutil.copyfile(_resolved(path), name)
        if compression or is_remote(path):
            import smart_open

            yield stack.enter_context(
                smart_open.open(name, mode, compression=compression or "disable")
            )
        else:
            yield stack.enter_context(open(name, mode))
