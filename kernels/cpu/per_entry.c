/* `per_entry` on the CPU: one sweep u += step (b - A u), with a "thread" for each point. Those of a
 * block run one after another. */
#include "cpu/blocks.h"

POISSON_INLINE double entry_block(const poisson_pass *pass, poisson_precision precision,
                                  int dimensions, int64_t number) {
    const struct index3 block = block_at(blocks_over(pass->box, pass->block), number);
    double part = 0.0;
    struct index3 thread;
    for (thread.z = 0; thread.z < pass->block[2]; thread.z++)
        for (thread.y = 0; thread.y < pass->block[1]; thread.y++)
            for (thread.x = 0; thread.x < pass->block[0]; thread.x++)
                part = poisson_combine(pass->measure, part,
                                       per_entry_thread(pass, precision, pass->stencil.form,
                                                        dimensions, block, thread));
    return part;
}

DEFINE_BLOCK_WALKS(entry_block)

static bool query(const poisson_request *request, poisson_offer *offer) {
    const bool accepted = offer_block(request, (const int[]){32, 8, 1}, offer);
    offer->partials = MAX_PIECES;
    return accepted;
}

static const char *relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    (void)plan;
    *partials = walk_blocks(pass, index3_count(blocks_over(pass->box, pass->block)),
                            FASTEST_FORM(cpu_capability(), entry_block));
    return NULL;
}

const poisson_strategy cpu_per_entry = {.size = sizeof(poisson_strategy),
                                        .name = "per_entry",
                                        .summary = "one thread for each point",
                                        .backend = POISSON_CPU,
                                        .options = POISSON_USES_BLOCK,
                                        .query = query,
                                        .relax = relax};
