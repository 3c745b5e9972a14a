/* From conductivity, reaction, capacity and transfer to the matrix and the steps. */
#include "assemble/field_check.h"
#include "mesh/halo.h"
#include "operations/lowering.h"

/* Beyond this contrast the weakest faces would leave the range of float32. */
static const double max_float32_contrast = 1e30;

/* Undamped sweeps never remove the checkerboard mode of a singular problem. */
static const double singular_weight = 0.8;

struct ranges {
    struct extremes conductivity, reaction, capacity, transfer;
};

/* Takes a number as it is, and stores anything else in `array`. */
static bool load(struct problem *problem, const struct field *field, enum demand demand,
                 struct array *array, struct view *view, struct extremes *range,
                 struct error *error) {
    struct problem_data *data = problem->data;
    if (field->kind == FIELD_NUMBER) {
        *view = view_constant(field->number);
        *range = (struct extremes){field->number, field->number};
        return true;
    }
    bool ok = array_allocate(array, data->backend, &data->model.layout, POISSON_FLOAT64, error);
    *view = view_of_level(*array, &data->model.layout);
    const struct intake intake = {sampling_of(problem, field, 0), demand, 0, data->mine, *view};
    *range = no_extremes;
    if (!agree(problem, ok && intake_run(problem, &intake, range, error), error))
        return false;
    extremes_share(problem, range);
    if (range->least > range->greatest) /* Regions cover the grid. */
        *range = (struct extremes){1, 1};
    return true;
}

static bool load_all(struct problem *problem, struct ranges *ranges, struct error *error) {
    struct problem_data *data = problem->data;
    const struct settings *settings = problem->settings;
    *ranges = (struct ranges){.capacity = {1, 1}, .transfer = no_extremes};
    if (!load(problem, &settings->equation.conductivity, DEMAND_POSITIVE, &data->conductivity,
              &data->model.conductivity, &ranges->conductivity, error) ||
        !load(problem, &settings->equation.reaction, DEMAND_NOT_NEGATIVE, &data->reaction,
              &data->model.reaction, &ranges->reaction, error))
        return false;
    if (settings->time.transient &&
        !load(problem, &settings->equation.capacity, DEMAND_POSITIVE, &data->capacity,
              &data->model.capacity, &ranges->capacity, error))
        return false;
    if (!agree(problem, walls_prepare(problem, &ranges->transfer, error), error))
        return false;
    extremes_share(problem, &ranges->transfer);
    halo_fill(data->partition, data->conductivity);
    return true;
}

static bool is_singular(const struct problem *problem, const struct ranges *ranges) {
    for (int side = 0; side < SIDE_COUNT; side++)
        if (problem->data->model.wall[side].kind == WALL_DIRICHLET)
            return false;
    return !problem->settings->time.transient && !problem->data->region_count &&
           ranges->reaction.greatest == 0 && ranges->transfer.greatest <= 0;
}

/* What an implicit step multiplies the capacity by; else 0. */
static double mass_rate(const struct settings *settings, double time_step) {
    if (!has_implicit_steps(settings))
        return 0;
    return (settings->time.scheme == SCHEME_CRANK_NICOLSON ? 2 : 1) / time_step;
}

static bool refuse_contrast(const struct origin *origin, const char *what, double least,
                            double greatest, struct error *error) {
    return FAIL_SETTING(error, origin,
                        "the %s run from %g to %g, which float32 cannot hold together; use float64",
                        what, least, greatest);
}

static bool check_contrast(const struct problem *problem, const struct ranges *ranges,
                           struct extremes coupling, struct error *error) {
    const struct settings *settings = problem->settings;
    const struct extremes k = ranges->conductivity, c = ranges->reaction;
    if (problem->precision != POISSON_FLOAT32)
        return true;
    if (k.greatest > max_float32_contrast * k.least)
        return refuse_contrast(&settings->equation.conductivity.origin, "values", k.least,
                               k.greatest, error);
    const double weakest = k.least * coupling.least;
    if (k.greatest * coupling.greatest > max_float32_contrast * weakest)
        return refuse_contrast(&settings->origins[KEY_GRID], "spacings",
                               1 / sqrt(coupling.greatest), 1 / sqrt(coupling.least), error);
    return c.greatest <= max_float32_contrast * fmax(weakest, c.least) ||
           refuse_contrast(&settings->equation.reaction.origin, "values", c.least, c.greatest,
                           error);
}

/* What the matrix is divided by: its inner diagonal, or for arrays a power of two near the largest.
 * Data in other units then give the same matrix. */
static bool choose_unit(const struct problem *problem, const struct ranges *ranges, double *unit,
                        struct error *error) {
    const struct settings *settings = problem->settings;
    const struct origin *origin = &settings->equation.conductivity.origin;
    const struct extremes k = ranges->conductivity;
    struct extremes coupling = no_extremes;
    double diagonal = 0;
    for (int axis = 0; axis < problem->geometry.dimensions; axis++) {
        const double along = problem->data->model.coupling[axis];
        extremes_join(&coupling, (struct extremes){along, along});
        diagonal += 2 * k.greatest * along;
    }
    const bool couples = isnormal(diagonal);
    diagonal += ranges->reaction.greatest +
                mass_rate(settings, problem->time_step) * ranges->capacity.greatest;
    if (!couples || !isnormal(1 / diagonal))
        return FAIL_SETTING(error, origin->given ? origin : &settings->origins[KEY_GRID],
                            "with a spacing of %g the equation's coefficients leave the range of "
                            "float64; use other units",
                            problem->geometry.spacing[0]);
    *unit = problem->variable ? ldexp(1, ilogb(diagonal)) : diagonal;
    return check_contrast(problem, ranges, coupling, error);
}

