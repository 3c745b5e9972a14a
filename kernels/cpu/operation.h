/* Turns the body of an operation into CPU loops.
 *
 * Each loop works on its own copy of the arguments, which no store can alias. It vectorises if
 * the body has no branches but those on the arguments, and few of those.
 */
#ifndef KERNELS_CPU_OPERATION_H
#define KERNELS_CPU_OPERATION_H

#include "../operation.h"
#include "cpu/team.h"

/* A reduction keeps this many running results, so that it vectorises in one fixed order. */
enum { REDUCTION_LANES = 64 };

typedef void for_each_loop(poisson_box piece, const void *args);
typedef void reduction_loop(poisson_box piece, const void *args, double *results);

void cpu_for_each(const struct backend *backend, poisson_box box, for_each_loop *loop,
                  const void *args);
/* The first `sums` of the terms are summed, and the others maximised. */
void cpu_reduce(const struct backend *backend, poisson_box box, reduction_loop *loop,
                const void *args, int count, int sums, double *results);

#define DEFINE_FOR_EACH_LOOP(function, name)                                                       \
    static void function(poisson_box piece, const void *shared) {                                  \
        const struct name##_args args = *(const struct name##_args *)shared;                       \
        for (int z = piece.lo[2]; z < piece.hi[2]; z++)                                            \
            for (int y = piece.lo[1]; y < piece.hi[1]; y++) {                                      \
                INDEPENDENT_ROUNDS                                                                 \
                for (int x = piece.lo[0]; x < piece.hi[0]; x++)                                    \
                    name##_point(&args, x, y, z);                                                  \
            }                                                                                      \
    }

#define DEFINE_FOR_EACH(name, early)                                                               \
    DEFINE_FOR_EACH_LOOP(name##_portable, name)                                                    \
    FOR_AVX2 DEFINE_FOR_EACH_LOOP(name##_avx2, name) FOR_EACH_SIGNATURE(cpu_##name, name) {        \
        cpu_for_each(backend, box, FASTEST_FORM(backend->device.capability, name), args);          \
    }

/* The items lie along x, and y is the round. */
#define DEFINE_ROUND_LOOP(function, name)                                                          \
    static void function(poisson_box piece, const void *shared) {                                  \
        const struct name##_args args = *(const struct name##_args *)shared;                       \
        for (int item = piece.lo[0]; item < piece.hi[0]; item++)                                   \
            name##_point(&args, piece.lo[1], item);                                                \
    }

#define DEFINE_ROUNDS(name)                                                                        \
    DEFINE_ROUND_LOOP(name##_portable, name)                                                       \
    FOR_AVX2 DEFINE_ROUND_LOOP(name##_avx2, name) ROUNDS_SIGNATURE(cpu_##name, name) {             \
        for (int round = 0; round < rounds; round++)                                               \
            cpu_for_each(backend, (poisson_box){{0, round, 0}, {items, round + 1, 1}},             \
                         FASTEST_FORM(backend->device.capability, name), args);                    \
    }

#define DEFINE_REDUCTION_LOOP(function, name, count, sums)                                         \
    static void function(poisson_box piece, const void *shared, double *results) {                 \
        const struct name##_args args = *(const struct name##_args *)shared;                       \
        double lanes[count][REDUCTION_LANES];                                                      \
        lanes_clear(lanes, count, sums);                                                           \
        for (int z = piece.lo[2]; z < piece.hi[2]; z++)                                            \
            for (int y = piece.lo[1]; y < piece.hi[1]; y++)                                        \
                for (int x = piece.lo[0]; x < piece.hi[0]; x += REDUCTION_LANES) {                 \
                    const int used = lanes_used(piece.hi[0] - x);                                  \
                    INDEPENDENT_ROUNDS                                                             \
                    for (int lane = 0; lane < used; lane++) {                                      \
                        double terms[count];                                                       \
                        terms_clear(terms, count, sums);                                           \
                        name##_point(&args, x + lane, y, z, terms);                                \
                        lanes_add(lanes, lane, terms, count, sums);                                \
                    }                                                                              \
                }                                                                                  \
        lanes_join(lanes, count, sums, results);                                                   \
    }

#define DEFINE_REDUCTION(name, count, largest) DEFINE_JOINING(name, count, (largest) ? 0 : (count))

#define DEFINE_JOINING(name, count, sums)                                                          \
    DEFINE_REDUCTION_LOOP(name##_portable, name, count, sums)                                      \
    FOR_AVX2 DEFINE_REDUCTION_LOOP(name##_avx2, name, count, sums)                                 \
        REDUCTION_SIGNATURE(cpu_##name, name) {                                                    \
        cpu_reduce(backend, box, FASTEST_FORM(backend->device.capability, name), args, count,      \
                   sums, results);                                                                 \
    }

POISSON_INLINE void terms_clear(double *terms, int count, int sums) {
    for (int term = 0; term < count; term++)
        terms[term] = reduction_identity(term >= sums);
}

POISSON_INLINE int lanes_used(int points_left) {
    return points_left < REDUCTION_LANES ? points_left : REDUCTION_LANES;
}

POISSON_INLINE void lanes_clear(double lanes[][REDUCTION_LANES], int count, int sums) {
    for (int term = 0; term < count; term++)
        terms_clear(lanes[term], REDUCTION_LANES, term < sums ? REDUCTION_LANES : 0);
}

POISSON_INLINE void lanes_add(double lanes[][REDUCTION_LANES], int lane, const double *terms,
                              int count, int sums) {
    for (int term = 0; term < count; term++)
        lanes[term][lane] = reduction_join(term >= sums, lanes[term][lane], terms[term]);
}

POISSON_INLINE void lanes_join(double lanes[][REDUCTION_LANES], int count, int sums,
                               double *results) {
    for (int term = 0; term < count; term++) {
        double *lane = lanes[term];
        for (int half = REDUCTION_LANES / 2; half > 0; half /= 2)
            for (int at = 0; at < half; at++)
                lane[at] = reduction_join(term >= sums, lane[at], lane[at + half]);
        results[term] = lane[0];
    }
}

#endif
