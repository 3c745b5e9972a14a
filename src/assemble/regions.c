/* The points of regions, and their values. */
#include "assemble/field_check.h"
#include "mesh/halo.h"
#include "operations/sampling.h"

static void mark_chunk(const struct problem *problem, const struct chunk *chunk, void *context) {
    struct mark_region_args *args = context;
    args->where = chunk->samples;
    run_mark_region(problem->data->backend, chunk->box, args, problem->data->results);
}

/* This process's points in or beside a box whose corners are numbered as in files. */
static poisson_box reach_of(const struct problem *problem, const double marked[MARKED_TERMS]) {
    poisson_box reach;
    for (int axis = 0; axis < 3; axis++) {
        const int points = problem->geometry.points[axis];
        reach.lo[axis] = (int)-marked[MARKED_LOWER + axis] - 1;
        reach.hi[axis] = (int)marked[MARKED_UPPER + axis] + 2;
        if (problem->geometry.periodic[axis] && (reach.lo[axis] < 0 || reach.hi[axis] > points)) {
            reach.lo[axis] = 0;
            reach.hi[axis] = points;
        }
    }
    return box_intersection(box_moved(reach, problem->data->zero_at, -1), problem->data->mine);
}

static bool mark(struct problem *problem, int index, struct error *error) {
    struct problem_data *data = problem->data;
    const struct region *region = &problem->settings->regions[index];
    const struct sampling where = sampling_of(problem, &region->where, 0);
    struct mark_region_args args = {.layout = data->model.layout,
                                    .region = data->labels + layout_lead(&data->model.layout),
                                    .label = index + 1};
    double marked[MARKED_TERMS];
    bool ok = feed(problem, &where, &(struct consumer){mark_chunk, &args, 0, MARKED_TERMS}, marked,
                   error);
    if (ok && marked[MARKED_BAD] > 0)
        ok = intake_check(problem, &where, EVERY_POINT, error);
    if (!agree(problem, ok, error))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        marked[MARKED_LOWER + axis] -= data->zero_at[axis];
        marked[MARKED_UPPER + axis] += data->zero_at[axis];
    }
    comm_max(data->partition->comm, marked, MARKED_TERMS);
    if (marked[MARKED_ANY] < 0)
        return FAIL_SETTING(
            error, &region->where.origin,
            "region \"%s\" covers no point of the grid; widen it, or refine the grid",
            region->name);
    if (marked[MARKED_ANY] == 0)
        return FAIL_SETTING(error, &region->where.origin,
                            "region \"%s\" covers no point that a later region does not take; list "
                            "it after them",
                            region->name);
    data->regions[index].reach.box = reach_of(problem, marked);
    return true;
}

bool regions_mark(struct problem *problem, struct error *error) {
    struct problem_data *data = problem->data;
    const poisson_layout *layout = &data->model.layout;
    if (!data->region_count)
        return true;
    data->labels = backend_allocate(data->backend, layout_length(layout) * sizeof(uint16_t), error);
    if (!agree(problem, data->labels != NULL, error))
        return false;
    /* The last region takes what it shares with others, so it marks first. */
    for (int index = data->region_count - 1; index >= 0; index--)
        if (!mark(problem, index, error))
            return false;
    uint16_t *origin = data->labels + layout_lead(layout);
    halo_fill_elements(data->partition, origin, sizeof *origin, data->partition->depth);
    data->model.region = origin;
    data->model.region_number = data->region_numbers;
    return true;
}

/* A launch needs no host memory to stay put, as a copy would. */
static void set_number(struct problem_data *data, int index, double number) {
    double *held = &data->regions[index].number;
    if (*held == number || (isnan(*held) && isnan(number)))
        return;
    *held = number;
    const poisson_box one = {{0, 0, 0}, {1, 1, 1}};
    const struct copy_view_args args = {view_constant(number),
                                        view_packed(data->region_numbers + index, one)};
    run_copy_view(data->backend, one, &args);
}

static bool store_values(struct problem *problem, struct intake *intake, struct extremes *values,
                         struct error *error) {
    struct problem_data *data = problem->data;
    if (!data->region_values.origin && !array_allocate(&data->region_values, data->backend,
                                                       &data->model.layout, POISSON_FLOAT64, error))
        return false;
    intake->to = data->model.region_values =
        view_of_level(data->region_values, &data->model.layout);
    return intake_run(problem, intake, values, error);
}

bool regions_load(struct problem *problem, double time, bool all, struct extremes *values,
                  struct error *error) {
    struct problem_data *data = problem->data;
    bool ok = true, stored = false;
    for (int index = 0; ok && index < data->region_count; index++) {
        const struct field *field = &problem->settings->regions[index].value;
        if (!all && !field_uses_time(field))
            continue;
        const poisson_box reach = data->regions[index].reach.box;
        struct intake intake = {.sampling = {field, reach, NO_SIDE, time, NULL},
                                .demand = DEMAND_STORABLE,
                                .region = index + 1,
                                .kept = reach};
        double number;
        if (intake_is_number(problem, &intake, &number)) {
            set_number(data, index, number);
            extremes_join(values, (struct extremes){number, number});
        } else {
            set_number(data, index, NAN);
            ok = store_values(problem, &intake, values, error);
            stored = true;
        }
    }
    if (data->region_count && !agree(problem, ok, error))
        return false;
    if (stored)
        halo_fill(data->partition, data->region_values);
    return true;
}
