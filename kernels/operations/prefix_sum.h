/* The two passes of a prefix sum over counts: reduce runs of them, and later scan each run.
 * Sums stop at INT_MAX, so that an overflow shows in the total. */
#ifndef KERNELS_OPERATIONS_PREFIX_SUM_H
#define KERNELS_OPERATIONS_PREFIX_SUM_H

#include <limits.h>

#include "array.h"
#include <operation.h>

enum { PREFIX_RUN = 32 };

struct prefix_runs {
    int *values;
    int count;
    int *sums; /* One for each run of PREFIX_RUN values. */
};

POISSON_INLINE int saturated_sum(int a, int b) {
    return a > INT_MAX - b ? INT_MAX : a + b;
}

POISSON_INLINE int run_length(const struct prefix_runs *runs, int run) {
    const int left = runs->count - run * PREFIX_RUN;
    return left < PREFIX_RUN ? left : PREFIX_RUN;
}

/* ---- Writes the sum of each run. ---- */

struct sum_runs_args {
    struct prefix_runs runs;
};

POISSON_INLINE void sum_runs_item(const struct sum_runs_args *a, int run) {
    int sum = 0;
    for (int i = 0; i < run_length(&a->runs, run); i++)
        sum = saturated_sum(sum, a->runs.values[run * PREFIX_RUN + i]);
    a->runs.sums[run] = sum;
}

FOR_EACH_ITEM(sum_runs)

/* ---- Replaces each value by the sum of those before it, given that of the earlier runs. ---- */

struct scan_runs_args {
    struct prefix_runs runs;
};

POISSON_INLINE void scan_runs_item(const struct scan_runs_args *a, int run) {
    int sum = run > 0 ? a->runs.sums[run] : 0;
    for (int i = 0; i < run_length(&a->runs, run); i++) {
        int *value = &a->runs.values[run * PREFIX_RUN + i];
        const int next = saturated_sum(sum, *value);
        *value = sum;
        sum = next;
    }
}

FOR_EACH_ITEM(scan_runs)

#endif
