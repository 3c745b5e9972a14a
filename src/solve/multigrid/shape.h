/* The grids of a hierarchy. The rules need no arrays, and are the same on any rank count.
 *
 * Halving an axis keeps its unknowns of odd index, which works for any size and either centering.
 * Only strongly coupled axes are halved (semi-coarsening), since a point smoother cannot smooth
 * along a weak one. Constant coefficients stay constant, so their levels take no pass to build.
 */
#ifndef SOLVE_MULTIGRID_SHAPE_H
#define SOLVE_MULTIGRID_SHAPE_H

#include "matrix.h"
#include "mesh/partition.h"

/* A level's whole grid. With constant coefficients this is all of its matrix. */
struct mg_shape {
    int dimensions;
    int unknowns[3];
    bool periodic[3];
    bool variable;
    struct matrix_axis axis[3]; /* With variable ones, only the ratios of `inner` count. */
    double shift_per_volume;
};

/* Along a halved axis with constant coefficients: the shares that the first fine point and, if it
 * is dropped, the last one take from their neighbours. */
struct end_shares {
    double low, high;
};

struct mg_shape shape_of(const struct partition *partition, const struct matrix *matrix);
int64_t shape_points(const struct mg_shape *shape);

/* Whether level number `depth` is solved directly. */
bool shape_is_coarsest(const struct mg_shape *shape, int depth);

/* Picks the axes that are coupled about as strongly as the strongest. */
void shape_choose_axes(const struct mg_shape *shape, bool halved[3]);

/* Whether halving a periodic axis leaves no interpolation across its seam, so that transfers stay
 * three points wide. From there on the levels have arrays of coefficients. */
bool shape_is_cut(const struct mg_shape *shape, int axis);
struct end_shares shape_end_shares(const struct mg_shape *shape, int axis);

struct mg_shape shape_halve(const struct mg_shape *fine, int axis);
struct mg_shape shape_coarsen(const struct mg_shape *fine, const bool halved[3]);

#endif
