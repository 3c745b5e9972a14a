/* From the source and the data of sides and regions to b. */
#include "assemble/field_check.h"
#include "mesh/halo.h"
#include "operations/lowering.h"
#include "operations/sampling.h"

static struct lower_source_args lowering(const struct problem *problem, struct array b) {
    return (struct lower_source_args){
        .model = problem->data->model, .matrix = problem->spatial, .b = b, .scale = problem->scale};
}

static void keep(struct backend *backend, struct patch *patch, const struct chunk *chunk) {
    if (chunk->lasting) {
        patch->source = chunk->samples;
        return;
    }
    const poisson_box shared = box_intersection(patch->box, chunk->box);
    if (!patch->memory || !box_points(shared))
        return;
    patch->source = view_packed(patch->memory, patch->box);
    run_copy_view(backend, shared, &(struct copy_view_args){chunk->samples, patch->source});
}

static void lower_chunk(const struct problem *problem, const struct chunk *chunk, void *context) {
    struct problem_data *data = problem->data;
    struct lower_source_args *args = context;
    args->source = chunk->samples;
    run_lower_source(data->backend, chunk->box, args, data->results);
    for (int side = 0; side < SIDE_COUNT; side++)
        keep(data->backend, &data->walls[side].rim, chunk);
    for (int region = 0; region < data->region_count; region++)
        keep(data->backend, &data->regions[region].reach, chunk);
}

/* A region whose value changes in time needs the source around it, unless all of b is redone. */
static bool allocate_patches(const struct problem *problem, struct error *error) {
    struct problem_data *data = problem->data;
    const struct field *source = &problem->settings->equation.source;
    if (source->kind == FIELD_NUMBER || field_uses_time(source))
        return true;
    for (int region = 0; region < data->region_count; region++) {
        struct patch *patch = &data->regions[region].reach;
        const size_t bytes = (size_t)box_points(patch->box) * sizeof(double);
        if (patch->memory || !bytes || !field_uses_time(&problem->settings->regions[region].value))
            continue;
        patch->memory = backend_allocate(data->backend, bytes, error);
        if (!patch->memory)
            return false;
    }
    return true;
}

static bool lower_mine(const struct problem *problem, struct array b, double time, double *totals,
                       struct error *error) {
    const struct field *field = &problem->settings->equation.source;
    const struct sampling source = sampling_of(problem, field, time);
    struct lower_source_args args = lowering(problem, b);
    if (!allocate_patches(problem, error) ||
        !feed(problem, &source, &(struct consumer){lower_chunk, &args, SOURCE_TERMS, 0}, totals,
              error))
        return false;
    if (isfinite(totals[SOURCE_GROSS]) && totals[SOURCE_OVERFLOWS] == 0)
        return true;
    return intake_check(problem, &source, 0, error) &&
           FAIL_SETTING(error, &field->origin,
                        "the source and the data of the sides would make the solution too large "
                        "for %s; use other units",
                        settings_word(problem->settings, KEY_SOLVER_PRECISION));
}

static bool lower_everywhere(struct problem *problem, struct array b, double time,
                             struct error *error) {
    struct problem_data *data = problem->data;
    double totals[SOURCE_TERMS];
    if (!agree(problem, lower_mine(problem, b, time, totals, error), error))
        return false;
    comm_sum(data->partition->comm, totals, SOURCE_TERMS);
    data->source_integral = totals[SOURCE_NET];
    problem->source_inside = data->region_count > 0 || totals[SOURCE_GROSS] > 0;
    problem->removed_mean = 0;
    if (problem->singular &&
        !mean_remove(problem, b, totals[SOURCE_GROSS] + totals[SOURCE_GROSS_FLUX], error))
        return false;
    halo_fill(data->partition, b);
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

bool problem_depends_on_time(const struct problem *problem) {
    const struct settings *settings = problem->settings;
    bool depends = field_uses_time(&settings->equation.source);
    for (int side = 0; side < 2 * problem->geometry.dimensions; side++)
        depends |= field_uses_time(side_data(&settings->sides[side]));
    for (int region = 0; region < settings->region_count; region++)
        depends |= field_uses_time(&settings->regions[region].value);
    return depends;
}

static void refresh(const struct problem *problem, struct array b, const struct field *field,
                    const struct patch *patch) {
    if (!field_uses_time(field) || !box_points(patch->box))
        return;
    struct refresh_source_args args = {lowering(problem, b)};
    args.lowering.source = patch->source;
    run_refresh_source(problem->data->backend, patch->box, &args);
}

bool problem_refresh_source(struct problem *problem, struct array b, double time,
                            struct error *error) {
    const struct problem_data *data = problem->data;
    const struct settings *settings = problem->settings;
    struct extremes values;
    if (!problem_depends_on_time(problem))
        return true;
    if (!load_fixed_data(problem, time, false, &values, error))
        return false;
    if (field_uses_time(&settings->equation.source))
        return lower_everywhere(problem, b, time, error);
    for (int side = 0; side < 2 * problem->geometry.dimensions; side++)
        refresh(problem, b, side_data(&settings->sides[side]), &data->walls[side].rim);
    for (int region = 0; region < data->region_count; region++)
        refresh(problem, b, &settings->regions[region].value, &data->regions[region].reach);
    halo_fill(data->partition, b);
    return true;
}
