cdef extern from "_simd.h" nogil:
    ctypedef float vec
    # In place of `void`: really inlining turns constant arguments into loops over registers.
    ctypedef void unrolled "__attribute__((always_inline)) void"
    enum:
        LANES
        REGISTERS
        SLOT
        CACHE_LINE
    vec load(const float* source)
    vec load_once(const float* source)
    void store(float* target, vec value)
    vec splat(float value)
    vec magnitude(vec value)
    vec if_less(vec a, vec b, vec then, vec otherwise)
    vec smaller(vec a, vec b)
    vec larger(vec a, vec b)
    unsigned reached(vec value, vec bar)
    vec load_integers(const void* source)
    vec inverse_root(vec value)
    float total(vec value)
    int trailing_zeros "__builtin_ctzll"(unsigned long long bits)
    void store_sums(float* target, const vec* first_six, const vec* second_six)
    void prefetch(const void* address)
    void prefetch_to_write(const void* address)
    float* opaque(float* address)


cdef inline unrolled prefetch_row(const float* row, Py_ssize_t width, bint to_write) noexcept nogil:
    """The processor follows a long row by itself."""
    cdef Py_ssize_t k, stop = min(width, <Py_ssize_t>(16 * CACHE_LINE))
    for k from 0 <= k < stop by CACHE_LINE:
        if to_write:
            prefetch_to_write(row + k)
        else:
            prefetch(row + k)
