/* The functions for the table in doc/write-a-strategy.md: one thread, from the far corner. */
#include <poisson_strategy.h>

static bool query(const poisson_request *request, poisson_offer *offer) {
    (void)request;
    *offer = (poisson_offer){.block = {1, 1, 1}, .depth = 1, .partials = 1};
    return true;
}

static const char *relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    (void)plan;
    *partials = 1;
    if (*pass->stop)
        return NULL;
    double measure = 0;
    for (int z = pass->box.hi[2]; z-- > pass->box.lo[2];)
        for (int y = pass->box.hi[1]; y-- > pass->box.lo[1];)
            for (int x = pass->box.hi[0]; x-- > pass->box.lo[0];)
                measure =
                    poisson_combine(pass->measure, measure, poisson_sweep_point(pass, x, y, z));
    if (pass->measure != POISSON_MEASURE_NONE)
        pass->partials[0] = measure;
    return NULL;
}
