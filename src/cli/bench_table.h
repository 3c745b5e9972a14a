/* The results of poisson bench on standard output, as they come. */
#ifndef CLI_BENCH_TABLE_H
#define CLI_BENCH_TABLE_H

#include <jansson.h>
#include <stdbool.h>

#include "poisson_bench.h"

/* Start with all zeros but for the first two. */
struct bench_table {
    bool json, quiet;
    int rows;
    bool has_heading; /* That of the rows after the triads. */
    /* Of the file's problem: the best right variant, and the first, which is "auto" if that ran. */
    char fastest[256];
    double fastest_seconds, auto_seconds;
    /* For JSON, which is printed at the end. */
    poisson_backend backend;
    int threads;
    json_t *device, *results;
};

/* A poisson_timing_callback. */
int bench_table_add(void *table, const poisson_timing *timing);

/* Returns the exit status. */
int bench_table_end(const struct bench_table *table, bool ok);

#endif
