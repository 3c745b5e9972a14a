/* The strategies, blocks and depths to try on one problem. */
#ifndef BENCH_VARIANTS_H
#define BENCH_VARIANTS_H

#include "api/access.h"
#include "bench/timing.h"

struct variant {
    const poisson_strategy *named; /* NULL for "auto". */
    int block[3], depth;           /* The wishes; 0 leaves them to the strategy. */
    struct plan plan;              /* Chosen, not created. */
    char kernel[256];              /* The .cfg line that selects it. */
};

/* One problem and its variants. */
struct comparison {
    struct bench *bench;
    struct borrowed_run run;
    poisson_timing blank; /* What its results have in common. */
    struct variant *variants;
    int count;
};

/* Lists those that differ, to be freed with free(). A refused wish is published as skipped. */
bool list_variants(struct comparison *comparison);

/* A variant's result, with no figures yet. */
poisson_timing variant_timing(const struct comparison *comparison, const struct variant *variant);

/* The data that all variants get: values between -1 and 1 for an array of the run, halo included.
 */
enum noise_seed { SOURCE_SEED = 1, FIELD_SEED, STALE_SEED };
void fill_with_noise(const struct borrowed_run *run, struct array array, enum noise_seed seed);

#endif
