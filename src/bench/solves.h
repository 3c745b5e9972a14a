/* Times a whole solve, or an implicit problem's first step. Each variant sets up anew. */
#ifndef BENCH_SOLVES_H
#define BENCH_SOLVES_H

#include "bench/variants.h"

/* Publishes a result for each variant, after checking its residual. */
bool time_solves(struct comparison *comparison);

#endif
