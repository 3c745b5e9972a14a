/* The simplest strategy, for plugins that get something else wrong. */
#ifndef TESTS_CONFORMANCE_PLUGINS_PLAIN_H
#define TESTS_CONFORMANCE_PLUGINS_PLAIN_H

#include <poisson_strategy.h>

static bool plain_query(const poisson_request *request, poisson_offer *offer) {
    (void)request;
    *offer = (poisson_offer){.block = {1, 1, 1}, .depth = 1, .partials = 1};
    return true;
}

static const char *plain_relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    (void)plan;
    *partials = 1;
    if (*pass->stop)
        return NULL;
    double part = 0.0;
    for (int z = pass->box.lo[2]; z < pass->box.hi[2]; z++)
        for (int y = pass->box.lo[1]; y < pass->box.hi[1]; y++)
            for (int x = pass->box.lo[0]; x < pass->box.hi[0]; x++)
                part = poisson_combine(pass->measure, part, poisson_sweep_point(pass, x, y, z));
    if (pass->measure != POISSON_MEASURE_NONE)
        pass->partials[0] = part;
    return NULL;
}

#define PLAIN_TABLE(word, entry)                                                                   \
    { .size = sizeof(poisson_strategy), .name = (word), .query = plain_query, .relax = (entry) }

#endif
