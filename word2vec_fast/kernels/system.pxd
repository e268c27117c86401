from libc.stdint cimport int64_t


cdef extern from "_system.h" nogil:
    int64_t read_at(int file, void* target, int64_t n_bytes, int64_t offset)
    void yield_thread()
    void nap()  # for a millisecond
    int vector_level()  # 1 with AVX2 and FMA, and 2 with AVX-512 as well
