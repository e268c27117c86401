# Lanes in step: each trains a chunk, then each merges, and so on to the end of the round.
#
# Any thread may take any lane's job, and the jobs of a phase write nothing that another
# reads. So the result does not depend on the threads, and none has to wait for one to start.

from libc.stdint cimport int64_t

from word2vec_fast.kernels._copies cimport MAX_LANES
from word2vec_fast.kernels._round cimport Round
from word2vec_fast.kernels.atomics cimport IN_ORDER, atomic_load, atomic_store, fetch_add, replace
from word2vec_fast.kernels.system cimport nap, yield_thread

cdef enum:
    ENDED = -1
    YIELDS_BEFORE_A_NAP = 20_000


cdef struct Steps:
    int64_t phase  # the lanes train in an even one, and merge in an odd one; 1 only begins
    int64_t first_piece  # of the step
    char apart[48]
    int64_t n_jobs_done
    int64_t claimed[MAX_LANES]  # the latest phase whose job for that lane was taken


cdef inline Py_ssize_t take_job(Steps* steps, Py_ssize_t n_lanes, Py_ssize_t home) noexcept nogil:
    """Wait for a lane with a job, trying `home` first, whose rows this core holds. Or ENDED."""
    cdef int64_t phase, n_waits
    cdef Py_ssize_t i, lane
    while True:
        phase, n_waits = atomic_load(&steps.phase, IN_ORDER), 0
        if phase == ENDED:
            return ENDED
        for i in range(n_lanes):
            lane = (home + i) % n_lanes
            if atomic_load(&steps.claimed[lane], IN_ORDER) == phase - 1 and replace(
                &steps.claimed[lane], phase - 1, phase
            ):
                return lane
        while atomic_load(&steps.phase, IN_ORDER) == phase:
            n_waits += 1
            if n_waits < YIELDS_BEFORE_A_NAP:
                yield_thread()
            else:
                nap()


cdef inline void end_job(Steps* steps, Py_ssize_t n_lanes, Round round) noexcept nogil:
    """The last job of a phase begins the next. A step that is cut short is never merged."""
    cdef int64_t phase = atomic_load(&steps.phase, IN_ORDER)
    if fetch_add(&steps.n_jobs_done, 1, IN_ORDER) + 1 < phase * n_lanes:
        return
    if phase % 2:
        if phase > 1:
            round.n_pieces_merged = steps.first_piece + n_lanes * round.pieces_per_chunk
            round.close_chunk()
        steps.first_piece = round.open_chunk(n_lanes)
        phase = ENDED if steps.first_piece < 0 else phase + 1
    elif atomic_load(&round.is_cancelled, IN_ORDER):
        round.close_chunk()
        phase = ENDED
    else:
        phase += 1
    atomic_store(&steps.phase, phase, IN_ORDER)