static double end_width(const struct model *model, int side) {
    const enum wall_kind kind = model->wall[side].kind;
    return !model->cell_centred && (kind == WALL_NEUMANN || kind == WALL_ROBIN) ? 0.5 : 1;
}

/* Constant coefficients: the face between the first or last unknown and its side. */
static double end_weight(const struct model *model, int side) {
    const enum wall_kind kind = model->wall[side].kind;
    if (kind == WALL_NONE || (kind == WALL_DIRICHLET && !model->cell_centred))
        return model->conductivity.constant * model->coupling[side / 2];
    return model_wall_weight(model, side, point_at(0, 0, 0));
}

static void describe_axes(struct problem *problem, double conductivity, double unit) {
    const struct model *model = &problem->data->model;
    struct matrix *matrix = &problem->spatial;
    *matrix = (struct matrix){.layout = model->layout, .region = model->region};
    for (int axis = 0; axis < 3; axis++) {
        struct matrix_axis *along = &matrix->axis[axis];
        along->low_width = end_width(model, 2 * axis);
        along->high_width = end_width(model, 2 * axis + 1);
        if (axis >= problem->geometry.dimensions)
            continue;
        along->inner = conductivity * model->coupling[axis] / unit;
        if (!problem->variable) {
            along->low = end_weight(model, 2 * axis) / unit;
            along->high = end_weight(model, 2 * axis + 1) / unit;
        }
    }
    if (!problem->variable)
        matrix->shift_per_volume = model->reaction.constant / unit;
}

bool problem_has_steps(const struct problem *problem) {
    const struct settings *settings = problem->settings;
    return problem->form >= POISSON_FORM_SCALED &&
           (has_explicit_steps(settings) || settings->solver.method == METHOD_JACOBI);
}

static bool allocate_if(const struct problem *problem, bool needed, struct array *array,
                        struct error *error) {
    return !needed || array_allocate(array, problem->data->backend, &problem->spatial.layout,
                                     problem->precision, error);
}

static bool allocate_arrays(struct problem *problem, bool reacts, struct error *error) {
    struct matrix *spatial = &problem->spatial;
    const bool variable = problem->variable;
    bool ok = allocate_if(problem, variable && reacts, &spatial->shift, error);
    for (int axis = 0; ok && axis < problem->geometry.dimensions; axis++)
        ok = allocate_if(problem, variable, &spatial->face[axis], error);
    problem->matrix = *spatial;
    return ok &&
           allocate_if(problem, variable && has_implicit_steps(problem->settings),
                       &problem->matrix.shift, error) &&
           allocate_if(problem, problem_has_steps(problem), &problem->step, error);
}

static void lower_shift(const struct problem *problem, struct array shift, double rate) {
    const struct problem_data *data = problem->data;
    if (!shift.origin)
        return;
    const struct lower_shift_args args = {data->model, shift, problem->scale, rate};
    run_lower_shift(data->backend, layout_box(&data->model.layout), &args);
    halo_fill(data->partition, shift);
}

static void lower_faces(const struct problem *problem) {
    const struct problem_data *data = problem->data;
    const struct array *face = problem->spatial.face;
    const struct lower_faces_args args = {data->model, {face[0], face[1], face[2]}, problem->scale};
    run_lower_faces(data->backend, layout_box(&data->model.layout), &args);
    for (int axis = 0; axis < problem->geometry.dimensions; axis++)
        halo_fill(data->partition, face[axis]);
}

/* All that depends on the time step. */
static void lower_steps(struct problem *problem) {
    const struct problem_data *data = problem->data;
    const struct view *capacity = &data->model.capacity;
    const double rate = mass_rate(problem->settings, problem->time_step);
    if (rate > 0 && problem->variable)
        lower_shift(problem, problem->matrix.shift, rate);
    else if (rate > 0)
        problem->matrix.shift_per_volume =
            problem->spatial.shift_per_volume + problem->scale * (rate * capacity->constant);

    const double explicit_step =
        has_explicit_steps(problem->settings) ? problem->time_step / problem->scale : 0;
    if (problem->step.origin) {
        const struct lower_step_args args = {problem->matrix, *capacity, problem->step,
                                             explicit_step};
        run_lower_step(data->backend, layout_box(&data->model.layout), &args);
        halo_fill(data->partition, problem->step);
    } else if (explicit_step > 0) {
        problem->step_per_volume = explicit_step / capacity->constant;
    }
}

bool problem_set_time_step(struct problem *problem, double time_step, struct error *error) {
    problem->time_step = time_step;
    lower_steps(problem);
    return partition_wait(problem->data->partition, error);
}

bool coefficients_build(struct problem *problem, struct error *error) {
    struct ranges ranges;
    double unit;
    if (!load_all(problem, &ranges, error) || !choose_unit(problem, &ranges, &unit, error) ||
        !stability_choose_step(problem, error))
        return false;
    problem->scale = 1 / unit;
    problem->singular = is_singular(problem, &ranges);
    if (problem->singular && !settings_given(problem->settings, KEY_SOLVER_WEIGHT))
        problem->weight = singular_weight;

    describe_axes(problem, ranges.conductivity.greatest, unit);
    if (!agree(problem, allocate_arrays(problem, ranges.reaction.greatest > 0, error), error))
        return false;
    if (problem->variable)
        lower_faces(problem);
    lower_shift(problem, problem->spatial.shift, 0);
    lower_steps(problem);
    return true;
}

void problem_step_residual(const struct problem *problem, struct array residual, double keep,
                           struct array b, double source_share, struct array u,
                           double field_share) {
    const struct step_residual_args args = {problem->spatial, residual,   b, u, keep,
                                            source_share,     field_share};
    run_step_residual(problem->data->backend, layout_box(&problem->spatial.layout), &args);
}
