/* The life of a problem: plan, build, release. */
#include "assemble/field_check.h"
#include "base/limits.h"

static bool varies(const struct field *field) {
    return field->kind != FIELD_NUMBER;
}

static bool needs_arrays(const struct settings *settings) {
    bool variable = settings->region_count > 0 || varies(&settings->equation.conductivity) ||
                    varies(&settings->equation.reaction) ||
                    (has_implicit_steps(settings) && varies(&settings->equation.capacity));
    for (int side = 0; side < 2 * settings->grid.dimensions; side++)
        variable |= varies(&settings->sides[side].transfer);
    return variable;
}

/* Constant coefficients: whether a side or the reaction ties the solution's level down. */
static bool is_anchored(const struct settings *settings) {
    bool anchored = settings->equation.reaction.number > 0;
    for (int side = 0; side < 2 * settings->grid.dimensions; side++)
        anchored |= settings->sides[side].type == SIDE_DIRICHLET ||
                    settings->sides[side].transfer.number > 0;
    return anchored;
}

static poisson_form choose_form(const struct settings *settings) {
    if (needs_arrays(settings))
        return POISSON_FORM_VARIABLE;
    if (has_explicit_steps(settings) && varies(&settings->equation.capacity))
        return POISSON_FORM_SCALED;
    const bool plain = !settings->time.transient && settings->solver.method == METHOD_JACOBI &&
                       settings->solver.weight == 1 && is_anchored(settings);
    return plain ? POISSON_FORM_JACOBI : POISSON_FORM_DAMPED;
}

_Static_assert(LIMIT_REGIONS <= UINT16_MAX, "a region's label has 16 bits");

/* Exact sums need some digits to spare beside the count of their terms. */
static bool check_count(const struct problem *problem, struct error *error) {
    const int *points = problem->geometry.points;
    const double count = (double)points[0] * points[1] * points[2];
    if (count <= 0x1p44)
        return true;
    error_set(error, POISSON_ERROR_MACHINE,
              "out of memory: %.3g points need at least %.3g GB; use a smaller grid", count,
              3e-9 * count * (double)precision_bytes(problem->precision));
    origin_prefix(error, &problem->settings->origins[KEY_GRID_SIZE]);
    return false;
}

bool problem_plan(struct problem *problem, const struct settings *settings, struct error *error) {
    *problem =
        (struct problem){.settings = settings,
                         .geometry = geometry_make(settings),
                         .precision = settings->solver.precision,
                         .form = choose_form(settings),
                         .variable = needs_arrays(settings),
                         .weight = has_explicit_steps(settings) ? 1 : settings->solver.weight,
                         .stable_step = NAN,
                         .time_step = settings->time.transient ? settings->time.step : 0};
    return check_count(problem, error);
}

/* The arrays in the working precision. */
static int lowered_arrays(const struct problem *problem) {
    const struct field *reaction = &problem->settings->equation.reaction;
    const int of_matrix = problem->geometry.dimensions +
                          (varies(reaction) || reaction->number > 0) +
                          has_implicit_steps(problem->settings);
    return (problem->variable ? of_matrix : 0) + problem_has_steps(problem);
}

/* The arrays of samples, in float64. One stands for all that regions keep of the source. */
static int sampled_arrays(const struct settings *settings) {
    bool region_values = false, region_sources = false;
    for (int region = 0; region < settings->region_count; region++) {
        region_values |= varies(&settings->regions[region].value);
        region_sources |=
            field_uses_time(&settings->regions[region].value) && varies(&settings->equation.source);
    }
    return varies(&settings->equation.conductivity) + varies(&settings->equation.reaction) +
           (settings->time.transient && varies(&settings->equation.capacity)) + region_values +
           region_sources;
}

size_t problem_bytes(const struct problem *problem, const poisson_layout *layout) {
    const size_t per_point = (size_t)lowered_arrays(problem) * precision_bytes(problem->precision) +
                             (size_t)sampled_arrays(problem->settings) * sizeof(double) +
                             (problem->settings->region_count ? sizeof(uint16_t) : 0);
    return layout_length(layout) * per_point + data_bytes(problem, layout);
}

/* It is needed only after the solve, which a fault in it must not waste. */
static bool check_exact(const struct problem *problem, struct error *error) {
    const struct settings *settings = problem->settings;
    if (!settings->equation.exact.origin.given)
        return true;
    const double end = settings->time.end > 0 ? settings->time.end
                                              : (double)settings->time.steps * problem->time_step;
    const struct sampling exact = sampling_of(problem, &settings->equation.exact, end);
    return agree(problem, intake_check(problem, &exact, 0, error), error);
}

bool problem_build(struct problem *problem, struct partition *partition, struct error *error) {
    return comm_agree(partition->comm, data_open(problem, partition, error), error) &&
           regions_mark(problem, error) && coefficients_build(problem, error) &&
           check_exact(problem, error);
}

void problem_release(struct problem *problem) {
    if (problem->data) {
        struct backend *backend = problem->data->backend;
        const poisson_layout *layout = &problem->data->model.layout;
        if (problem->matrix.shift.origin != problem->spatial.shift.origin)
            array_release(&problem->matrix.shift, backend, layout);
        array_release(&problem->spatial.shift, backend, layout);
        for (int axis = 0; axis < 3; axis++)
            array_release(&problem->spatial.face[axis], backend, layout);
        array_release(&problem->step, backend, layout);
        data_close(problem);
    }
    *problem = (struct problem){0};
}
