"""Which instruction sets the processor and the operating system support."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define HAS_AVX512 (HAS_AVX2 && __builtin_cpu_supports("avx512f"))
    #else
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #endif
    """
    bint HAS_AVX2
    bint HAS_AVX512


def supported():
    """The usable builds of the kernel, fastest first."""
    builds = {"avx512": HAS_AVX512, "avx2": HAS_AVX2, "baseline": True}
    return [name for name, is_usable in builds.items() if is_usable]
