/* Where a grid's points lie, what volumes they own, and which of them are unknowns. */
#ifndef MESH_MESH_H
#define MESH_MESH_H

#include "array.h"
#include "metrics.h"

/* Points are numbered as in files. Only the nodes on Dirichlet sides are not unknowns: the points
 * of regions keep their place in the arrays. In 2D, z has one point and a width of 1. */
struct mesh {
    int dimensions;
    bool cell_centred;
    bool periodic[3];
    int points[3];
    int unknowns[3];
    int first_unknown[3]; /* The point that unknown 0 lies on: 0 or 1. */
    double lower[3], upper[3];
};

/* Takes the points just beyond the ends too. */
double mesh_position(const struct mesh *mesh, int axis, int point);
/* The last point at or below a coordinate, to rounding; -1 in the first half cell. */
int mesh_point_below(const struct mesh *mesh, int axis, double coordinate);

int mesh_cells_along(const struct mesh *mesh, int axis);
/* The width of a full cell, in which the widths of all points are counted. */
double mesh_cell_width(const struct mesh *mesh, int axis);
/* The volume of a full cell, which is its area in 2D; and the box's volume in full cells. */
double mesh_cell_volume(const struct mesh *mesh);
double mesh_cells(const struct mesh *mesh);

/* For a level whose index 0 lies on the point `zero_at`. */
struct axis_metrics mesh_metrics(const struct mesh *mesh, int axis, int zero_at);

/* The points that go with a process's unknowns: those, and the fixed nodes beside them. */
poisson_box mesh_points_of(const struct mesh *mesh, poisson_box unknowns);

#endif
