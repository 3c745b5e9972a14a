/* Operations on every point of a box, written once for both back ends.
 *
 * A header under operations/ gives, for an operation `scale`, a `struct scale_args` and
 *
 *     POISSON_INLINE void scale_point(const struct scale_args *a, int x, int y, int z) { ... }
 *     FOR_EACH_POINT(scale)
 *
 * and callers get `run_scale(backend, box, &args)`. A reduction's body also takes `double *terms`,
 * which arrive as the identity; it ends with SUM_OVER_POINTS(name, count) or MAX_OVER_POINTS, and
 * `run_name(backend, box, &args, results)` leaves `count` results in the back end's memory. They
 * are the same from run to run, and a NaN survives. A box may be empty.
 *
 * One file under cpu/ includes "cpu/operation.h" and then that header, and one under cuda/ does
 * the same with "cuda/operation.cuh". That compiles the loops and the kernels.
 */
#ifndef KERNELS_OPERATION_H
#define KERNELS_OPERATION_H

#include "backend.h"

enum { MAX_REDUCTION_TERMS = 8 };

#ifdef __cplusplus
#define OPERATION_LINKAGE extern "C"
#else
#define OPERATION_LINKAGE
#endif

#ifdef HAVE_CUDA
#define ON_BACKEND(backend, name)                                                                  \
    ((backend)->device.backend == POISSON_CUDA ? cuda_##name : cpu_##name)
#else
#define ON_BACKEND(backend, name) cpu_##name
#endif

#ifndef DEFINE_FOR_EACH
#define DEFINE_FOR_EACH(name)
#define DEFINE_REDUCTION(name, count, largest)
#endif

#define FOR_EACH_SIGNATURE(function, name)                                                         \
    void function(struct backend *backend, poisson_box box, const struct name##_args *args)

#define REDUCTION_SIGNATURE(function, name)                                                        \
    void function(struct backend *backend, poisson_box box, const struct name##_args *args,        \
                  double *results)

#define FOR_EACH_POINT(name)                                                                       \
    OPERATION_LINKAGE FOR_EACH_SIGNATURE(cpu_##name, name);                                        \
    OPERATION_LINKAGE FOR_EACH_SIGNATURE(cuda_##name, name);                                       \
    static inline FOR_EACH_SIGNATURE(run_##name, name) {                                           \
        ON_BACKEND(backend, name)(backend, box, args);                                             \
    }                                                                                              \
    DEFINE_FOR_EACH(name)

#define REDUCE_OVER_POINTS(name, count, largest)                                                   \
    OPERATION_LINKAGE REDUCTION_SIGNATURE(cpu_##name, name);                                       \
    OPERATION_LINKAGE REDUCTION_SIGNATURE(cuda_##name, name);                                      \
    static inline REDUCTION_SIGNATURE(run_##name, name) {                                          \
        ON_BACKEND(backend, name)(backend, box, args, results);                                    \
    }                                                                                              \
    DEFINE_REDUCTION(name, count, largest)

#define SUM_OVER_POINTS(name, count) REDUCE_OVER_POINTS(name, count, false)
#define MAX_OVER_POINTS(name, count) REDUCE_OVER_POINTS(name, count, true)

/* The identity of a reduction, and how it joins two values. */
POISSON_INLINE double reduction_identity(bool largest) {
    return largest ? -HUGE_VAL : 0.0;
}

POISSON_INLINE double reduction_join(bool largest, double a, double b) {
    return poisson_combine(largest ? POISSON_MEASURE_MAX_CHANGE : POISSON_MEASURE_CHANGE, a, b);
}

#endif
