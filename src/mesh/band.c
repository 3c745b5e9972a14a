/* A sweep carries a change one point further. So if a pass of n sweeps reads a wrong b on a patch,
 * its result is wrong only within n - 1 points of that patch. The strategy makes such a pass over
 * the whole grid, and this band is then computed again from the old grid, with the right b. For
 * that, sweep k (from 0) must cover the points within 2 (n - 1) - k of the patch.
 *
 * The point update is the strategies' own, so the bits are those of n single sweeps.
 */
#include "mesh/band.h"

#include "mesh/halo.h"
#include "operations/band.h"

/* What a point costs in one sweep, where 1 is its cost in a pass of a single sweep. */
struct sweep_costs {
    double fused;   /* In a very deep pass. */
    double in_band; /* A CPU's band does not vectorise, and a GPU's stays in the cache. */
};

static const struct sweep_costs on_cpu = {0.5, 20}, on_gpu = {0.1, 0.5};
/* The scratch is then no larger than a field. */
static const double most_share = 0.5;

static bool list_bands(const struct partition *partition, const struct box_list *patches,
                       int sweeps, struct box_list *bands) {
    *bands = (struct box_list){0};
    for (int patch = 0; patch < patches->count; patch++) {
        poisson_box box = patches->box[patch];
        for (int axis = 0; axis < partition->dimensions; axis++) {
            box.lo[axis] -= 2 * (sweeps - 1);
            box.hi[axis] += 2 * (sweeps - 1);
            if (!partition->periodic[axis] && box.lo[axis] < 0)
                box.lo[axis] = 0;
            if (!partition->periodic[axis] && box.hi[axis] > partition->unknowns[axis])
                box.hi[axis] = partition->unknowns[axis];
        }
        if (!box_list_add(bands, box))
            return false;
    }
    return true;
}

/* Depths are halved, as a strategy may be slow just below its own. */
int band_depth(const struct level *level, const struct box_list *patches, int most,
               double single_cost) {
    const struct partition *partition = level->partition;
    const struct sweep_costs costs =
        partition->backend->device.backend == POISSON_CPU ? on_cpu : on_gpu;
    int best = 1;
    double least_cost = single_cost;
    for (int depth = most; depth > 1; depth /= 2) {
        struct box_list bands;
        const bool listed = list_bands(partition, patches, depth, &bands);
        const double share = box_list_points(&bands) / partition_points_per_rank(partition);
        if (!listed || share > most_share)
            continue;
        if (level->plan->request.depth)
            return depth;
        const double cost = costs.fused + (1 - costs.fused) / depth + share * costs.in_band;
        if (cost < least_cost) {
            least_cost = cost;
            best = depth;
        }
    }
    return best;
}

int64_t band_scratch_values(const struct partition *partition, const struct box_list *patches,
                            int depth) {
    struct box_list bands;
    list_bands(partition, patches, depth, &bands);
    return 2 * (int64_t)box_list_points(&bands);
}

void band_relax(struct level *level, const struct band_pass *pass) {
    const struct partition *partition = level->partition;
    struct sweep_bands_args args = {.pass = level_pass(level, pass->sweeps, pass->source_weights),
                                    .patches = *pass->patches,
                                    .table = pass->table,
                                    .between = pass->scratch};
    args.pass.source = pass->source.origin;
    args.pass.weighs_source = pass->source_weights != NULL;
    args.pass.stop = pass->stop;
    plan_relax(level->plan, partition->backend, &args.pass);

    list_bands(partition, pass->patches, pass->sweeps, &args.bands);
    for (int axis = 0; axis < partition->dimensions; axis++)
        args.period[axis] = partition->periodic[axis] ? partition->unknowns[axis] : 0;
    run_sweep_bands(partition->backend, pass->sweeps, box_list_points(&args.bands), &args);
    halo_fill(partition, level->spare);
    level_swap(level);
}
