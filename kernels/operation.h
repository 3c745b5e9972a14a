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
 * An operation whose rounds each need all of the round before has the body `name_point(args, round,
 * item)` and ends with IN_ROUNDS(name). `run_name(backend, rounds, items, &args)` is one launch.
 *
 * An operation on the items of a list gives `scale_item(a, index)` and ends with FOR_EACH_ITEM. Its
 * box is `item_box(count)`.
 *
 * A short operation that ends with EARLY_FOR_EACH_ITEM starts before the last one has ended. Its
 * body reads what lasts, and then calls await_earlier_kernels().
 *
 * List the header under `operations` in local.mk. Make then compiles its loops and its kernels.
 */
#ifndef KERNELS_OPERATION_H
#define KERNELS_OPERATION_H

#include "backend.h"
#include "early_start.h"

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

/* IF_COMPILED(macro) is `macro` in the header that OPERATIONS names, which is included at level 1,
 * and SKIPPED elsewhere. So one such header may include another, and each operation is still
 * defined once. */
#ifdef OPERATIONS
#define COMPILED_AT_1(macro) ~, macro
#endif
#define SKIPPED(...)
#define SECOND_OF(first, second, ...) second
#define SECOND_EXPANDED(...) SECOND_OF(__VA_ARGS__)
#define IF_COMPILED_PASTED(level, macro) SECOND_EXPANDED(COMPILED_AT_##level(macro), SKIPPED, ~)
#define IF_COMPILED_AT(level, macro) IF_COMPILED_PASTED(level, macro)
#define IF_COMPILED(macro) IF_COMPILED_AT(__INCLUDE_LEVEL__, macro)

#define FOR_EACH_SIGNATURE(function, name)                                                         \
    void function(struct backend *backend, poisson_box box, const struct name##_args *args)

#define REDUCTION_SIGNATURE(function, name)                                                        \
    void function(struct backend *backend, poisson_box box, const struct name##_args *args,        \
                  double *results)

#define FOR_POINTS(name, early)                                                                    \
    OPERATION_LINKAGE FOR_EACH_SIGNATURE(cpu_##name, name);                                        \
    OPERATION_LINKAGE FOR_EACH_SIGNATURE(cuda_##name, name);                                       \
    static inline FOR_EACH_SIGNATURE(run_##name, name) {                                           \
        ON_BACKEND(backend, name)(backend, box, args);                                             \
    }                                                                                              \
    IF_COMPILED(DEFINE_FOR_EACH)(name, early)

#define FOR_EACH_POINT(name) FOR_POINTS(name, false)

#define ROUNDS_SIGNATURE(function, name)                                                           \
    void function(struct backend *backend, int rounds, int items, const struct name##_args *args)

#define IN_ROUNDS(name)                                                                            \
    OPERATION_LINKAGE ROUNDS_SIGNATURE(cpu_##name, name);                                          \
    OPERATION_LINKAGE ROUNDS_SIGNATURE(cuda_##name, name);                                         \
    static inline ROUNDS_SIGNATURE(run_##name, name) {                                             \
        ON_BACKEND(backend, name)(backend, rounds, items, args);                                   \
    }                                                                                              \
    IF_COMPILED(DEFINE_ROUNDS)(name)

#define FOR_ITEMS(name, early)                                                                     \
    POISSON_INLINE void name##_point(const struct name##_args *a, int x, int y, int z) {           \
        (void)y, (void)z;                                                                          \
        name##_item(a, x);                                                                         \
    }                                                                                              \
    FOR_POINTS(name, early)

#define FOR_EACH_ITEM(name) FOR_ITEMS(name, false)
#define EARLY_FOR_EACH_ITEM(name) FOR_ITEMS(name, true)

POISSON_INLINE poisson_box item_box(int count) {
    const poisson_box box = {{0, 0, 0}, {count, 1, 1}};
    return box;
}

#define DECLARE_REDUCTION(name)                                                                    \
    OPERATION_LINKAGE REDUCTION_SIGNATURE(cpu_##name, name);                                       \
    OPERATION_LINKAGE REDUCTION_SIGNATURE(cuda_##name, name);                                      \
    static inline REDUCTION_SIGNATURE(run_##name, name) {                                          \
        ON_BACKEND(backend, name)(backend, box, args, results);                                    \
    }

#define REDUCE_OVER_POINTS(name, count, largest)                                                   \
    DECLARE_REDUCTION(name) IF_COMPILED(DEFINE_REDUCTION)(name, count, largest)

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
