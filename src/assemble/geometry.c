#include "assemble/geometry.h"

static bool has_fixed_nodes(const struct settings *settings, int side) {
    return settings->grid.centering == CENTERING_NODE &&
           settings->sides[side].type == SIDE_DIRICHLET;
}

static int intervals(const struct geometry *geometry, int axis) {
    return geometry->points[axis] - !(geometry->cell_centred || geometry->periodic[axis]);
}

struct geometry geometry_make(const struct settings *settings) {
    struct geometry geometry = {.dimensions = settings->grid.dimensions,
                                .cell_centred = settings->grid.centering == CENTERING_CELL,
                                .points = {1, 1, 1},
                                .unknowns = {1, 1, 1},
                                .spacing = {1, 1, 1}};
    for (int axis = 0; axis < geometry.dimensions; axis++) {
        const int low = 2 * axis, high = low + 1;
        geometry.periodic[axis] = settings->sides[low].type == SIDE_PERIODIC;
        geometry.points[axis] = settings->grid.size[axis];
        geometry.first_unknown[axis] = has_fixed_nodes(settings, low);
        geometry.unknowns[axis] =
            geometry.points[axis] - geometry.first_unknown[axis] - has_fixed_nodes(settings, high);
        geometry.lower[axis] = settings->grid.box[axis][0];
        geometry.upper[axis] = settings->grid.box[axis][1];
        geometry.spacing[axis] =
            (geometry.upper[axis] - geometry.lower[axis]) / intervals(&geometry, axis);
        geometry.origin[axis] = geometry_coordinate(&geometry, axis, 0);
    }
    return geometry;
}

/* One division at the end puts a point on round numbers exactly, where `x <= 0.3` expects it. */
double geometry_coordinate(const struct geometry *geometry, int axis, int point) {
    if (axis >= geometry->dimensions)
        return 0;
    const double whole = intervals(geometry, axis);
    const double along = point + (geometry->cell_centred ? 0.5 : 0);
    if (along == 0 || along == whole)
        return along == 0 ? geometry->lower[axis] : geometry->upper[axis];
    return (geometry->lower[axis] * (whole - along) + geometry->upper[axis] * along) / whole;
}

double geometry_cells(const struct geometry *geometry) {
    double cells = 1;
    for (int axis = 0; axis < geometry->dimensions; axis++)
        cells *= intervals(geometry, axis);
    return cells;
}

double geometry_cell_volume(const struct geometry *geometry) {
    return geometry->spacing[0] * geometry->spacing[1] * geometry->spacing[2];
}

poisson_box geometry_points_of(const struct geometry *geometry, poisson_box unknowns) {
    poisson_box points;
    for (int axis = 0; axis < 3; axis++) {
        const int first = geometry->first_unknown[axis];
        points.lo[axis] = unknowns.lo[axis] == 0 ? 0 : unknowns.lo[axis] + first;
        points.hi[axis] = unknowns.hi[axis] == geometry->unknowns[axis] ? geometry->points[axis]
                                                                        : unknowns.hi[axis] + first;
    }
    return points;
}
