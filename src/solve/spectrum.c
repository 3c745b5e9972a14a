#include "solve/spectrum.h"

#include "operations/hierarchy.h"
#include "solve/memory_pool.h"

/* Rounding a smooth correction to float32 adds noise whose energy norm, relative to its own, is
 * 6e-8 times the root of the condition number. Up to here that is less than a cycle leaves. */
static const double float32_condition = 1e10;

/* Leaves room for the residual's scale and for the growth of coarse weights. */
static const double float32_range = 1e10;

static poisson_precision cycle_precision(const struct spectrum *spectrum) {
    const double largest = spectrum->largest_diagonal;
    const bool fits = largest < float32_range && largest > 1 / float32_range &&
                      largest < float32_condition * spectrum->least_eigenvalue;
    return fits ? POISSON_FLOAT32 : POISSON_FLOAT64;
}

/* The eigenvalue of a quarter wave along an axis whose faces have this weight. */
static double quarter_wave(const struct partition *partition, int axis, double face) {
    const double wavenumber = M_PI / (2.0 * partition->unknowns[axis]);
    return partition->unknowns[axis] > 1 ? face * wavenumber * wavenumber : HUGE_VAL;
}

static double all_points(const struct partition *partition) {
    return (double)partition->unknowns[0] * partition->unknowns[1] * partition->unknowns[2];
}

/* The modes are products of one along each axis, so their eigenvalues add up. */
struct spectrum spectrum_constant(const struct partition *partition, const struct matrix *matrix) {
    const double points = all_points(partition), shift = matrix->shift_per_volume;
    struct spectrum spectrum = {shift, shift, shift * points, POISSON_FLOAT64};
    double softest_wave = HUGE_VAL;
    for (int axis = 0; axis < partition->dimensions; axis++) {
        const struct matrix_axis *faces = &matrix->axis[axis];
        const double sides = partition->periodic[axis] ? 0 : faces->low + faces->high;
        const double held = sides / partition->unknowns[axis];
        const double wave = quarter_wave(partition, axis, faces->inner);
        spectrum.largest_diagonal += fmax(2 * faces->inner, sides);
        spectrum.least_eigenvalue += fmin(held, wave);
        spectrum.sinks += held * points;
        softest_wave = fmin(softest_wave, wave);
    }
    if (spectrum.sinks == 0)
        spectrum.least_eigenvalue = softest_wave;
    /* A row of constants holds its weights as ratios to the one along x. */
    if (spectrum.largest_diagonal < float32_range * matrix->axis[0].inner)
        spectrum.precision = cycle_precision(&spectrum);
    return spectrum;
}

static bool spectrum_variable(struct spectrum *spectrum, const struct partition *partition,
                              const struct matrix *matrix, struct memory_pool *pool,
                              struct error *error) {
    double found[EXTREME_COUNT + 1];
    double *results = pool_allocate(pool, sizeof found);
    if (!pool_agree(pool, partition->comm, error))
        return false;
    const poisson_box box = layout_box(&matrix->layout);
    const struct coarse_operator op = {.matrix = *matrix};
    run_spectrum_extremes(pool->backend, box, &(struct spectrum_extremes_args){op}, results);
    run_spectrum_sinks(pool->backend, box, &(struct spectrum_sinks_args){op},
                       results + EXTREME_COUNT);
    pool->backend->type->copy(pool->backend, found, results, sizeof found);
    if (!partition_wait(partition, error))
        return false;
    comm_max(partition->comm, found, EXTREME_COUNT);
    comm_sum(partition->comm, found + EXTREME_COUNT, 1);

    const double sinks = found[EXTREME_COUNT];
    double least = sinks > 0 ? sinks / all_points(partition) : HUGE_VAL;
    for (int axis = 0; axis < partition->dimensions; axis++)
        least = fmin(least, quarter_wave(partition, axis, -found[EXTREME_MINUS_FACE + axis]));
    *spectrum = (struct spectrum){.largest_diagonal = found[EXTREME_DIAGONAL],
                                  .least_eigenvalue = least - found[EXTREME_MINUS_SHIFT],
                                  .sinks = sinks};
    spectrum->precision = cycle_precision(spectrum);
    return true;
}

bool spectrum_estimate(struct spectrum *spectrum, const struct partition *partition,
                       const struct matrix *matrix, struct error *error) {
    if (!matrix_is_variable(matrix)) {
        *spectrum = spectrum_constant(partition, matrix);
        return true;
    }
    struct memory_pool pool = {.backend = partition->backend};
    const bool ok = spectrum_variable(spectrum, partition, matrix, &pool, error);
    pool_release(&pool);
    return ok;
}
