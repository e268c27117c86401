/* The three system calls that compiled loops make. */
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
