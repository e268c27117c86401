/* Vector primitives on the vector extensions of GCC and Clang. The compiler's
   flags pick the width, and `+ - * /` work on `vec` as they do on floats. */
#pragma once
#include <stdint.h>

#ifndef LANES
#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif
#endif

/* Floats that store_sums writes: six sums, then zeros. */
#define SLOT (LANES < 8 ? 8 : LANES)

/* `cdef inline` must really inline: that turns its constant arguments into
   unrolled loops over registers. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef float loose_vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t lane_mask __attribute__((vector_size(4 * LANES)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (lane_mask){__VA_ARGS__})
#endif

static CYTHON_INLINE vec load(const float *from) { return *(const loose_vec *)from; }
static CYTHON_INLINE void store(float *to, vec value) { *(loose_vec *)to = value; }
static CYTHON_INLINE vec splat(float value) { return value - (vec){0}; }
static CYTHON_INLINE vec magnitude(vec value) { return (vec)((lane_mask)value & INT32_MAX); }
static CYTHON_INLINE void prefetch(const void *address) { __builtin_prefetch(address, 1); }

/* Hides how an address was made, or GCC keeps a register for each offset from it. */
static CYTHON_INLINE float *opaque(float *address) {
    __asm__("" : "+r"(address));
    return address;
}

/* Lane by lane, a < b ? then : otherwise. */
static CYTHON_INLINE vec if_less(vec a, vec b, vec then, vec otherwise) {
    lane_mask less = a < b;
    return (vec)((less & (lane_mask)then) | (~less & (lane_mask)otherwise));
}

#if LANES == 8 && defined(__AVX__)
#include <immintrin.h>
#define smaller _mm256_min_ps
#define larger _mm256_max_ps
#else
static CYTHON_INLINE vec smaller(vec a, vec b) { return if_less(a, b, a, b); }
static CYTHON_INLINE vec larger(vec a, vec b) { return if_less(b, a, a, b); }
#endif

/* In each group of four lanes: a0+a1, a2+a3, b0+b1, b2+b3. */
#define QUAD(i) i, i + 2, LANES + i, LANES + i + 2
static CYTHON_INLINE vec add_neighbours(vec a, vec b) {
#if LANES == 4
    return SHUFFLE(a, b, QUAD(0)) + SHUFFLE(a, b, QUAD(1));
#elif LANES == 8
    return SHUFFLE(a, b, QUAD(0), QUAD(4)) + SHUFFLE(a, b, QUAD(1), QUAD(5));
#else
    return SHUFFLE(a, b, QUAD(0), QUAD(4), QUAD(8), QUAD(12)) +
           SHUFFLE(a, b, QUAD(1), QUAD(5), QUAD(9), QUAD(13));
#endif
}

/* to[i] = the sum of the lanes of six[i]. */
#define RUN(i) i, i + 1, i + 2, i + 3
static CYTHON_INLINE void store_sums(float *to, const vec *six) {
    vec zero = {0};
    vec p = add_neighbours(add_neighbours(six[0], six[1]), add_neighbours(six[2], six[3]));
    vec q = add_neighbours(add_neighbours(six[4], six[5]), zero);
#if LANES == 4
    store(to, p);
    store(to + 4, q);
#elif LANES == 8
    store(to, SHUFFLE(p, q, RUN(0), RUN(12)) + SHUFFLE(p, q, RUN(4), RUN(8)));
#else
    vec r = SHUFFLE(p, q, RUN(0), RUN(16), RUN(4), RUN(20)) +
            SHUFFLE(p, q, RUN(8), RUN(24), RUN(12), RUN(28));
    store(to, SHUFFLE(r, zero, RUN(0), RUN(4), RUN(16), RUN(20)) +
              SHUFFLE(r, zero, RUN(8), RUN(12), RUN(16), RUN(20)));
#endif
}
