"""Writing files, with no risk to the old one or to the finished work."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from word2vec_fast.system import files, portable
from word2vec_fast.system.files import FilePath


class Undelivered(OSError):
    """The file is whole, but not where it should be."""

    def __init__(self, path: FilePath, cause: object, kept: str) -> None:
        super().__init__(
            f"{files.name_of(path)} could not be written ({cause}); the finished file is {kept}"
        )
        self.kept = kept

    def __reduce__(self) -> tuple[type[OSError], tuple[str]]:
        return OSError, (str(self),)


def _target(path: FilePath) -> str | None:
    local = files.local_path(path)
    return local if local is None or portable.is_opaque(local) else os.path.realpath(local)


def _is_same(first: FilePath, second: FilePath) -> bool:
    paths = [_target(path) or os.fspath(path) for path in (first, second)]
    do_exist = all(os.path.exists(files.on_disk(path)) for path in paths)
    return paths[0] == paths[1] or (do_exist and os.path.samefile(*paths))


def _new_file(folder: str, mode: int = 0o600, suffix: str = ".tmp", length: int = 0) -> str:
    name = os.path.join(folder, f".word2vec-{os.urandom(6).hex()}{suffix}".rjust(length, "."))
    os.close(os.open(name, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
    return name


def _temporary_for(path: FilePath) -> str:
    """An empty file; beside the target if that can be, so that a rename delivers it."""
    if (target := _target(path)) is None:
        return _new_file(tempfile.gettempdir())
    folder, name = os.path.dirname(target), os.fspath(path)
    if os.path.isdir(target) or os.path.basename(name) in ("", "."):
        raise IsADirectoryError(errno.EISDIR, "the output is a folder", name)
    if not os.path.isdir(folder):
        raise FileNotFoundError(errno.ENOENT, "the output folder does not exist", folder)
    try:
        os.close(os.open(target, os.O_WRONLY))
    except FileNotFoundError:
        try:
            # As long as the real name, because Windows calls one that is too long absent.
            return _new_file(folder, 0o666, length=len(os.path.basename(target)))
        except OSError as error:
            raise OSError(error.errno, error.strerror, name) from None
    return _new_file(folder if os.access(folder, os.W_OK) else tempfile.gettempdir())


def _check_remote(url: str) -> None:
    from smart_open.transport import get_transport

    scheme = url.partition(":")[0].lower()
    if scheme in ("http", "https"):
        raise ValueError(f"{files.name_of(url)} can only be read")
    try:
        transport = get_transport(scheme)
    except NotImplementedError:
        raise ValueError(f"{files.name_of(url)} has the unknown scheme {scheme!r}") from None
    if transport.__name__ == "smart_open.s3":  # elsewhere, opening would destroy the old file
        with contextlib.suppress(InterruptedError), files.opened(url, "wb"):
            raise InterruptedError  # which abandons the upload


def check_writable(path: FilePath, other_files: Iterable[FilePath] = ()) -> None:
    """Fail now on an output that would fail after the work, or replace another of its files."""
    if compression := files.compression_of(path):
        files.opened(os.devnull, "wb", compression).close()
    is_pipe = files.is_pipe(path)
    if any(
        _is_same(path, other) for other in other_files if not (is_pipe and files.is_pipe(other))
    ):
        raise ValueError(
            f"{files.name_of(path)} is also an input or another output; write to a different file"
        )
    if is_pipe:
        if (local := files.on_disk(path)) and not os.access(local, os.W_OK):
            raise PermissionError(errno.EACCES, "the output cannot be written", os.fspath(path))
        return
    if _target(path) is None:
        _check_remote(os.fspath(path))
    os.remove(_temporary_for(path))


def check_outside(path: FilePath, corpus: FilePath) -> None:
    """A second run would train on a file that the first left among a folder's."""
    target, folder = _target(path), _target(corpus)
    is_inside = target and folder and target.startswith(folder + os.sep)
    if is_inside and os.sep + "." not in str(target).removeprefix(str(folder)):
        raise ValueError(f"{path} is inside the corpus {corpus}; write it elsewhere")


def _deliver(temporary: str, path: FilePath, append: bool) -> None:
    target, can_rename = _target(path), True
    if target and os.path.exists(target):
        old, new = os.stat(target), os.stat(temporary)
        with open(temporary, "r+b") as written:  # a power cut must leave one of them whole
            os.fsync(written.fileno())
        try:
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(temporary, old.st_uid, old.st_gid)
        except OSError:
            can_rename = False
        with contextlib.suppress(OSError):  # some file systems have no modes
            os.chmod(temporary, old.st_mode)
    if target and can_rename:
        with contextlib.suppress(OSError):  # a mounted file, or one that another program holds
            return portable.replace(temporary, target)
    with open(temporary, "rb") as source, files.opened(path, "ab" if append else "wb") as out:
        shutil.copyfileobj(source, out)
    os.remove(temporary)


@contextlib.contextmanager
def replacing(path: FilePath, append: bool = False) -> Iterator[str]:
    """Yield the name of a temporary file that goes to `path` if the block succeeds."""
    temporary = _temporary_for(path)
    try:
        yield temporary
    except BaseException:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)
        raise
    try:
        _deliver(temporary, path, append)
    except Exception as error:
        raise Undelivered(path, error, temporary) from error


@contextlib.contextmanager
def _extending(target: str) -> Iterator[str]:
    size = os.path.getsize(target)
    try:
        yield target
    except BaseException:
        os.truncate(target, size)
        raise


@contextlib.contextmanager
def writing(path: Any, append: bool = False) -> Iterator[IO[bytes]]:
    """Open `path` for bytes, compressed according to its suffix. An open file is left open."""
    if not files.is_path(path):
        yield path
        return
    place: contextlib.AbstractContextManager[FilePath]
    if files.is_pipe(path):
        place = contextlib.nullcontext(path)
    elif append and os.path.isfile(target := _target(path) or ""):
        place = _extending(target)
    else:
        place = replacing(path, append)
    with place as name, files.opened(name, "ab", files.compression_of(path)) as out:
        yield out


def write_or_keep(path: FilePath, write: Callable[[FilePath], None]) -> None:
    """For work that ends with the process: if `write(path)` fails, write it elsewhere."""
    try:
        write(path)
    except (Undelivered, BrokenPipeError):
        raise
    except OSError as error:
        kept = _new_file(tempfile.gettempdir(), suffix=files.compression_of(path) or ".tmp")
        try:
            write(kept)
        except OSError:
            os.remove(kept)
            raise error from None
        raise Undelivered(path, error, kept) from error
