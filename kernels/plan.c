#include <string.h>

#include "strategies.h"

/* Puts the question, without the options that the strategy does not honour. */
static bool ask(struct plan *plan, const poisson_strategy *strategy,
                const poisson_request *request) {
    *plan = (struct plan){.strategy = strategy, .request = *request};
    plan->request.size = sizeof plan->request;
    if (!(strategy->options & POISSON_USES_BLOCK))
        memset(plan->request.block, 0, sizeof plan->request.block);
    if (!(strategy->options & POISSON_USES_DEPTH))
        plan->request.depth = 0;
    if (request->max_sweeps < 1 || request->max_sweeps > POISSON_MAX_DEPTH)
        plan->request.max_sweeps = POISSON_MAX_DEPTH;
    if (plan->request.depth > plan->request.max_sweeps)
        plan->request.depth = plan->request.max_sweeps;
    const bool accepted = strategy->query(&plan->request, &plan->offer);
    plan->offer.reason[sizeof plan->offer.reason - 1] = '\0';
    return accepted;
}

#ifdef HAVE_CUDA
/* Many short rows leave most lanes of a fused tile idle. A small 3D grid stays in the cache, and
 * has too few planes for marching through them to fill the card. */
static bool is_worth_fusing(const poisson_request *request) {
    const bool solid = request->dimensions == 3;
    const int64_t rows_each =
        (int64_t)request->points[1] * request->points[2] / request->device.processors;
    /* A smoother's few sweeps gain less. */
    const bool few_sweeps = request->max_sweeps < POISSON_MAX_DEPTH;
    if (solid && rows_each * request->points[0] <= (few_sweeps ? 16384 : 4096))
        return false;
    const int shortest_row = few_sweeps ? (solid ? 20 : 12) : (solid ? 6 : 2);
    return request->points[0] >= shortest_row || rows_each <= 128;
}
#endif

static bool ask_fastest(struct plan *plan, const poisson_request *request) {
#ifdef HAVE_CUDA
    /* With one sweep a pass there is nothing to fuse, and `per_entry` is at the memory's limit. */
    if (request->device.backend == POISSON_CUDA)
        return (is_worth_fusing(request) && ask(plan, &cuda_fused, request) &&
                plan->offer.depth > 1) ||
               ask(plan, &cuda_per_entry, request);
#endif
    return ask(plan, &cpu_fused, request);
}

static void note_changes(const struct plan *plan, const poisson_request *wish,
                         const struct notes *notes) {
    const poisson_strategy *strategy = plan->strategy;
    if (wish->block[0] && !(strategy->options & POISSON_USES_BLOCK))
        note(notes, "kernel.block is not used by the strategy %s", strategy->name);
    if (wish->depth && !(strategy->options & POISSON_USES_DEPTH))
        note(notes, "kernel.depth is not used by the strategy %s", strategy->name);
    else if (wish->depth > plan->offer.depth)
        note(notes, "kernel.depth is reduced from %d to %d, the most that %s can use here",
             wish->depth, plan->offer.depth, strategy->name);
}

bool plan_choose(struct plan *plan, const poisson_strategy *named, const poisson_request *request,
                 const struct notes *notes, struct error *error) {
    const bool accepted = named ? ask(plan, named, request) : ask_fastest(plan, request);
    const poisson_offer *offer = &plan->offer;
    if (!accepted)
        return FAIL_INPUT(error, "the strategy %s declines: %s", plan->strategy->name,
                          offer->reason[0] ? offer->reason : "it gives no reason; try another");
    if (offer->depth < 1 || offer->depth > plan->request.max_sweeps || offer->partials < 1)
        return FAIL_INPUT(error,
                          "the strategy %s offers depth %d and %lld partials; its query must set a "
                          "depth from 1 to %d, and at least one partial",
                          plan->strategy->name, offer->depth, (long long)offer->partials,
                          plan->request.max_sweeps);
    note_changes(plan, request, notes);
    return true;
}

bool plan_create(struct plan *plan, struct error *error) {
    const poisson_strategy *strategy = plan->strategy;
    const char *failure =
        strategy->create ? strategy->create(&plan->request, &plan->offer, &plan->state) : NULL;
    if (failure)
        return FAIL_MACHINE(error, "the strategy %s cannot start on %s: %s", strategy->name,
                            plan->request.device.name, failure);
    plan->created = true;
    return true;
}

void plan_destroy(struct plan *plan) {
    if (plan->created && plan->strategy->destroy)
        plan->strategy->destroy(plan->state);
    plan->state = NULL;
    plan->created = false;
}

void plan_prepare(const struct plan *plan, const struct backend *backend, poisson_pass *pass) {
    pass->size = sizeof *pass;
    memcpy(pass->block, plan->offer.block, sizeof pass->block);
    pass->threads = backend->device.processors;
    pass->stream = backend->stream;
    if (!pass->stop)
        pass->stop = backend->never;
}

int64_t plan_relax(const struct plan *plan, struct backend *backend, poisson_pass *pass) {
    plan_prepare(plan, backend, pass);
    int64_t partials = 0;
    backend_check(backend, plan->strategy->name,
                  plan->strategy->relax(plan->state, pass, &partials));
    return partials;
}

bool plan_fuses_transfers(const struct plan *plan, int sweeps) {
    return plan->strategy->fuses_transfers && plan->strategy->fuses_transfers(plan->state, sweeps);
}

bool plan_takes_long_passes(const struct plan *plan) {
    return plan->strategy->takes_long_passes && plan->strategy->takes_long_passes(plan->state);
}

int plan_source_weight_depth(const struct plan *plan) {
    if (!plan->strategy->source_weight_depth || plan->request.form == POISSON_FORM_JACOBI)
        return 0;
    const int depth = plan->strategy->source_weight_depth(plan->state);
    return depth < 0 ? 0 : depth < plan->offer.depth ? depth : plan->offer.depth;
}
