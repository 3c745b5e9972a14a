#include "assemble/source.h"

#include "assemble/field_check.h"
#include "assemble/mean.h"
#include "assemble/regions.h"
#include "assemble/walls.h"
#include "mesh/halo.h"
#include "operations/lowering.h"
#include "operations/sampling.h"

static struct lower_source_args lowering(const struct problem *problem, struct array b) {
    return (struct lower_source_args){
        .fv = problem->fv, .matrix = problem->spatial, .b = b, .scale = problem->scale};
}

static void keep(struct backend *backend, struct kept_source *kept,
                 const struct sample_chunk *chunk) {
    if (chunk->lasting) {
        kept->source = chunk->samples;
        return;
    }
    const poisson_box shared = box_intersection(kept->box, chunk->box);
    if (!kept->memory || !box_points(shared))
        return;
    kept->source = view_packed(kept->memory, kept->box);
    run_copy_view(backend, shared, &(struct copy_view_args){chunk->samples, kept->source});
}

struct source_lowering {
    struct lower_source_args args;
    struct wall_data *walls;
};

static void lower_chunk(const struct problem *problem, const struct sample_chunk *chunk,
                        void *context) {
    struct source_lowering *state = context;
    struct lower_source_args *args = &state->args;
    args->source = chunk->samples;
    run_lower_source(problem->backend, chunk->box, args, problem->results);
    for (int side = 0; side < SIDE_COUNT; side++)
        keep(problem->backend, &state->walls[side].rim, chunk);
    for (int region = 0; region < problem->region_count; region++)
        keep(problem->backend, &problem->regions[region].reach, chunk);
}

/* A region whose value changes in time needs the source around it, unless all of b is redone. */
static bool allocate_kept(struct problem *problem, struct error *error) {
    const struct field *source = &problem->model->source;
    if (source->kind == FIELD_NUMBER || field_uses_time(source))
        return true;
    for (int region = 0; region < problem->region_count; region++) {
        struct kept_source *kept = &problem->regions[region].reach;
        const size_t bytes = (size_t)box_points(kept->box) * sizeof(double);
        if (kept->memory || !bytes || !field_uses_time(&problem->model->regions[region].value))
            continue;
        kept->memory = backend_allocate(problem->backend, bytes, error);
        if (!kept->memory)
            return false;
    }
    return true;
}

static bool lower_mine(struct problem *problem, struct array b, double time, double *totals,
                       struct error *error) {
    const struct field *field = &problem->model->source;
    const struct sampling source = sampling_of(problem, field, time);
    struct source_lowering state = {lowering(problem, b), problem->walls};
    if (!allocate_kept(problem, error) ||
        !field_stream(problem, &source, &(struct consumer){lower_chunk, &state, SOURCE_TERMS, 0},
                      totals, error))
        return false;
    if (isfinite(totals[SOURCE_GROSS]) && totals[SOURCE_OVERFLOWS] == 0)
        return true;
    return field_check_finite(problem, &source, 0, error) &&
           FAIL_SETTING(error, &field->origin,
                        "the source and the data of the sides would make the solution too large "
                        "for %s; use other units",
                        precision_name(problem->system.precision));
}

static bool lower_everywhere(struct problem *problem, struct array b, double time,
                             struct error *error) {
    double totals[SOURCE_TERMS];
    if (!agree(problem, lower_mine(problem, b, time, totals, error), error))
        return false;
    comm_sum(problem->partition->comm, totals, SOURCE_TERMS);
    problem->source_integral = totals[SOURCE_NET];
    problem->source_inside = problem->region_count > 0 || totals[SOURCE_GROSS] > 0;
    if (!mean_remove(problem, b, totals[SOURCE_GROSS] + totals[SOURCE_GROSS_FLUX], error))
        return false;
    halo_fill(problem->partition, b);
    return true;
}

static bool load_fixed_data(struct problem *problem, double time, bool all, struct extremes *values,
                            struct error *error) {
    *values = no_extremes;
    return agree(problem, walls_load(problem, time, all, values, error), error) &&
           regions_load(problem, time, all, values, error);
}

bool problem_load_source(struct problem *problem, struct array b, double time,
                         struct error *error) {
    struct extremes values;
    if (!load_fixed_data(problem, time, true, &values, error))
        return false;
    extremes_share(problem, &values);
    problem->reference =
        values.least > values.greatest ? 0 : values.least / 2 + values.greatest / 2;
    return lower_everywhere(problem, b, time, error);
}

static void refresh(const struct problem *problem, struct array b, const struct field *field,
                    const struct kept_source *kept) {
    if (!field_uses_time(field) || !box_points(kept->box))
        return;
    struct refresh_source_args args = {lowering(problem, b)};
    args.lowering.source = kept->source;
    run_refresh_source(problem->backend, kept->box, &args);
}

bool problem_refresh_source(struct problem *problem, struct array b, double time,
                            struct error *error) {
    const struct model *model = problem->model;
    struct extremes values;
    if (!model_depends_on_time(problem->model))
        return true;
    if (!load_fixed_data(problem, time, false, &values, error))
        return false;
    if (field_uses_time(&model->source))
        return lower_everywhere(problem, b, time, error);
    for (int side = 0; side < 2 * problem->mesh.dimensions; side++)
        refresh(problem, b, side_data(&model->sides[side]), &problem->walls[side].rim);
    for (int region = 0; region < problem->region_count; region++)
        refresh(problem, b, &model->regions[region].value, &problem->regions[region].reach);
    halo_fill(problem->partition, b);
    return true;
}
