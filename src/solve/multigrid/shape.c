#include "solve/multigrid/shape.h"

/* Takes in 7 x 7 x 7. Inverting more would cost more than the launches that it saves. */
enum { MOST_DENSE_UNKNOWNS = 360 };

/* Halving one axis changes a ratio by 4, so this keeps couplings within about 2 of each other. It
 * is not 1/2, which round spacings hit exactly. */
static const double strong_share = 0.45;

struct mg_shape shape_of(const struct partition *partition, const struct matrix *matrix) {
    struct mg_shape shape = {.dimensions = partition->dimensions,
                             .variable = matrix_is_variable(matrix),
                             .shift_per_volume = matrix->shift_per_volume};
    for (int axis = 0; axis < 3; axis++) {
        shape.unknowns[axis] = partition->unknowns[axis];
        shape.periodic[axis] = axis < shape.dimensions && partition->periodic[axis];
        shape.axis[axis] = matrix->axis[axis];
    }
    return shape;
}

int64_t shape_points(const struct mg_shape *shape) {
    return (int64_t)shape->unknowns[0] * shape->unknowns[1] * shape->unknowns[2];
}

/* The finest level may be spread over ranks, so it is halved at least once if it can be. */
bool shape_is_coarsest(const struct mg_shape *shape, int depth) {
    return shape_points(shape) <= (depth == 0 ? 1 : MOST_DENSE_UNKNOWNS);
}

void shape_choose_axes(const struct mg_shape *shape, bool halved[3]) {
    double strongest = 0;
    for (int axis = 0; axis < 3; axis++)
        if (shape->unknowns[axis] > 1)
            strongest = fmax(strongest, shape->axis[axis].inner);
    for (int axis = 0; axis < 3; axis++)
        halved[axis] =
            shape->unknowns[axis] > 1 && !(shape->axis[axis].inner < strong_share * strongest);
}

bool shape_is_cut(const struct mg_shape *shape, int axis) {
    const int count = shape->unknowns[axis];
    return shape->periodic[axis] && (count % 2 == 1 || count == 2);
}

static struct matrix_axis insulated(double inner) {
    return (struct matrix_axis){.inner = inner, .low_width = 1, .high_width = 1};
}

static double share_beside(double inner, double side) {
    return inner > 0 ? inner / (inner + side) : 0;
}

struct end_shares shape_end_shares(const struct mg_shape *shape, int axis) {
    const struct matrix_axis *faces = &shape->axis[axis];
    if (shape->periodic[axis])
        return shape_is_cut(shape, axis) ? (struct end_shares){1, 1} : (struct end_shares){.5, .5};
    return (struct end_shares){share_beside(faces->inner, faces->low),
                               share_beside(faces->inner, faces->high)};
}

/* Faces in series, and each dropped point's width shared out as its value is. */
static struct matrix_axis halve_faces(const struct mg_shape *shape, int axis) {
    const int count = shape->unknowns[axis];
    const struct matrix_axis fine =
        shape->periodic[axis] ? insulated(shape->axis[axis].inner) : shape->axis[axis];
    const struct end_shares share = shape_end_shares(shape, axis);
    const bool last_dropped = count % 2 == 1;
    const double below = share.low * fine.low_width;
    const double from_last_on = last_dropped ? 1 + share.high * fine.high_width : fine.high_width;
    return (struct matrix_axis){.inner = fine.inner / 2,
                                .low = share.low * fine.low,
                                .high = (last_dropped ? share.high : 1) * fine.high,
                                .low_width = (below + (count <= 3 ? from_last_on : 1.5)) / 2,
                                .high_width = (0.5 + from_last_on) / 2};
}

struct mg_shape shape_halve(const struct mg_shape *fine, int halved) {
    struct mg_shape coarse = *fine;
    coarse.unknowns[halved] /= 2;
    coarse.variable |= shape_is_cut(fine, halved) && coarse.unknowns[halved] > 1;
    coarse.shift_per_volume *= 2;
    for (int axis = 0; axis < fine->dimensions; axis++) {
        struct matrix_axis *faces = &coarse.axis[axis];
        if (axis == halved) {
            *faces = halve_faces(fine, axis);
        } else {
            if (fine->periodic[axis])
                *faces = insulated(faces->inner);
            faces->inner *= 2;
            faces->low *= 2;
            faces->high *= 2;
        }
        /* A point's ties to itself would only weaken the smoother. */
        coarse.periodic[axis] &= coarse.unknowns[axis] > 1;
    }
    return coarse;
}

struct mg_shape shape_coarsen(const struct mg_shape *fine, const bool halved[3]) {
    struct mg_shape coarse = *fine;
    for (int axis = 0; axis < 3; axis++)
        if (halved[axis])
            coarse = shape_halve(&coarse, axis);
    return coarse;
}
