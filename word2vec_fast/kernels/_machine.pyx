"""`_system.h`, for Python."""

from libc.stdint cimport int64_t, uint8_t

from word2vec_fast.kernels cimport system


def instruction_sets():
    """Those that the processor and the operating system support, fastest first."""
    return ["avx512", "avx2", "baseline"][2 - system.vector_level():]


def read_at(int file, uint8_t[::1] target not None, int64_t offset):
    """Fill `target` from that position of a file, whose own offset a forked child may share."""
    cdef int64_t n_read = 1, n_done = 0
    with nogil:
        while n_read > 0 and n_done < target.shape[0]:
            n_read = system.read_at(
                file, &target[n_done], target.shape[0] - n_done, offset + n_done
            )
            n_done += n_read
    if n_read <= 0:
        raise OSError("a temporary file could not be read back")


def yield_thread():
    with nogil:
        system.yield_thread()
