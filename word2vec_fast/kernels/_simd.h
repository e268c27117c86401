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

#if LANES == 16 || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

/* Floats in a slot of store_sums: six sums, then zeros. */
#define SLOT 8
#define CACHE_LINE 16 /* floats */

#define ALWAYS_INLINE inline __attribute__((always_inline))

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef float loose_vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t lane_mask __attribute__((vector_size(4 * LANES)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (lane_mask){__VA_ARGS__})
#endif

static ALWAYS_INLINE vec load(const float *from) { return *(const loose_vec *)from; }
static ALWAYS_INLINE void store(float *to, vec value) { *(loose_vec *)to = value; }
static ALWAYS_INLINE vec splat(float value) { return value - (vec){0}; }
static ALWAYS_INLINE vec magnitude(vec value) { return (vec)((lane_mask)value & INT32_MAX); }
static ALWAYS_INLINE void prefetch(const void *address) { __builtin_prefetch(address, 0); }
/* This one takes the line away from every other core. */
static ALWAYS_INLINE void prefetch_to_write(const void *address) { __builtin_prefetch(address, 1); }

/* Hides how an address was made, or GCC keeps a register for each offset from it. */
static ALWAYS_INLINE float *opaque(float *address) {
    __asm__("" : "+r"(address));
    return address;
}

/* Loads once, where GCC would read memory again for each use. */
static ALWAYS_INLINE vec load_once(const float *from) {
    vec value = load(from);
#ifdef __AVX512F__
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* Lane by lane, a < b ? then : otherwise. */
static ALWAYS_INLINE vec if_less(vec a, vec b, vec then, vec otherwise) {
    lane_mask less = a < b;
    return (vec)((less & (lane_mask)then) | (~less & (lane_mask)otherwise));
}

#ifdef __AVX512F__
#include <immintrin.h>
#define smaller _mm512_min_ps
#define larger _mm512_max_ps
#define inverse_root _mm512_rsqrt14_ps
#define reached(value, bar) _mm512_cmp_ps_mask(value, bar, _CMP_GE_OQ)
#elif LANES == 8 && defined(__AVX__)
#include <immintrin.h>
#define smaller _mm256_min_ps
#define larger _mm256_max_ps
#define inverse_root _mm256_rsqrt_ps /* within 4e-4 */
#define reached(value, bar) _mm256_movemask_ps(_mm256_cmp_ps(value, bar, _CMP_GE_OQ))
#else
static ALWAYS_INLINE vec smaller(vec a, vec b) { return if_less(a, b, a, b); }
static ALWAYS_INLINE vec larger(vec a, vec b) { return if_less(b, a, a, b); }
static ALWAYS_INLINE vec inverse_root(vec value) {
    for (int i = 0; i < LANES; i++) value[i] = __builtin_sqrtf(value[i]);
    return 1 / value;
}
/* A bit for each lane in which value >= bar. */
static ALWAYS_INLINE unsigned reached(vec value, vec bar) {
    lane_mask is_reached = value >= bar;
    unsigned bits = 0;
    for (int i = 0; i < LANES; i++) bits |= is_reached[i] & 1 << i;
    return bits;
}
#endif

static ALWAYS_INLINE vec load_integers(const void *from) {
    return __builtin_convertvector((lane_mask)load((const float *)from), vec);
}

/* The sum of the lanes. */
static ALWAYS_INLINE float total(vec value) {
    typedef float four __attribute__((vector_size(16)));
    four parts[LANES / 4], sum;
    __builtin_memcpy(parts, &value, sizeof value);
    sum = parts[0];
    for (int i = 1; i < LANES / 4; i++) sum += parts[i];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* In each group of four lanes: a0+a1, a2+a3, b0+b1, b2+b3. */
#define QUAD(i) i, i + 2, LANES + i, LANES + i + 2
static ALWAYS_INLINE vec add_neighbours(vec a, vec b) {
#if LANES == 4
    return SHUFFLE(a, b, QUAD(0)) + SHUFFLE(a, b, QUAD(1));
#elif LANES == 8
    return SHUFFLE(a, b, QUAD(0), QUAD(4)) + SHUFFLE(a, b, QUAD(1), QUAD(5));
#else
    return SHUFFLE(a, b, QUAD(0), QUAD(4), QUAD(8), QUAD(12)) +
           SHUFFLE(a, b, QUAD(1), QUAD(5), QUAD(9), QUAD(13));
#endif
}

/* Of six vectors, the first four's and the last two's sums within each group of four lanes. */
static ALWAYS_INLINE void sum_groups(vec *to, const vec *six) {
    to[0] = add_neighbours(add_neighbours(six[0], six[1]), add_neighbours(six[2], six[3]));
    to[1] = add_neighbours(add_neighbours(six[4], six[5]), (vec){0});
}

/* Two slots: the sums of the lanes of each of first[0:6], then of second[0:6]. */
#define RUN(i) i, i + 1, i + 2, i + 3
static ALWAYS_INLINE void store_sums(float *to, const vec *first, const vec *second) {
    vec v[4];
    sum_groups(v, first);
    sum_groups(v + 2, second);
#if LANES == 4
    for (int i = 0; i < 4; i++) store(to + 4 * i, v[i]);
#elif LANES == 8
    for (int i = 0; i < 4; i += 2)
        store(to + 4 * i, SHUFFLE(v[i], v[i + 1], RUN(0), RUN(12)) +
                          SHUFFLE(v[i], v[i + 1], RUN(4), RUN(8)));
#else
#define ADD_GROUPS(a, b) (SHUFFLE(a, b, RUN(0), RUN(8), RUN(16), RUN(24)) + \
                          SHUFFLE(a, b, RUN(4), RUN(12), RUN(20), RUN(28)))
    store(to, ADD_GROUPS(ADD_GROUPS(v[0], v[1]), ADD_GROUPS(v[2], v[3])));
#endif
}
