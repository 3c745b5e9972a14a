/* What `poisson bench` runs besides the strategies: its data, its triads and its reference. */
#ifndef KERNELS_OPERATIONS_BENCH_H
#define KERNELS_OPERATIONS_BENCH_H

#include "operation.h"
#include <string.h>

#include "array.h"
#include "scramble.h"

/* Values within 1 of `mean` that depend on seed and place alone; 0 at fixed points. */
struct fill_noise_args {
    poisson_layout layout;
    struct array array;
    const uint16_t *region; /* Or NULL. */
    uint64_t seed;
    double mean;
};

POISSON_INLINE void fill_noise_point(const struct fill_noise_args *a, int x, int y, int z) {
    const int64_t at = poisson_offset(&a->layout, x, y, z);
    const double noise = random_between(at + (a->seed << 48), -1, 1);
    array_set(a->array, at, a->region && a->region[at] ? 0.0 : a->mean + noise);
}
FOR_EACH_POINT(fill_noise)

/* Two sums over hashes of each value's bits and place. The terms are small whole numbers, so the
 * sums are exact in any order, and two fields can be compared without room for both. */
struct fingerprint_args {
    poisson_layout layout;
    struct array array;
};

POISSON_INLINE void fingerprint_point(const struct fingerprint_args *a, int x, int y, int z,
                                      double *terms) {
    const int64_t at = poisson_offset(&a->layout, x, y, z);
    const double value = array_get(a->array, at);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t hash = scramble(bits + scramble(at));
    terms[0] = (int)(hash & 0xFFFFF);
    terms[1] = (int)(hash >> 44);
}
SUM_OVER_POINTS(fingerprint, 2)

/* One sweep, point by point, with no strategy. */
struct plain_sweep_args {
    poisson_pass pass;
};

POISSON_INLINE void plain_sweep_point(const struct plain_sweep_args *a, int x, int y, int z) {
    poisson_sweep_point(&a->pass, x, y, z);
}
FOR_EACH_POINT(plain_sweep)

/* The triads work on dense rows, and a point of theirs is a pack: the most that one load takes. */
enum { TRIAD_ROW_BYTES = 1 << 14, TRIAD_PACK_BYTES = 16 };

struct triad {
    void *a;
    const void *b, *c;
    double s;
};

#define TRIAD(name, real, power_of_c)                                                              \
    struct name##_args {                                                                           \
        struct triad of;                                                                           \
    };                                                                                             \
    struct __attribute__((aligned(TRIAD_PACK_BYTES))) name##_pack {                                \
        real values[TRIAD_PACK_BYTES / sizeof(real)];                                              \
    };                                                                                             \
    POISSON_INLINE void name##_point(const struct name##_args *a, int x, int y, int z) {           \
        const int64_t at = x + (int64_t)(y + z) * (TRIAD_ROW_BYTES / TRIAD_PACK_BYTES);            \
        const struct name##_pack factors = ((const struct name##_pack *)a->of.c)[at];              \
        struct name##_pack sums = ((const struct name##_pack *)a->of.b)[at];                       \
        for (size_t i = 0; i < TRIAD_PACK_BYTES / sizeof(real); i++) {                             \
            const real c = factors.values[i];                                                      \
            sums.values[i] += (real)a->of.s * (power_of_c);                                        \
        }                                                                                          \
        ((struct name##_pack *)a->of.a)[at] = sums;                                                \
    }                                                                                              \
    FOR_EACH_POINT(name)

TRIAD(triad_f64, double, c)
TRIAD(triad_f32, float, c)
TRIAD(cube_triad_f64, double, c *c *c)
TRIAD(cube_triad_f32, float, c *c *c)
TRIAD(power_triad_f64, double, pow(c, 3.75))
TRIAD(power_triad_f32, float, powf(c, 3.75F))

/* The largest relative error of a triad, against float64 arithmetic that calls no pow(). */
struct triad_error_args {
    poisson_layout layout;
    struct array a, b, c;
    double s, power; /* 1, 3 or 3.75. */
};

POISSON_INLINE void triad_error_point(const struct triad_error_args *a, int x, int y, int z,
                                      double *terms) {
    const int64_t at = poisson_offset(&a->layout, x, y, z);
    const double c = array_get(a->c, at), cube = c * c * c;
    const double power = a->power == 1 ? c : a->power == 3 ? cube : cube * sqrt(sqrt(cube));
    terms[0] = fabs(array_get(a->a, at) / (array_get(a->b, at) + a->s * power) - 1);
}
MAX_OVER_POINTS(triad_error, 1)

#endif
