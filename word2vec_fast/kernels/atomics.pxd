# Counters and locks that threads share.

from libc.stdint cimport int32_t, int64_t

from word2vec_fast.kernels.system cimport yield_thread

cdef extern from * nogil:
    int64_t fetch_add "__atomic_fetch_add"(int64_t* counter, int64_t amount, int order)
    int32_t fetch_add_32 "__atomic_fetch_add"(int32_t* counter, int32_t amount, int order)
    int64_t atomic_load "__atomic_load_n"(int64_t* value, int order)
    int64_t atomic_swap "__atomic_exchange_n"(int64_t* value, int64_t new, int order)
    void atomic_store "__atomic_store_n"(int64_t* value, int64_t new, int order)
    bint replace "__sync_bool_compare_and_swap"(int64_t* value, int64_t old, int64_t new)
    enum:
        RELAXED "__ATOMIC_RELAXED"
        ACQUIRE "__ATOMIC_ACQUIRE"
        RELEASE "__ATOMIC_RELEASE"
        IN_ORDER "__ATOMIC_SEQ_CST"

cdef enum:
    N_LOCKS = 16  # over the rows of a matrix


cdef struct Lock:
    int64_t is_held
    char apart[56]  # a cache line each


cdef inline void acquire(Lock* lock) noexcept nogil:
    """It is held for microseconds, which is less than going to sleep costs."""
    while atomic_swap(&lock.is_held, 1, ACQUIRE):
        yield_thread()


cdef inline void release(Lock* lock) noexcept nogil:
    atomic_store(&lock.is_held, 0, RELEASE)
