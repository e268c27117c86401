"""Temporary storage for what may not fit in memory."""

import os
import sys
import tempfile
import weakref
from typing import IO, Any

import numpy as np

from word2vec_fast.kernels._machine import read_at

# Beyond this, arrays go to a file, which the page cache holds for as long as there is room.
SPOOL_MEMORY_BYTES = 1 << 23


class Spool:
    """Arrays appended to memory, and then to a file that the system deletes, whatever happens."""

    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115
        self.n_bytes = 0
        weakref.finalize(self, self.file.close)

    def append(self, array: np.ndarray) -> None:
        try:
            self.file.seek(0, os.SEEK_END)  # reading may have moved it
            self.file.write(np.ascontiguousarray(array).data)
            self.file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror} while encoding the corpus; set TMPDIR to a folder with room",
                tempfile.gettempdir(),
            ) from None
        self.n_bytes += array.nbytes

    def read(self, offset: int, dtype: Any, length: int) -> np.ndarray:
        if self.is_on_disk:
            read_at(self.file.fileno(), (array := np.empty(length, dtype)).view(np.uint8), offset)
            return array
        self.file.seek(offset)
        return np.frombuffer(self.file.read(length * np.dtype(dtype).itemsize), dtype)

    @property
    def is_on_disk(self) -> bool:
        return self.n_bytes > SPOOL_MEMORY_BYTES

    def read_ahead(self, starts: np.ndarray, stops: np.ndarray) -> None:
        """Have the disk fetch these ranges of bytes, where the system takes such a hint."""
        if sys.platform == "linux" and self.is_on_disk:
            for start, stop in sorted(zip(starts.tolist(), stops.tolist(), strict=True)):
                os.posix_fadvise(self.file.fileno(), start, stop - start, os.POSIX_FADV_WILLNEED)
