#include "solve/aggregation/graph_level.h"

#include <limits.h>
#include <stdlib.h>

#include "solve/aggregation/prefix_sum.h"

static struct array allocate_reals(struct memory_pool *pool, size_t count,
                                   poisson_precision precision) {
    return (struct array){pool_allocate(pool, count * precision_bytes(precision)), precision};
}

struct matrix_graph graph_allocate_nodes(struct memory_pool *pool, int count,
                                         poisson_precision precision) {
    struct matrix_graph graph = {.count = count, .start = prefix_sum_allocate(pool, count)};
    graph.sink = allocate_reals(pool, count, precision);
    graph.step = allocate_reals(pool, count, precision);
    return graph;
}

void graph_allocate_ties(struct matrix_graph *graph, struct memory_pool *pool, int ties) {
    const size_t room = (size_t)ties + TIE_BATCH;
    graph->neighbour = pool_allocate(pool, room * sizeof *graph->neighbour);
    graph->weight = allocate_reals(pool, room, graph->sink.precision);
}

bool count_over_ranks(struct rank_counts *counts, const struct comm *comm, int mine,
                      struct error *error) {
    int *all = allocate((size_t)comm->count, sizeof *all, error);
    const bool ok = comm_agree(comm, all != NULL, error);
    if (ok) {
        all[comm->rank] = mine;
        comm_share(comm, all, sizeof *all, comm->rank, 1);
        *counts = (struct rank_counts){.below = all[(comm->rank + comm->count - 1) % comm->count]};
        for (int rank = 0; rank < comm->count; rank++) {
            counts->first += rank < comm->rank ? all[rank] : 0;
            counts->total += all[rank];
        }
    }
    free(all);
    return ok;
}

void *graph_level_allocate(const struct graph_level *level, struct memory_pool *pool,
                           size_t element_bytes) {
    const size_t halo = (size_t)level->halo;
    char *start = pool_allocate(pool, ((size_t)level->graph.count + 2 * halo) * element_bytes);
    return start ? start + halo * element_bytes : NULL;
}

static int neighbour_rank(const struct graph_level *level, int above) {
    const int ranks = level->comm->count, rank = level->comm->rank + (above ? 1 : -1);
    if (level->periodic)
        return (rank + ranks) % ranks;
    return rank >= 0 && rank < ranks ? rank : COMM_NOBODY;
}

/* A rank with fewer nodes than the halo also sends some of its own halo, which no tie reads. */
void graph_level_exchange(const struct graph_level *level, void *origin, size_t element_bytes) {
    if (level->halo == 0)
        return;
    struct backend *backend = level->backend;
    const size_t bytes = (size_t)level->halo * element_bytes;
    char *begin = origin, *end = begin + (size_t)level->graph.count * element_bytes;
    char *const edges[2] = {begin, end - bytes}, *const halos[2] = {begin - bytes, end};
    struct comm_neighbour sides[2];
    for (int above = 0; above < 2; above++) {
        char *staged = level->staging + above * bytes;
        sides[above] =
            (struct comm_neighbour){neighbour_rank(level, above), staged, staged + 2 * bytes};
    }
    /* The latest halos may still be on their way out of the staging, but the queue is in order. */
    for (int above = 0; above < 2; above++)
        backend->type->copy(backend, level->staging + above * bytes, edges[above], bytes);
    backend->type->finish(backend);
    comm_exchange_begin(level->comm, sides, element_bytes, level->halo);
    comm_exchange_end(level->comm);
    for (int above = 0; above < 2; above++)
        if (sides[above].rank != COMM_NOBODY)
            backend->type->copy(backend, halos[above], sides[above].receive, bytes);
}

/* This rank's elements of an array that is being gathered. */
struct gathered_range {
    int first, count, total;
};

/* Brings this rank's elements to their place in the staging. */
static void *stage(const struct graph_level *level, struct gathered_range range, const void *mine,
                   size_t element_bytes) {
    char *staged = level->staging + (size_t)range.first * element_bytes;
    level->backend->type->copy(level->backend, staged, mine, (size_t)range.count * element_bytes);
    level->backend->type->finish(level->backend);
    return staged;
}

static void share_staged(const struct graph_level *level, struct gathered_range range, void *all,
                         size_t element_bytes) {
    comm_share(level->makers, level->staging, element_bytes, range.first, range.count);
    level->backend->type->copy(level->backend, all, level->staging,
                               (size_t)range.total * element_bytes);
}

static void gather(const struct graph_level *level, struct gathered_range range, const void *mine,
                   void *all, size_t element_bytes) {
    stage(level, range, mine, element_bytes);
    share_staged(level, range, all, element_bytes);
}

static void gather_graph(const struct graph_level *level, struct gathered_range ties,
                         const struct matrix_graph *whole, uint8_t *cuts) {
    const struct matrix_graph *mine = &level->graph;
    const struct gathered_range nodes = {(int)level->first, mine->count, whole->count};
    const size_t real = precision_bytes(mine->weight.precision);
    int *ends = stage(level, nodes, mine->start + 1, sizeof *ends);
    for (int node = 0; node < nodes.count; node++)
        ends[node] += ties.first;
    share_staged(level, nodes, whole->start + 1, sizeof *ends);
    int *neighbours = stage(level, ties, mine->neighbour, sizeof *neighbours);
    for (int tie = 0; tie < ties.count; tie++)
        neighbours[tie] = (int)((level->first + neighbours[tie] + level->total) % level->total);
    share_staged(level, ties, whole->neighbour, sizeof *neighbours);
    gather(level, ties, mine->weight.origin, whole->weight.origin, real);
    gather(level, ties, level->cuts, cuts, sizeof *cuts);
    gather(level, nodes, mine->sink.origin, whole->sink.origin, real);
    gather(level, nodes, mine->step.origin, whole->step.origin, real);
}

bool graph_level_gather(struct graph_level *level, struct memory_pool *kept,
                        struct memory_pool *scratch, struct error *error) {
    struct rank_counts ties;
    if (!count_over_ranks(&ties, level->comm, level->ties, error))
        return false;
    if (ties.total >= INT_MAX || level->total >= INT_MAX)
        return FAIL_INPUT(error, "the slabs are too thin for multigrid to coarsen this material; "
                                 "use fewer ranks");
    const poisson_precision precision = level->graph.sink.precision;
    struct matrix_graph whole = graph_allocate_nodes(kept, (int)level->total, precision);
    graph_allocate_ties(&whole, kept, (int)ties.total);
    uint8_t *cuts = pool_allocate(scratch, (size_t)ties.total);
    const int64_t longest = ties.total > level->total ? ties.total : level->total;
    level->staging = pool_pinned(kept, (size_t)longest * sizeof(double));
    if (!pool_agree(kept, level->comm, error) || !pool_agree(scratch, level->comm, error))
        return false;
    gather_graph(level, (struct gathered_range){(int)ties.first, level->ties, (int)ties.total},
                 &whole, cuts);
    level->graph = whole;
    level->ties = (int)ties.total;
    level->cuts = cuts;
    level->comm = &comm_alone;
    return true;
}

struct array graph_level_own_part(const struct graph_level *level, struct array vector) {
    if (graph_level_is_gathered(level))
        vector.origin = (char *)vector.origin + level->first * precision_bytes(vector.precision);
    return vector;
}

void graph_level_complete_source(const struct graph_level *level) {
    if (graph_level_is_gathered(level))
        gather(level, (struct gathered_range){(int)level->first, level->made, level->graph.count},
               graph_level_own_part(level, level->source).origin, level->source.origin,
               precision_bytes(level->source.precision));
}
