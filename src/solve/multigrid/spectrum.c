#include "solve/multigrid/spectrum.h"

#include "operations/hierarchy.h"
#include "solve/multigrid/pool.h"

/* Rounding a smooth correction to float32 adds noise whose energy norm, relative to its own, is
 * 6e-8 times the root of the condition number. Up to here that is less than a cycle leaves. */
static const double float32_condition = 1e10;

/* Leaves room for the residual's scale and for the growth of coarse weights. */
static const double float32_range = 1e10;

/* The eigenvalue of a quarter wave along an axis whose faces have this weight. */
static double quarter_wave(const struct shape *shape, int axis, double face) {
    const double wavenumber = M_PI / (2.0 * shape->unknowns[axis]);
    return shape->unknowns[axis] > 1 ? face * wavenumber * wavenumber : HUGE_VAL;
}

/* The modes are products of one along each axis, so their eigenvalues add up. */
struct survey survey_constant(const struct shape *shape) {
    const double points = (double)shape_points(shape), shift = shape->shift_per_volume;
    struct survey survey = {shift, shift, shift * points};
    double softest_wave = HUGE_VAL;
    for (int axis = 0; axis < shape->dimensions; axis++) {
        const struct matrix_axis *faces = &shape->axis[axis];
        const double sides = shape->periodic[axis] ? 0 : faces->low + faces->high;
        const double held = sides / shape->unknowns[axis];
        const double wave = quarter_wave(shape, axis, faces->inner);
        survey.largest_diagonal += fmax(2 * faces->inner, sides);
        survey.least_eigenvalue += fmin(held, wave);
        survey.sinks += held * points;
        softest_wave = fmin(softest_wave, wave);
    }
    if (survey.sinks == 0)
        survey.least_eigenvalue = softest_wave;
    return survey;
}

/* The softest mode is a wave in the worst conductor, or a constant that only the sinks hold. */
static struct survey survey_of(const struct shape *shape, const double *extremes, double sinks) {
    double least = sinks > 0 ? sinks / (double)shape_points(shape) : HUGE_VAL;
    for (int axis = 0; axis < shape->dimensions; axis++)
        least = fmin(least, quarter_wave(shape, axis, -extremes[EXTREME_MINUS_FACE + axis]));
    return (struct survey){extremes[EXTREME_DIAGONAL], least - extremes[EXTREME_MINUS_SHIFT],
                           sinks};
}

static bool survey_variable(struct survey *survey, const struct partition *partition,
                            const struct matrix *matrix, struct pool *pool, struct error *error) {
    double found[EXTREME_COUNT + 1];
    double *results = pool_allocate(pool, sizeof found);
    if (!pool_agree(pool, partition->comm, error))
        return false;
    const poisson_box box = layout_box(&matrix->layout);
    const struct network network = {.matrix = *matrix};
    run_survey_extremes(pool->backend, box, &(struct survey_extremes_args){network}, results);
    run_survey_sinks(pool->backend, box, &(struct survey_sinks_args){network},
                     results + EXTREME_COUNT);
    pool->backend->type->copy(pool->backend, found, results, sizeof found);
    if (!partition_wait(partition, error))
        return false;
    comm_max(partition->comm, found, EXTREME_COUNT);
    comm_sum(partition->comm, found + EXTREME_COUNT, 1);
    const struct shape shape = shape_of(partition, matrix);
    *survey = survey_of(&shape, found, found[EXTREME_COUNT]);
    return true;
}

bool survey_matrix(struct survey *survey, const struct partition *partition,
                   const struct matrix *matrix, struct error *error) {
    const struct shape shape = shape_of(partition, matrix);
    if (!shape.variable) {
        *survey = survey_constant(&shape);
        return true;
    }
    struct pool pool = {.backend = partition->backend};
    const bool ok = survey_variable(survey, partition, matrix, &pool, error);
    pool_release(&pool);
    return ok;
}

poisson_precision cycle_precision(const struct survey *survey, const struct shape *shape) {
    const double largest = survey->largest_diagonal;
    bool fits = largest < float32_range && largest > 1 / float32_range &&
                largest < float32_condition * survey->least_eigenvalue;
    /* A row of constants holds its weights as ratios to the one along x. */
    if (!shape->variable)
        fits &= largest < float32_range * shape->axis[0].inner;
    return fits ? POISSON_FLOAT32 : POISSON_FLOAT64;
}
