/* `per_row` on the CPU: one sweep u += step (b - A u), with a "thread" for each row. Those of a
 * block run one after another. */
#include "cpu/blocks.h"

POISSON_INLINE double row_block(const poisson_pass *pass, poisson_precision precision,
                                int dimensions, int64_t block) {
    double part = 0.0;
    for (int thread = 0; thread < pass->block[0]; thread++)
        part = poisson_combine(
            pass->measure, part,
            per_row_thread(pass, precision, pass->stencil.form, dimensions, block, thread));
    return part;
}

DEFINE_BLOCK_WALKS(row_block)

static bool query(const poisson_request *request, poisson_offer *offer) {
    const bool accepted = offer_row_block(request, 8, offer);
    offer->partials = MAX_PIECES;
    return accepted;
}

static const char *relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    (void)plan;
    *partials = walk_blocks(pass, per_row_blocks(pass->box, pass->block[0]),
                            FASTEST_FORM(cpu_capability(), row_block));
    return NULL;
}

const poisson_strategy cpu_per_row = {.size = sizeof(poisson_strategy),
                                      .name = "per_row",
                                      .summary = "one thread for each row",
                                      .backend = POISSON_CPU,
                                      .options = POISSON_USES_BLOCK,
                                      .query = query,
                                      .relax = relax};
