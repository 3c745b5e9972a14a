/* Whether a file or a caller's array fits the grid. Messages give shapes in NumPy's order. */
#ifndef ASSEMBLE_SHAPES_H
#define ASSEMBLE_SHAPES_H

#include "assemble/problem.h"
#include "io/field_reader.h"

struct shape shape_of_grid(const struct mesh *mesh);

bool shapes_match(const struct shape *a, const struct shape *b);
/* Whether it is the grid's less that side's axis, not counting axes of one point. */
bool shape_fits_side(const struct shape *shape, const struct shape *grid, int side);

/* Sets the error and returns false. `side` may be NO_SIDE. */
bool refuse_shape(const char *name, const struct shape *shape, const struct shape *grid, int side,
                  struct error *error);

/* A view of a caller's array, and whether the back end can use it in place. With a side, the array
 * may hold that side alone. Messages name no key. */
bool view_of_array(const struct problem *problem, const poisson_array *array, int side,
                   struct view *view, bool *in_place, struct error *error);

#endif
