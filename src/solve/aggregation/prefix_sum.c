#include "solve/aggregation/prefix_sum.h"

#include "operations/prefix_sum.h"

/* The sums of runs follow the values, then the sums of runs of those, and so on. */
int *prefix_sum_allocate(struct memory_pool *pool, int64_t count) {
    int64_t length = count + 1;
    for (int64_t values = count + 1; values > PREFIX_RUN; length += values)
        values = divide_up(values, PREFIX_RUN);
    return pool_allocate(pool, (size_t)length * sizeof(int));
}

/* NOLINTNEXTLINE(misc-no-recursion): each call has a 32nd of the values. */
static void scan(struct backend *backend, int *values, int count) {
    const struct prefix_runs runs = {values, count, values + count};
    const int run_count = (int)divide_up(count, PREFIX_RUN);
    if (run_count > 1) {
        run_sum_runs(backend, item_box(run_count), &(struct sum_runs_args){runs});
        scan(backend, runs.sums, run_count);
    }
    run_scan_runs(backend, item_box(run_count), &(struct scan_runs_args){runs});
}

void prefix_sum(struct backend *backend, int *counts, int count) {
    scan(backend, counts, count + 1);
}
