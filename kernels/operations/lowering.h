/* From the model to the arrays of A u = b. */
#ifndef KERNELS_OPERATIONS_LOWERING_H
#define KERNELS_OPERATIONS_LOWERING_H

#include "matrix.h"
#include "operation.h"
#include "operations/model.h"

struct lower_faces_args {
    struct model model;
    struct array face[3];
    double scale;
};

POISSON_INLINE double lowered_face(const struct lower_faces_args *a, int side, struct point p) {
    const struct model *model = &a->model;
    if (model_region(model, p) &&
        (model_on_wall(model, side, p) || !model_is_free(model, point_toward(p, side))))
        return 0.0;
    return a->scale * model_face(model, side, p);
}

POISSON_INLINE void lower_faces_along(const struct lower_faces_args *a, int axis, struct point p) {
    const poisson_layout *layout = &a->model.layout;
    const int64_t at = model_offset(&a->model, p);
    array_set(a->face[axis], at, lowered_face(a, 2 * axis, p));
    if (point_index(p, axis) == layout->last[axis])
        array_set(a->face[axis], at + layout->stride[axis], lowered_face(a, 2 * axis + 1, p));
}

POISSON_INLINE void lower_faces_point(const struct lower_faces_args *a, int x, int y, int z) {
    lower_faces_along(a, 0, point_at(x, y, z));
    lower_faces_along(a, 1, point_at(x, y, z));
    if (a->model.layout.dimensions == 3)
        lower_faces_along(a, 2, point_at(x, y, z));
}

FOR_EACH_POINT(lower_faces)

struct lower_shift_args {
    struct model model;
    struct array shift;
    double scale;
    double rate; /* What the capacity is multiplied by: 1 / (theta dt), or 0. */
};

POISSON_INLINE void lower_shift_point(const struct lower_shift_args *a, int x, int y, int z) {
    const struct model *model = &a->model;
    const struct point p = point_at(x, y, z);
    const double density =
        sample_at(&model->reaction, p) + a->rate * sample_at(&model->capacity, p);
    array_set(a->shift, model_offset(model, p),
              model_region(model, p) ? 0.0 : a->scale * density * model_volume(model, p));
}

FOR_EACH_POINT(lower_shift)

struct lower_step_args {
    struct matrix matrix;
    struct view capacity;
    struct array step;
    double time_step; /* Of explicit steps, over the matrix's factor; else 0. */
};

POISSON_INLINE void lower_step_point(const struct lower_step_args *a, int x, int y, int z) {
    const int64_t at = poisson_offset(&a->matrix.layout, x, y, z);
    const bool in_time = a->time_step > 0;
    const double inertia =
        in_time ? view_get(&a->capacity, x, y, z) * matrix_volume(&a->matrix, x, y, z)
                : matrix_diagonal(&a->matrix, x, y, z);
    const bool still = matrix_is_fixed(&a->matrix, at) || inertia == 0;
    array_set(a->step, at, still ? 0.0 : (in_time ? a->time_step : 1.0) / inertia);
}

FOR_EACH_POINT(lower_step)

struct stiffness_args {
    struct model model;
};

POISSON_INLINE void stiffness_point(const struct stiffness_args *a, int x, int y, int z,
                                    double *terms) {
    if (!model_region(&a->model, point_at(x, y, z)))
        terms[0] = model_stiffness(&a->model, point_at(x, y, z));
}

MAX_OVER_POINTS(stiffness, 1)

struct lower_source_args {
    struct model model;
    struct matrix matrix;
    struct view source;
    struct array b;
    double scale;
};

/* The integrals of the source, of its magnitude and of the fluxes' magnitudes; and a count. */
enum { SOURCE_NET, SOURCE_GROSS, SOURCE_GROSS_FLUX, SOURCE_OVERFLOWS, SOURCE_TERMS };

/* What the fixed value or the wall behind one face gives to an unknown. It takes the matrix's own
 * rounded weight, so that a constant field stays a solution. */
POISSON_INLINE double source_through(const struct lower_source_args *a, int side, struct point p,
                                     double *terms) {
    const struct model *model = &a->model;
    double value;
    if (!model_on_wall(model, side, p)) {
        if (model_is_free(model, point_toward(p, side)))
            return 0.0;
        value = model_fixed_value(model, point_toward(p, side));
    } else if (model->wall[side].kind == WALL_NEUMANN) {
        const double feed = model_wall_feed(model, side, p);
        terms[SOURCE_GROSS_FLUX] += fabs(feed);
        return a->scale * feed;
    } else {
        value = sample_at(&model->wall[side].data, p);
    }
    return value * matrix_face(&a->matrix, side / 2, side % 2, p.at[0], p.at[1], p.at[2]);
}

/* Whether an unknown has only free points around it. */
POISSON_INLINE bool is_inner(const struct model *model, struct point p) {
    const poisson_layout *layout = &model->layout;
    for (int axis = 0; axis < 3; axis++)
        if (p.at[axis] <= layout->first[axis] || p.at[axis] >= layout->last[axis])
            return false;
    if (!model->region)
        return true;
    const uint16_t *label = model->region + model_offset(model, p);
    const int64_t row = layout->stride[1], plane = layout->dimensions == 3 ? layout->stride[2] : 0;
    return !(label[0] | label[-1] | label[1] | label[-row] | label[row] | label[-plane] |
             label[plane]);
}

/* Takes the nodes on Dirichlet sides too, whose half volumes belong to the integral. */
POISSON_INLINE void lower_source_point(const struct lower_source_args *a, int x, int y, int z,
                                       double *terms) {
    const struct model *model = &a->model;
    const struct point p = point_at(x, y, z);
    const bool inner = is_inner(model, p), in_region = !inner && model_region(model, p);
    double supply = in_region ? 0.0 : view_get(&a->source, x, y, z);
    if (!inner)
        supply *= model_volume(model, p);
    terms[SOURCE_NET] = supply;
    terms[SOURCE_GROSS] = fabs(supply);
    if (!inner && !model_is_unknown(model, p))
        return;
    double b = a->scale * supply;
    if (!inner && !in_region)
        for (int side = 0; side < 2 * model->layout.dimensions; side++)
            b += source_through(a, side, p, terms);
    b = rounded_to(a->b.precision, b) + 0.0; /* Strategies take an unread source for +0. */
    terms[SOURCE_OVERFLOWS] = isfinite(b) ? 0 : 1;
    array_set(a->b, model_offset(model, p), b);
}

SUM_OVER_POINTS(lower_source, SOURCE_TERMS)

/* The same without the sums, and so with nothing to wait for. */
struct refresh_source_args {
    struct lower_source_args lowering;
};

POISSON_INLINE void refresh_source_point(const struct refresh_source_args *a, int x, int y, int z) {
    double terms[SOURCE_TERMS] = {0};
    lower_source_point(&a->lowering, x, y, z, terms);
}

FOR_EACH_POINT(refresh_source)

struct step_residual_args {
    struct matrix matrix;
    struct array residual, b, u;
    double keep, source_share, field_share;
};

POISSON_INLINE void step_residual_point(const struct step_residual_args *a, int x, int y, int z) {
    const int64_t at = poisson_offset(&a->matrix.layout, x, y, z);
    double value = a->source_share * array_get(a->b, at);
    if (a->field_share != 0)
        value += a->field_share * matrix_residual(&a->matrix, a->u, 0.0, x, y, z);
    if (a->keep != 0)
        value += a->keep * array_get(a->residual, at);
    array_set(a->residual, at, value);
}

FOR_EACH_POINT(step_residual)

#endif
