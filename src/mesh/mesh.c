#include "mesh/mesh.h"

#include <limits.h>

static bool has_nodes_on_sides(const struct mesh *mesh, int axis) {
    return axis < mesh->dimensions && !mesh->cell_centred && !mesh->periodic[axis];
}

int mesh_cells_along(const struct mesh *mesh, int axis) {
    return mesh->points[axis] - has_nodes_on_sides(mesh, axis);
}

/* One division at the end puts a point on round numbers exactly, where `x <= 0.3` expects it. */
double mesh_position(const struct mesh *mesh, int axis, int point) {
    if (axis >= mesh->dimensions)
        return 0;
    const double whole = mesh_cells_along(mesh, axis);
    const double along = point + (mesh->cell_centred ? 0.5 : 0);
    if (along == 0 || along == whole)
        return along == 0 ? mesh->lower[axis] : mesh->upper[axis];
    return (mesh->lower[axis] * (whole - along) + mesh->upper[axis] * along) / whole;
}

int mesh_point_below(const struct mesh *mesh, int axis, double coordinate) {
    return (int)floor((coordinate - mesh_position(mesh, axis, 0)) / mesh_cell_width(mesh, axis));
}

double mesh_cell_width(const struct mesh *mesh, int axis) {
    if (axis >= mesh->dimensions)
        return 1;
    return (mesh->upper[axis] - mesh->lower[axis]) / mesh_cells_along(mesh, axis);
}

double mesh_cell_volume(const struct mesh *mesh) {
    return mesh_cell_width(mesh, 0) * mesh_cell_width(mesh, 1) * mesh_cell_width(mesh, 2);
}

double mesh_cells(const struct mesh *mesh) {
    return (double)mesh_cells_along(mesh, 0) * mesh_cells_along(mesh, 1) *
           mesh_cells_along(mesh, 2);
}

struct axis_metrics mesh_metrics(const struct mesh *mesh, int axis, int zero_at) {
    const double unit = mesh_cell_width(mesh, axis);
    const bool halved = has_nodes_on_sides(mesh, axis);
    return (struct axis_metrics){
        unit,
        1 / (unit * unit),
        {halved ? -zero_at : INT_MIN, halved ? mesh->points[axis] - 1 - zero_at : INT_MIN}};
}

poisson_box mesh_points_of(const struct mesh *mesh, poisson_box unknowns) {
    poisson_box points;
    for (int axis = 0; axis < 3; axis++) {
        const int first = mesh->first_unknown[axis], end = unknowns.hi[axis];
        points.lo[axis] = unknowns.lo[axis] == 0 ? 0 : unknowns.lo[axis] + first;
        points.hi[axis] = end == mesh->unknowns[axis] ? mesh->points[axis] : end + first;
    }
    return points;
}
