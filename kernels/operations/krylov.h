/* The three passes of an iteration of conjugate gradients.
 *
 * Residual r, correction z and direction p have the cycle's precision and share one scale. A p is
 * never stored, and r is never updated: each iterate's is computed afresh, in float64.
 */
#ifndef KERNELS_OPERATIONS_KRYLOV_H
#define KERNELS_OPERATIONS_KRYLOV_H

#include "matrix.h"
#include "streaming.h"

/* An iteration's sums, in the back end's memory. */
struct krylov_sums {
    double rz;        /* r.z */
    double curvature; /* p.Ap */
    double squares;   /* Of the new r over the volumes. */
    double rp;        /* The new r.p: 0 but for rounding. */
};

/* What turns those sums into the iteration's two coefficients. */
struct krylov_recurrence {
    const struct krylov_sums *sums;
    double old_rz, old_rp; /* 0 at a restart. */
};

/* How much of the old direction the new one keeps. A multigrid cycle makes r.z fall in every
 * iteration until rounding stops it. Going on from there would diverge if a part that nothing holds
 * has a net source, however small; so then none is kept. */
POISSON_INLINE double krylov_beta(const struct krylov_recurrence *recurrence) {
    const double rz = recurrence->sums->rz;
    return recurrence->old_rz > 0 && rz < recurrence->old_rz ? rz / recurrence->old_rz : 0;
}

/* The step to the least energy along p. It does not rely on r being orthogonal to the old
 * direction, so the iteration stays stable at the rounding floor. It is at most 1 over the least
 * eigenvalue of M A, so a far longer one has met a direction in the null space. */
POISSON_INLINE double krylov_alpha(const struct krylov_recurrence *recurrence) {
    const struct krylov_sums *sums = recurrence->sums;
    const double slope = sums->rz + krylov_beta(recurrence) * recurrence->old_rp;
    const double alpha = sums->curvature == 0 ? 0 : slope / sums->curvature, longest = 32;
    return alpha > longest ? longest : alpha;
}

/* A matrix as these passes read it. */
struct krylov_matrix {
    poisson_layout layout;
    void *face[3]; /* Variable coefficients. */
    struct optional_array shift;
    struct krylov_row {
        poisson_star_f64 weights; /* Constant coefficients. */
        double to_residual;
        double ends[3]; /* 1 if a side comes after the point along the axis, else 0. */
    } rows[POISSON_ROW_KINDS];
};

POISSON_INLINE double krylov_value(void *origin, poisson_precision precision, int64_t at) {
    const struct array array = {origin, precision};
    return array_get(array, at);
}

POISSON_INLINE poisson_star_f64 krylov_weights(const struct krylov_matrix *matrix, struct site site,
                                               poisson_precision precision, int64_t at) {
    if (!(site.variant & VARIANT_VARIABLE))
        return matrix->rows[site.kind].weights;
    const bool solid = site_dimensions(site) == 3;
    const int64_t *stride = matrix->layout.stride;
    const poisson_star_f64 weights = {
        matrix->shift.weight * krylov_value(matrix->shift.origin, precision, at),
        krylov_value(matrix->face[0], precision, at),
        krylov_value(matrix->face[0], precision, at + 1),
        krylov_value(matrix->face[1], precision, at),
        krylov_value(matrix->face[1], precision, at + stride[1]),
        solid ? krylov_value(matrix->face[2], precision, at) : 0,
        solid ? krylov_value(matrix->face[2], precision, at + stride[2]) : 0};
    return weights;
}

/* ---- Sums `rz`. ---- */

struct krylov_dot_args {
    struct places places;
    int variant;
    poisson_layout layout;
    void *residual, *correction;
};

POISSON_INLINE void krylov_dot_read(const struct krylov_dot_args *a, struct site site,
                                    struct outcome *outcome) {
    const int64_t at = poisson_offset(&a->layout, site.x, site.y, site.z);
    outcome->terms[0] = array_get(site_array(site, a->residual), at) *
                        array_get(site_array(site, a->correction), at);
}

STREAM_SUM(krylov_dot, 2, 1, 8)

/* ---- Writes the new direction, and sums `curvature` by faces, so that nothing cancels. ---- */

struct krylov_direction_args {
    struct places places;
    int variant;
    struct krylov_recurrence recurrence;
    void *correction, *old_direction, *direction;
    struct krylov_matrix matrix; /* In the cycle's precision. */
};

POISSON_INLINE double krylov_direction_factor(const struct krylov_direction_args *a) {
    return krylov_beta(&a->recurrence);
}

POISSON_INLINE double krylov_p(const struct krylov_direction_args *a, struct site site,
                               int64_t at) {
    if (site.variant & VARIANT_WIDE)
        return fma(site.factor, ((const double *)a->old_direction)[at],
                   ((const double *)a->correction)[at]);
    return fmaf((float)site.factor, ((const float *)a->old_direction)[at],
                ((const float *)a->correction)[at]);
}

