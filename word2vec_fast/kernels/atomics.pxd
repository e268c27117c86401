# Counters and locks that threads share.

from libc.stdint cimport int64_t

cdef extern from * nogil:
    int64_t fetch_add "__atomic_fetch_add"(int64_t* counter, int64_t amount, int order)
    int64_t atomic_load "__atomic_load_n"(int64_t* value, int order)
    int64_t atomic_swap "__atomic_exchange_n"(int64_t* value, int64_t new, int order)
    void atomic_store "__atomic_store_n"(int64_t* value, int64_t new, int order)
    enum:
        RELAXED "__ATOMIC_RELAXED"
        ACQUIRE "__ATOMIC_ACQUIRE"
        RELEASE "__ATOMIC_RELEASE"
        IN_ORDER "__ATOMIC_SEQ_CST"

cdef extern from "<sched.h>" nogil:
    int sched_yield()

cdef enum:
    N_LOCKS = 16  # over the rows of a matrix


cdef struct Lock:
    int64_t is_held
    char apart[56]  # a cache line each


cdef inline void acquire(Lock* lock) noexcept nogil:
    """It is held for microseconds, which is less than going to sleep costs."""
    while atomic_swap(&lock.is_held, 1, ACQUIRE):
        sched_yield()


cdef inline void release(Lock* lock) noexcept nogil:
    atomic_store(&lock.is_held, 0, RELEASE)
