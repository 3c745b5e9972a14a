#include "methods/multigrid/survey.h"

#include "methods/multigrid/pool.h"
#include "operations/hierarchy.h"

/* Rounding a smooth correction to float32 adds noise whose energy norm, relative to its own, is
 * 6e-8 times the root of the condition number. Up to here that is less than a cycle leaves. */
static const double float32_condition = 1e10;

/* Leaves room for the residual's scale and for the growth of coarse weights. */
static const double float32_range = 1e10;

struct survey survey_constant(const struct shape *shape) {
    const double points = (double)shape_points(shape);
    struct survey survey = {.largest_diagonal = shape->shift_per_volume,
                            .least_shift = shape->shift_per_volume,
                            .sinks = shape->shift_per_volume * points};
    for (int axis = 0; axis < shape->dimensions; axis++) {
        const struct matrix_axis *faces = &shape->axis[axis];
        const double sides = shape->periodic[axis] ? 0 : faces->low + faces->high;
        survey.largest_diagonal += fmax(2 * faces->inner, sides);
        survey.least_face[axis] = faces->inner;
        survey.sinks += sides * points / shape->unknowns[axis];
    }
    return survey;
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
    *survey = (struct survey){.largest_diagonal = found[EXTREME_DIAGONAL],
                              .least_shift = -found[EXTREME_MINUS_SHIFT],
                              .sinks = found[EXTREME_COUNT]};
    for (int axis = 0; axis < 3; axis++)
        survey->least_face[axis] = -found[EXTREME_MINUS_FACE + axis];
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

/* The softest mode is a quarter wave along one axis, or a constant that only the sinks hold. */
static double least_eigenvalue(const struct survey *survey, const struct shape *shape) {
    double least = survey->sinks > 0 ? survey->sinks / (double)shape_points(shape) : HUGE_VAL;
    for (int axis = 0; axis < shape->dimensions; axis++) {
        const double wavenumber = M_PI / (2.0 * shape->unknowns[axis]);
        if (shape->unknowns[axis] > 1)
            least = fmin(least, survey->least_face[axis] * wavenumber * wavenumber);
    }
    return least + survey->least_shift;
}

poisson_precision cycle_precision(const struct survey *survey, const struct shape *shape) {
    const double largest = survey->largest_diagonal;
    bool fits = largest < float32_range && largest > 1 / float32_range &&
                largest < float32_condition * least_eigenvalue(survey, shape);
    /* A row of constants holds its weights as ratios to the one along x. */
    if (!shape->variable)
        fits &= largest < float32_range * shape->axis[0].inner;
    return fits ? POISSON_FLOAT32 : POISSON_FLOAT64;
}
