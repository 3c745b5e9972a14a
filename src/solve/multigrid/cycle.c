/* The V-cycle. The same sweeps before and after the coarse correction make it symmetric. */
#include "mesh/halo.h"
#include "operations/inverse.h"
#include "operations/krylov.h"
#include "solve/multigrid/hierarchy.h"

/* The first pass reads the shared zeros, so nothing has to be cleared. */
static void smooth_from_zero(struct tier *tier) {
    struct level *level = &tier->level;
    const struct array stale = level->current;
    const int sweeps = tier->smoothing.sweeps,
              first = level->depth < sweeps ? level->depth : sweeps;
    level->current = tier->zeros;
    level_relax(level, first, tier->smoothing.weights);
    level->spare = stale;
    if (first < sweeps)
        level_relax(level, sweeps - first, tier->smoothing.weights + first);
}

static void write_residual(void *context, poisson_box box) {
    const struct tier *tier = context;
    const struct level *level = &tier->level;
    const struct level_residual_args args = {
        places_of(&tier->partition->layout),
        variant_of(level->source.precision, tier->shape.dimensions == 3, tier->shape.variable),
        level_pass(level, 1, NULL), optional_array_of(tier->matrix.shift, tier->matrix.face[0])};
    run_level_residual(tier->partition->backend, box, &args, NULL);
}

static void descend(struct tier *fine, const struct tier *coarse) {
    if (!link_is_fused(fine, coarse)) {
        smooth_from_zero(fine);
        halo_overlap(fine->partition, fine->level.spare, write_residual, fine);
        link_restrict(fine, coarse);
        return;
    }
    const poisson_strategy *strategy = fine->plan.strategy;
    const poisson_pass pass =
        level_pass(&fine->level, fine->smoothing.sweeps, fine->smoothing.weights);
    const poisson_transfer transfer = link_transfer(fine, coarse, coarse->level.source);
    backend_check(fine->partition->backend, strategy->name,
                  strategy->descend(fine->plan.state, &pass, &transfer));
    level_swap(&fine->level);
}

/* Returns whether it has also summed source times correction into `fit`, which may be NULL. */
static bool ascend(struct tier *fine, const struct tier *coarse, double *fit) {
    if (!link_is_fused(fine, coarse)) {
        link_prolong(fine, coarse);
        level_relax(&fine->level, fine->smoothing.sweeps, fine->smoothing.weights);
        return false;
    }
    struct backend *backend = fine->partition->backend;
    const poisson_strategy *strategy = fine->plan.strategy;
    const poisson_transfer transfer = link_transfer(fine, coarse, coarse->level.current);
    poisson_pass pass = level_pass(&fine->level, fine->smoothing.sweeps, fine->smoothing.weights);
    pass.partials = fit ? fine->level.partials : NULL;
    int64_t parts = 0;
    backend_check(backend, strategy->name,
                  strategy->ascend(fine->plan.state, &pass, &transfer, &parts));
    level_swap(&fine->level);
    if (fit)
        backend->type->add_up(backend, pass.partials, parts, fit);
    return fit != NULL;
}

static void solve_coarsest(const struct tier *tier, const double *inverse) {
    const struct apply_inverse_args args = {tier->partition->layout,
                                            (int)shape_points(&tier->shape), inverse,
                                            tier->level.source, tier->level.current};
    run_apply_inverse(tier->partition->backend, &args);
    halo_fill(tier->partition, tier->level.current);
}

static void sum_fit(const struct tier *tier, double *fit) {
    const poisson_layout *layout = &tier->partition->layout;
    const struct krylov_fit_args args = {
        places_of(layout), variant_of(tier->level.source.precision, false, false), *layout,
        tier->level.source.origin, tier->level.current.origin};
    run_krylov_fit(tier->partition->backend, layout_box(layout), &args, fit);
}

static void enqueue_cycle(void *context) {
    struct hierarchy *hierarchy = context;
    struct tier *tiers = hierarchy->tiers;
    const int coarsest = hierarchy->count - 1;
    halo_fill(tiers->partition, tiers->level.source);
    for (int i = 0; i < coarsest; i++)
        descend(&tiers[i], &tiers[i + 1]);
    solve_coarsest(&tiers[coarsest], hierarchy->inverse);
    bool summed = false;
    for (int i = coarsest - 1; i >= 0; i--)
        summed = ascend(&tiers[i], &tiers[i + 1], i == 0 ? hierarchy->fit : NULL);
    if (!summed)
        sum_fit(tiers, hierarchy->fit);
}

void hierarchy_cycle(struct hierarchy *hierarchy) {
    struct backend *backend = hierarchy->pool.backend;
    /* Exchanges between ranks wait, so they cannot be recorded. */
    if (hierarchy->tiers->partition->comm->count > 1)
        enqueue_cycle(hierarchy);
    else
        backend->type->replay(backend, &hierarchy->recordings[hierarchy->effort], enqueue_cycle,
                              hierarchy);
}