POISSON_INLINE void krylov_direction_read(const struct krylov_direction_args *a, struct site site,
                                          struct outcome *outcome) {
    const poisson_layout *layout = &a->matrix.layout;
    const int64_t at = poisson_offset(layout, site.x, site.y, site.z);
    const poisson_star_f64 w =
        krylov_weights(&a->matrix, site, site_array(site, NULL).precision, at);
    const double *ends = a->matrix.rows[site.kind].ends;
    const double p = krylov_p(a, site, at);
    const double west = p - krylov_p(a, site, at - 1);
    const double south = p - krylov_p(a, site, at - layout->stride[1]);
    double sink = fma(w.north, ends[1], fma(w.east, ends[0], w.centre));
    double energy = fma(w.south * south, south, w.west * west * west);
    if (site_dimensions(site) == 3) {
        const double down = p - krylov_p(a, site, at - layout->stride[2]);
        sink = fma(w.up, ends[2], sink);
        energy = fma(w.down * down, down, energy);
    }
    outcome->values[0] = p;
    outcome->terms[0] = fma(sink * p, p, energy);
}

POISSON_INLINE void krylov_direction_write(const struct krylov_direction_args *a, struct site site,
                                           const struct outcome *outcome) {
    array_set(site_array(site, a->direction),
              poisson_offset(&a->matrix.layout, site.x, site.y, site.z), outcome->values[0]);
}

STREAM(krylov_direction, 8, 1, 4)

/* ---- Writes the next iterate and its residual, and sums `squares` and `rp`. ---- */

enum { VARIANT_NARROW_FIELD = VARIANT_OWN }; /* Iterates, source and matrix are float32. */

struct krylov_step_args {
    struct places places;
    int variant;
    struct krylov_recurrence recurrence;
    double scale, bias; /* r = scale (b - A u - bias). */
    void *old_iterate, *iterate, *source;
    void *direction, *residual;
    void *step; /* Variable coefficients: the smoother's, which is 0 at fixed points. */
    struct krylov_matrix matrix;
};

POISSON_INLINE double krylov_step_factor(const struct krylov_step_args *a) {
    return krylov_alpha(&a->recurrence) / a->scale;
}

POISSON_INLINE poisson_precision field_precision(struct site site) {
    return site.variant & VARIANT_NARROW_FIELD ? POISSON_FLOAT32 : POISSON_FLOAT64;
}

/* Rounded as it will be stored, so that the residual is that of the stored iterate. */
POISSON_INLINE double krylov_iterate(const struct krylov_step_args *a, struct site site,
                                     int64_t at) {
    const double value = fma(site.factor, array_get(site_array(site, a->direction), at),
                             krylov_value(a->old_iterate, field_precision(site), at));
    return site.variant & VARIANT_NARROW_FIELD ? (double)(float)value : value;
}

POISSON_INLINE void krylov_step_read(const struct krylov_step_args *a, struct site site,
                                     struct outcome *outcome) {
    const int64_t *stride = a->matrix.layout.stride;
    const int64_t at = poisson_offset(&a->matrix.layout, site.x, site.y, site.z);
    const int dimensions = site_dimensions(site);
    const poisson_star_f64 u = {krylov_iterate(a, site, at),
                                krylov_iterate(a, site, at - 1),
                                krylov_iterate(a, site, at + 1),
                                krylov_iterate(a, site, at - stride[1]),
                                krylov_iterate(a, site, at + stride[1]),
                                dimensions == 3 ? krylov_iterate(a, site, at - stride[2]) : 0,
                                dimensions == 3 ? krylov_iterate(a, site, at + stride[2]) : 0};
    const poisson_star_f64 weights = krylov_weights(&a->matrix, site, field_precision(site), at);
    const double source = krylov_value(a->source, field_precision(site), at);
    const bool fixed =
        (site.variant & VARIANT_VARIABLE) && array_get(site_array(site, a->step), at) == 0;
    const double scale = fixed ? 0 : a->scale;
    const double defect = poisson_update_variable_f64(weights, dimensions, 1, u, source).defect;
    const double measured = scale * defect * a->matrix.rows[site.kind].to_residual;
    outcome->values[0] = u.centre;
    outcome->values[1] = scale * (defect - a->bias);
    outcome->terms[0] = measured * measured;
    outcome->terms[1] = outcome->values[1] * array_get(site_array(site, a->direction), at);
}

POISSON_INLINE void krylov_step_write(const struct krylov_step_args *a, struct site site,
                                      const struct outcome *outcome) {
    const int64_t at = poisson_offset(&a->matrix.layout, site.x, site.y, site.z);
    const struct array iterate = {a->iterate, field_precision(site)};
    array_set(iterate, at, outcome->values[0]);
    array_set(site_array(site, a->residual), at, outcome->values[1]);
}

STREAM(krylov_step, 16, 2, 4)

#endif
