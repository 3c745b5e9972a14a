/* How many sweeps smooth a level, and with what weights. */
#ifndef SOLVE_MULTIGRID_SMOOTHING_H
#define SOLVE_MULTIGRID_SMOOTHING_H

#include "solve/multigrid/shape.h"

/* Light smoothing damps only the modes that the next level cannot represent. Heavy smoothing also
 * reaches those of the islands, walls and layers that coarsening has lost. */
enum effort { EFFORT_LIGHT, EFFORT_HEAVY, EFFORT_COUNT };

enum { MOST_SWEEPS = 192 };

/* The sweeps before the coarse correction, and again after it. */
struct smoothing {
    int sweeps;
    double weights[MOST_SWEEPS];
};

int smoothing_light_sweeps(int dimensions);

/* For a level that has `share` of the finest one's points, and is halved along these axes. */
void smoothing_choose(struct smoothing *smoothing, enum effort effort, const struct shape *shape,
                      const bool halved[3], double share);

#endif
