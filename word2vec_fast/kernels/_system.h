/* What compiled code asks of the system and of the processor. */
#pragma once
#include <stdint.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOMINMAX
#include <io.h>
#include <windows.h>

static inline int64_t read_at(int file, void *to, int64_t n_bytes, int64_t offset) {
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD n_read, most = n_bytes < 1 << 30 ? (DWORD)n_bytes : 1 << 30;
    return ReadFile((HANDLE)_get_osfhandle(file), to, most, &n_read, &place) ? (int64_t)n_read : -1;
}
static inline void yield_thread(void) { SwitchToThread(); }
static inline void nap(void) { Sleep(1); }
#else
#include <sched.h>
#include <unistd.h>

static inline int64_t read_at(int file, void *to, int64_t n_bytes, int64_t offset) {
    return pread(file, to, n_bytes < 1 << 30 ? n_bytes : 1 << 30, offset);
}
static inline void yield_thread(void) { sched_yield(); }
static inline void nap(void) { usleep(1000); }
#endif

#ifdef __x86_64__
#include <cpuid.h>

/* Not __builtin_cpu_supports, which needs a run-time library that some compilers lack. */
static inline int vector_level(void) {
    unsigned a, b, c, d, saved, needed = bit_FMA | bit_OSXSAVE | bit_AVX;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & needed) != needed) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0)); /* registers that the system saves */
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2) || (saved & 6) != 6) return 0;
    return (b & bit_AVX512F) && (saved & 0xE0) == 0xE0 ? 2 : 1;
}
#else
static inline int vector_level(void) { return 0; }
#endif
