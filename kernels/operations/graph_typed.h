/* The arithmetic of graph.h, which includes this file once for each precision. */
#ifndef GRAPH_REAL
#include "operations/graph.h"
#else

typedef struct {
    GRAPH_REAL weight[TIE_BATCH];
    int neighbour[TIE_BATCH];
} GRAPH_TYPED(tie_batch);

POISSON_INLINE GRAPH_TYPED(tie_batch)
    GRAPH_TYPED(read_ties)(const struct matrix_graph *graph, int64_t tie, int64_t end) {
    /* As bits, since compilers turn a comparison into a branch. */
    const int in_row = (1 << (end - tie < TIE_BATCH ? end - tie : (int64_t)TIE_BATCH)) - 1;
    GRAPH_TYPED(tie_batch) batch;
    UNROLLED
    for (int i = 0; i < TIE_BATCH; i++) {
        batch.weight[i] =
            (GRAPH_REAL)(in_row >> i & 1) * ((const GRAPH_REAL *)graph->weight.origin)[tie + i];
        batch.neighbour[i] = graph->neighbour[tie + i];
    }
    return batch;
}

/* (source - A in) at a node. Its sharers take the batches in turn. */
POISSON_INLINE GRAPH_REAL GRAPH_TYPED(node_defect)(const struct graph_pass *pass,
                                                   struct sharer me) {
    const struct matrix_graph *graph = &pass->graph;
    const int64_t first = (int64_t)graph->start[me.item] + (int64_t)me.rank * TIE_BATCH;
    const int64_t end = graph->start[me.item + 1];
    const GRAPH_REAL sink = ((const GRAPH_REAL *)graph->sink.origin)[me.item];
    int64_t tie = me.rank && first > end ? end : first;
    GRAPH_TYPED(tie_batch) batch = GRAPH_TYPED(read_ties)(graph, tie, end);
    await_earlier_kernels();

    const GRAPH_REAL *u = (const GRAPH_REAL *)pass->in.origin, centre = u[me.item];
    const GRAPH_REAL source = ((const GRAPH_REAL *)pass->source.origin)[me.item];
    GRAPH_REAL defect = me.rank ? 0 : GRAPH_FMA(-sink, centre, source);
    for (;;) {
        UNROLLED
        for (int i = 0; i < TIE_BATCH; i++)
            defect = GRAPH_FMA(batch.weight[i], u[batch.neighbour[i]] - centre, defect);
        tie += (int64_t)me.count * TIE_BATCH;
        if (tie >= end)
            break;
        batch = GRAPH_TYPED(read_ties)(graph, tie, end);
    }
    JOIN_SHARERS(me, defect, +);
    return defect;
}

POISSON_INLINE void GRAPH_TYPED(write_defect)(const struct graph_pass *pass, struct sharer me) {
    const GRAPH_REAL defect = GRAPH_TYPED(node_defect)(pass, me);
    if (me.writes)
        ((GRAPH_REAL *)pass->out.origin)[me.item] = defect;
}

POISSON_INLINE void GRAPH_TYPED(sweep_node)(const struct graph_sweep_args *a, struct sharer me) {
    const struct graph_pass *pass = &a->pass;
    const GRAPH_REAL *in = (const GRAPH_REAL *)pass->in.origin;
    GRAPH_REAL *out = (GRAPH_REAL *)pass->out.origin + me.item;
    const GRAPH_REAL step =
        (GRAPH_REAL)a->weight * ((const GRAPH_REAL *)pass->graph.step.origin)[me.item];
    GRAPH_REAL swept;
    if (in) {
        const GRAPH_REAL defect = GRAPH_TYPED(node_defect)(pass, me);
        swept = GRAPH_FMA(step, defect, in[me.item]);
    } else {
        await_earlier_kernels();
        swept = step * ((const GRAPH_REAL *)pass->source.origin)[me.item];
    }
    if (me.writes)
        *out = GRAPH_FMA((GRAPH_REAL)a->take, swept, a->keep != 0 ? (GRAPH_REAL)a->keep * *out : 0);
}

#undef GRAPH_REAL
#undef GRAPH_FMA
#undef GRAPH_TYPED
#endif
