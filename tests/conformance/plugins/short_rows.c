/* A plugin that leaves out the points from x = 16 on. */
#include "plain.h"

static const char *relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    poisson_pass shortened = *pass;
    if (shortened.box.hi[0] > 16)
        shortened.box.hi[0] = 16;
    return plain_relax(plan, &shortened, partials);
}

static const poisson_strategy short_rows = PLAIN_TABLE("short_rows", relax);

POISSON_PLUGIN(&short_rows);
