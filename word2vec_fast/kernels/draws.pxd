# Random numbers that follow from a position, so that no thread holds a generator.

from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """The x-th value of the SplitMix64 generator."""
    x *= 0x9E3779B97F4A7C15ULL
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline uint32_t below(uint64_t random, uint32_t bound) noexcept nogil:
    return ((random >> 32) * bound) >> 32
