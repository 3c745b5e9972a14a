/* Compiles the stages in both precisions. Define INSTRUCTIONS as the attribute that selects an
 * instruction set, and LOOPS as the stem of the tables' names. If a register holds a whole cache
 * line, define SHIFT_LANES(low, high, first) too: the lanes from `first` on of two joined ones. */
#include "cpu/wavefront/stage.h"
#include "cpu/wavefront/taps.h"

#ifdef __clang__
/* Sanitizers keep loops from vectorising, which is no fault. */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

enum { LONG_ROW_VECTORS = 16 };

#define TYPED(name) POISSON_TYPED(name)
#define LANES ((int)(CACHE_LINE / sizeof(REAL)))

/* Runs `statement` for each `x` from `lo` to `hi - 1`, in whole vectors. The first and the last
 * overlap their aligned neighbours, so the statement must not read what it writes. */
#define ACROSS(x, lo, hi, statement)                                                               \
    do {                                                                                           \
        const int64_t first_ = (lo), end_ = (hi), last_ = end_ - LANES;                            \
        if (last_ < first_) {                                                                      \
            for (int64_t x = first_; (x) < end_; (x)++) {                                          \
                __asm__ volatile(""); /* Vectorising so short a loop would only add code. */       \
                statement;                                                                         \
            }                                                                                      \
            break;                                                                                 \
        }                                                                                          \
        if (first_ & (LANES - 1))                                                                  \
            ONE_VECTOR(x, first_, statement)                                                       \
        for (int64_t at_ = (first_ + LANES - 1) & -LANES; at_ <= last_; at_ += LANES)              \
            ONE_VECTOR(x, at_, statement)                                                          \
        if (last_ & (LANES - 1))                                                                   \
            ONE_VECTOR(x, last_, statement)                                                        \
    } while (0)

#define ONE_VECTOR(x, start, statement)                                                            \
    _Pragma("omp simd") for (int lane_ = 0; lane_ < LANES; lane_++) {                              \
        const int64_t x = (start) + lane_;                                                         \
        statement;                                                                                 \
    }

#define REAL double
#define POISSON_SUFFIX f64
#include "cpu/wavefront/table.h"

#define REAL float
#define POISSON_SUFFIX f32
#include "cpu/wavefront/table.h"
