/* A matrix as a weighted graph, and the passes of a multigrid cycle over it:
 *
 *     (A u)_i = sink_i u_i + sum over the ties of i of weight (u_i - u_neighbour).
 *
 * The diagonal is never subtracted from, so a weak tie or sink keeps its digits beside strong ones.
 */
#ifndef KERNELS_OPERATIONS_GRAPH_H
#define KERNELS_OPERATIONS_GRAPH_H

#include "array.h"
#include "sharers.h"
#include <streaming.h>

/* Compressed rows. Nodes of the rank below have negative numbers, and those of the rank above go on
 * from `count`. All arrays, and the vectors that go with them, have one precision. */
struct matrix_graph {
    int count;
    int *start; /* Of each node's ties, and then their end. */
    int *neighbour;
    struct array weight;
    struct array sink;
    struct array step; /* 1 / diagonal; 0 for a node with neither ties nor sink. */
};

/* The aggregates of a graph's nodes, which are the nodes of the next coarser graph. */
struct aggregates {
    int *parent; /* For each node: 1 + its aggregate, or 0 if it is in none. */
    int *start;  /* Of each aggregate's members, and then their end. */
    int *members;
};

/* A row is read in batches, of which most rows need one. So a CPU foresees the end of the loop, and
 * a GPU thread has its loads in flight together. Ties past the row's end are read and given no
 * weight, so the arrays of ties have this many more elements. */
enum { TIE_BATCH = 6 };

/* Small levels have some long rows, and a GPU would wait for the thread with the longest. So as
 * many threads share a row as the card has to spare. */
static inline struct sharing graph_sharing(const struct backend *backend, int rows) {
    enum { MOST_THREADS = 1 << 18, MOST_SHIFT = 4 };
    int shift = MOST_SHIFT;
    while (shift > 0 && rows > MOST_THREADS >> shift)
        shift--;
    return sharing_of(backend, rows, shift);
}

/* The passes of a cycle start early: the graph and the aggregates last. */
struct graph_pass {
    struct matrix_graph graph;
    struct sharing nodes;
    struct array source, in, out;
};

/* A Jacobi sweep from `in`, or from zero if that is absent: out = keep out + take (the result). */
struct graph_sweep_args {
    struct graph_pass pass;
    double weight, keep, take;
};

/* Writes the residual of `in` to `out`. */
struct graph_residual_args {
    struct graph_pass pass;
};

#define GRAPH_REAL double
#define GRAPH_FMA fma
#define GRAPH_TYPED(name) name##_f64
#include "operations/graph_typed.h"

#define GRAPH_REAL float
#define GRAPH_FMA fmaf
#define GRAPH_TYPED(name) name##_f32
#include "operations/graph_typed.h"

POISSON_INLINE void graph_sweep_item(const struct graph_sweep_args *a, int thread) {
    if (a->pass.out.precision == POISSON_FLOAT32)
        sweep_node_f32(a, sharer_at(a->pass.nodes, thread));
    else
        sweep_node_f64(a, sharer_at(a->pass.nodes, thread));
}

EARLY_FOR_EACH_ITEM(graph_sweep)

POISSON_INLINE void graph_residual_item(const struct graph_residual_args *a, int thread) {
    if (a->pass.out.precision == POISSON_FLOAT32)
        write_defect_f32(&a->pass, sharer_at(a->pass.nodes, thread));
    else
        write_defect_f64(&a->pass, sharer_at(a->pass.nodes, thread));
}

EARLY_FOR_EACH_ITEM(graph_residual)

/* ---- Gives each aggregate the sum of its members' values. ---- */

struct graph_restrict_args {
    struct aggregates aggregates;
    struct sharing sums;
    struct array fine, coarse;
};

POISSON_INLINE void graph_restrict_item(const struct graph_restrict_args *a, int thread) {
    enum { BATCH = 4 }; /* As for ties. */
    const struct sharer me = sharer_at(a->sums, thread);
    const int begin = a->aggregates.start[me.item], end = a->aggregates.start[me.item + 1];
    double sum = 0;
    for (int first = begin + me.rank * BATCH; first < end; first += me.count * BATCH) {
        int members[BATCH];
        UNROLLED
        for (int i = 0; i < BATCH; i++)
            members[i] = a->aggregates.members[first + i < end ? first + i : first];
        await_earlier_kernels(); /* No aggregate is empty, so the sharer that writes gets here. */
        UNROLLED
        for (int i = 0; i < BATCH; i++)
            sum = fma((double)(first + i < end), array_get(a->fine, members[i]), sum);
    }
    JOIN_SHARERS(me, sum, +);
    if (me.writes)
        array_set(a->coarse, me.item, sum);
}

EARLY_FOR_EACH_ITEM(graph_restrict)

static inline void graph_restrict(struct backend *backend, struct aggregates aggregates, int count,
                                  struct array fine, struct array coarse) {
    const struct graph_restrict_args args = {aggregates, graph_sharing(backend, count), fine,
                                             coarse};
    run_graph_restrict(backend, item_box(sharing_threads(args.sums)), &args);
}

/* ---- Adds to each node a multiple of its aggregate's value. ---- */

struct graph_prolong_args {
    struct aggregates aggregates;
    struct array fine, coarse;
    double factor;
};

POISSON_INLINE void graph_prolong_item(const struct graph_prolong_args *a, int node) {
    const int parent = a->aggregates.parent[node];
    await_earlier_kernels();
    const double value = array_get(a->fine, node);
    if (parent)
        array_set(a->fine, node, fma(a->factor, array_get(a->coarse, parent - 1), value));
}

EARLY_FOR_EACH_ITEM(graph_prolong)

/* ---- How far the ties reach beyond this rank's nodes. ---- */

struct graph_reach_args {
    struct matrix_graph graph;
};

POISSON_INLINE void graph_reach_point(const struct graph_reach_args *a, int node, int y, int z,
                                      double *terms) {
    (void)y, (void)z;
    for (int tie = a->graph.start[node]; tie < a->graph.start[node + 1]; tie++) {
        const int other = a->graph.neighbour[tie];
        terms[0] = fmax(terms[0], (double)(other < 0 ? -other : other + 1 - a->graph.count));
    }
}

MAX_OVER_POINTS(graph_reach, 1)

#endif
