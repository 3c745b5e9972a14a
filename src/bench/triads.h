/* The speed of memory, by the triad of the STREAM benchmark, A = B + s*C; and the same with powers
 * of C, which show where arithmetic starts to cost. */
#ifndef BENCH_TRIADS_H
#define BENCH_TRIADS_H

#include "bench/timing.h"

/* Publishes a result for each formula. The back end is entered. */
bool time_triads(struct bench *bench, struct backend *backend, poisson_precision precision);

#endif
