/* The arithmetic of graph.h, which includes this file once for each precision. */
#ifndef GRAPH_REAL
#include "operations/graph.h"
#else

/* (source - A in) at a node. */
POISSON_INLINE GRAPH_REAL GRAPH_TYPED(node_defect)(const struct graph_pass *pass, int node) {
    const struct matrix_graph *graph = &pass->graph;
    const GRAPH_REAL *u = (const GRAPH_REAL *)pass->in.origin, centre = u[node];
    const GRAPH_REAL *weights = (const GRAPH_REAL *)graph->weight.origin;
    GRAPH_REAL defect = GRAPH_FMA(-((const GRAPH_REAL *)graph->sink.origin)[node], centre,
                                  ((const GRAPH_REAL *)pass->source.origin)[node]);
    const int64_t end = graph->start[node + 1];
    for (int64_t tie = graph->start[node]; tie < end; tie += TIE_BATCH) {
        /* As bits, since compilers turn a comparison into a branch. */
        const int in_row = (1 << (end - tie < TIE_BATCH ? end - tie : (int64_t)TIE_BATCH)) - 1;
        UNROLLED
        for (int i = 0; i < TIE_BATCH; i++) {
            const GRAPH_REAL weight = (GRAPH_REAL)(in_row >> i & 1) * weights[tie + i];
            defect = GRAPH_FMA(weight, u[graph->neighbour[tie + i]] - centre, defect);
        }
    }
    return defect;
}

POISSON_INLINE void GRAPH_TYPED(sweep_node)(const struct graph_sweep_args *a, int node) {
    const struct graph_pass *pass = &a->pass;
    const GRAPH_REAL *in = (const GRAPH_REAL *)pass->in.origin;
    GRAPH_REAL *out = (GRAPH_REAL *)pass->out.origin + node;
    const GRAPH_REAL step =
        (GRAPH_REAL)a->weight * ((const GRAPH_REAL *)pass->graph.step.origin)[node];
    const GRAPH_REAL kept = a->keep != 0 ? (GRAPH_REAL)a->keep * *out : 0;
    const GRAPH_REAL swept = in ? GRAPH_FMA(step, GRAPH_TYPED(node_defect)(pass, node), in[node])
                                : step * ((const GRAPH_REAL *)pass->source.origin)[node];
    *out = GRAPH_FMA((GRAPH_REAL)a->take, swept, kept);
}

#undef GRAPH_REAL
#undef GRAPH_FMA
#undef GRAPH_TYPED
#endif
