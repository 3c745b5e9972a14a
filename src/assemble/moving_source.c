/* At an inner point b is the source times the problem's scale, so the formula writes b itself and
 * no samples travel through memory. One more launch then lowers the other points anew. */
#include "assemble/moving_source.h"

#include <float.h>

#include "assemble/source.h"
#include "mesh/halo.h"
#include "operations/source_table.h"

/* The patches run the formula point by point, which is about so many times slower. */
enum { PATCH_COST_ON_CPU = 16, PATCH_COST_ON_GPU = 4 };

/* No sum of such samples overflows. */
static const double largest_sample = DBL_MAX / 0x1p64;

static bool add_patch(struct moving_source *source, poisson_box box) {
    return !box_points(box) || box_list_add(&source->patches, box);
}

bool moving_source_plan(struct moving_source *source, const struct problem *problem) {
    source->patches = (struct box_list){0};
    const struct field *field = &problem->model->source;
    if (!field_uses_time(field) || problem->factored.active || field_averaged_axes(field) ||
        !mesh_is_uniform(&problem->mesh) || problem->fv.added)
        return false;
    for (int side = 0; side < SIDE_COUNT; side++)
        if (!add_patch(source, problem->walls[side].rim.box))
            return false;
    for (int region = 0; region < problem->region_count; region++)
        if (!add_patch(source, problem->regions[region].reach.box))
            return false;
    const int64_t cost =
        problem->backend->device.backend == POISSON_CPU ? PATCH_COST_ON_CPU : PATCH_COST_ON_GPU;
    return cost * box_list_points(&source->patches) <= box_points(problem->mine);
}

bool moving_source_enqueue(const struct moving_source *source, struct problem *problem,
                           struct array b, struct span step, int *stop, int mark) {
    const poisson_layout *layout = &problem->fv.layout;
    struct sampling sampling = sampling_of(problem, &problem->model->source, 0);
    sampling_set_step(&sampling, step);
    struct lower_formula_args args = {.patches = source->patches};
    struct error ignored; /* The refresh meets it again. */
    problem->step = step;
    if (!problem_refresh_fixed_data(problem, step.start, &ignored) ||
        !problem_step_lowering(problem, step, &args.lowering) ||
        !sampling_formula_args(problem, &sampling, &args.formula, &ignored))
        return false;
    const double largest_b = (b.precision == POISSON_FLOAT32 ? FLT_MAX : DBL_MAX) / 2;
    args.lowering.b = b;
    args.formula.to = view_of_level(b, layout);
    args.formula.guard = (struct sample_guard){
        stop, mark, fmin(largest_sample, largest_b / problem->scale), problem->scale};
    run_sample_formula(problem->backend, layout_box(layout), &args.formula);
    run_lower_formula(problem->backend, item_box(box_list_points(&source->patches)), &args);
    halo_fill(problem->partition, b);
    return true;
}
