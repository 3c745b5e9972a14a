/* The set-up of multigrid by aggregation (Braess, 1995; Notay, 2010).
 *
 * Prolongation P gives each node the value of its aggregate, so the coarse matrix P^T A P is again
 * a graph: its ties and sinks are sums of the fine ones. Aggregates are the strongly connected
 * pieces of blocks, so islands, walls and separate pores stay apart on every level. All passes run
 * on the back end, and give the same bits on any number of threads.
 */
#ifndef SOLVE_AGGREGATION_GRAPH_HIERARCHY_H
#define SOLVE_AGGREGATION_GRAPH_HIERARCHY_H

#include "mesh/partition.h"
#include "operations/grid_aggregation.h"
#include "solve/aggregation/graph_level.h"

struct graph_hierarchy {
    struct grid_blocks blocks; /* Their pieces are the nodes of the first level. */
    struct graph_level *first;
};

/* What graph_hierarchy_build() keeps, roughly, for a material that is hard to coarsen. */
size_t graph_hierarchy_bytes(const struct partition *partition, poisson_precision precision);

/* Builds the graphs, their vectors and the coarsest one's inverse, in the pool and in the matrix's
 * precision. `step` is 1 / diagonal, and 0 where nothing is solved; its halo is filled. Collective.
 */
bool graph_hierarchy_build(struct graph_hierarchy *hierarchy, struct memory_pool *pool,
                           const struct partition *partition, const struct matrix *matrix,
                           struct array step, struct error *error);

/* Takes one that is zeroed or half built. The pool stays the caller's. */
void graph_hierarchy_release(struct graph_hierarchy *hierarchy);

static inline poisson_box blocks_box(const struct grid_blocks *blocks) {
    return (poisson_box){{0, 0, 0}, {blocks->count[0], blocks->count[1], blocks->count[2]}};
}

#endif
