"""What Windows does in another way. `kernels/_system.h` has the same for compiled code."""

import contextlib
import errno
import os
import re
import sys
from typing import IO

SIGPIPE = 13  # for the exit status, also where there is no such signal

if sys.platform != "win32":

    def is_opaque(path: str) -> bool:
        """Whether it names a stream that can be opened, but not asked about."""
        return False

    def path_in_url(path: str) -> str:
        return path

    def open_bytes(path: str, mode: str) -> IO[bytes]:
        return open(path, mode)

    def replace(new: str, old: str) -> None:
        """Rename `new` over `old`. Those who have the old file open or mapped keep it."""
        os.replace(new, old)

    def is_broken_pipe(error: OSError) -> bool:
        return isinstance(error, BrokenPipeError)

else:
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _STANDARD_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
    _READ, _WRITE, _SHARE_ALL, _OPEN_EXISTING, _IGNORE_MERGE_ERRORS = 1 << 31, 1 << 30, 7, 3, 2
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = wintypes.HANDLE

    def is_opaque(path: str) -> bool:
        """Asking the system about a named pipe would use up a connection to it."""
        is_named_pipe = path.lower().replace("\\", "/").startswith("//./pipe/")
        return is_named_pipe or path in _STANDARD_STREAMS

    def path_in_url(path: str) -> str:
        return re.sub("^/(?=[A-Za-z]:)", "", path)

    def open_bytes(path: str, mode: str) -> IO[bytes]:
        """A file that is open for reading can still be replaced, which `open` would prevent."""
        if path in _STANDARD_STREAMS:
            return open(_STANDARD_STREAMS[path], mode.replace("a", "w"), closefd=False)
        if is_opaque(path):
            return open(path, mode.replace("a", "w"))
        return open(path, mode, opener=_open_shared if mode.startswith("r") else None)

    def _open_shared(path: str, flags: int) -> int:
        access = wintypes.DWORD(_READ | _WRITE * bool(flags & os.O_RDWR))
        handle = _kernel.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value or "\0" in path:
            return os.open(path, flags)  # for its error
        return msvcrt.open_osfhandle(handle, flags)

    def replace(new: str, old: str) -> None:
        """A mapped file cannot be deleted, but it can move aside, and go when it is closed.

        `ReplaceFileW` also keeps who may read the file.
        """
        aside = f"{new}.old"
        if not _kernel.ReplaceFileW(old, new, aside, _IGNORE_MERGE_ERRORS, None, None):
            os.replace(new, old)
        with contextlib.suppress(OSError):
            os.close(os.open(aside, os.O_RDONLY | os.O_TEMPORARY))

    def is_broken_pipe(error: OSError) -> bool:
        """The C library reports one as an invalid argument."""
        return error.errno in (errno.EPIPE, errno.EINVAL) and error.filename is None
