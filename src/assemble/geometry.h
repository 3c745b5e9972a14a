/* Where a grid's points lie, and which of them are unknowns. */
#ifndef ASSEMBLE_GEOMETRY_H
#define ASSEMBLE_GEOMETRY_H

#include "array.h"
#include "settings/settings.h"

/* Points are numbered as in files. Only the nodes on Dirichlet sides are not unknowns: the points
 * of regions keep their place in the arrays. In 2D every count along z is 1. */
struct geometry {
    int dimensions;
    bool cell_centred;
    bool periodic[3];
    int points[3];
    int unknowns[3];
    int first_unknown[3]; /* The point that unknown 0 lies on: 0 or 1. */
    double lower[3], upper[3];
    double origin[3]; /* Where point 0 lies. */
    double spacing[3];
};

struct geometry geometry_make(const struct settings *settings);

double geometry_coordinate(const struct geometry *geometry, int axis, int point);

/* The box's volume in full cells, and the volume of one; its area in 2D. */
double geometry_cells(const struct geometry *geometry);
double geometry_cell_volume(const struct geometry *geometry);

/* The points that go with a process's unknowns: those, and the fixed nodes beside them. */
poisson_box geometry_points_of(const struct geometry *geometry, poisson_box unknowns);

#endif
