/* Times bare sweeps. All variants work on the arrays of one set-up. */
#ifndef BENCH_SWEEPS_H
#define BENCH_SWEEPS_H

#include "bench/variants.h"

/* Publishes a result for each variant, after comparing its bits with those of plain sweeps. */
bool time_sweeps(struct comparison *comparison);

#endif
