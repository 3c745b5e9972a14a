#include "solve/aggregation/graph_hierarchy.h"

#include <limits.h>
#include <stdlib.h>

#include "operations/graph_aggregation.h"
#include "operations/inverse.h"
#include "solve/aggregation/prefix_sum.h"
#include "solve/dense_inverse.h"

/* A level this small is sooner smoothed whole by every rank than its halos are exchanged. */
enum { MOST_GATHERED_NODES = 16384 };

/* Aggregates do not cross ranks, so a level that keeps more of the nodes is gathered too. */
static const double stalled_share = 0.75;

bool graph_setup_agree(const struct graph_setup *setup, struct error *error) {
    const struct comm *comm = setup->partition->comm;
    return pool_agree(setup->kept, comm, error) && pool_agree(&setup->scratch, comm, error);
}

bool graph_fail_too_large(struct error *error) {
    return FAIL_INPUT(error, "multigrid needs 2^31 or more coarse points or ties on one rank; use "
                             "a smaller grid or more ranks");
}

bool graph_sum_counts(const struct graph_setup *setup, int *counts, int count, int *total,
                      struct error *error) {
    prefix_sum(setup->backend, counts, count);
    const bool ok = backend_fetch(setup->backend, total, counts + count, sizeof *total, error) &&
                    (*total < INT_MAX || graph_fail_too_large(error));
    return comm_agree(setup->partition->comm, ok, error);
}

bool graph_open_level(struct graph_setup *setup, struct graph_level **made, const struct comm *comm,
                      int count, struct parent_map *map, struct error *error) {
    const struct partition *partition = setup->partition;
    struct rank_counts nodes;
    struct graph_level *level = *made = allocate(1, sizeof *level, error);
    const bool counted =
        comm_agree(comm, level != NULL, error) && count_over_ranks(&nodes, comm, count, error);
    if (!comm_agree(partition->comm, counted, error))
        return false;
    *level =
        (struct graph_level){.graph = graph_allocate_nodes(setup->kept, count, setup->precision),
                             .backend = setup->backend,
                             .comm = comm,
                             .periodic = partition->periodic[partition->axis],
                             .makers = comm,
                             .first = nodes.first,
                             .total = nodes.total,
                             .made = count};
    map->below = comm->count > 1 ? -nodes.below : 0;
    map->above = comm->count > 1 ? count : 0;
    return true;
}

bool graph_open_ties(struct graph_setup *setup, struct graph_level *level, struct error *error) {
    if (!graph_sum_counts(setup, level->graph.start, level->graph.count, &level->ties, error))
        return false;
    graph_allocate_ties(&level->graph, setup->kept, level->ties);
    level->cuts = pool_allocate(&setup->scratch, (size_t)level->ties);
    return graph_setup_agree(setup, error);
}

/* ---- From a graph to the next. ---- */

/* Fills in the walk's forest and roots, and gives the number of trees. */
static bool grow_forest(struct graph_setup *setup, const struct graph_level *level, int height,
                        struct walk_trees_args *walk, int *count, struct error *error) {
    struct memory_pool *scratch = &setup->scratch;
    const size_t nodes = (size_t)level->graph.count;
    struct aggregate_forest forest = {level->graph, level->cuts, height,
                                      .strongest.precision = setup->precision};
    forest.strongest.origin = pool_allocate(scratch, nodes * precision_bytes(setup->precision));
    forest.least_cuts = pool_allocate(scratch, nodes * CUT_AXES);
    forest.target = pool_allocate(scratch, nodes * sizeof *forest.target);
    forest.alone = pool_allocate(scratch, nodes);
    int *roots = prefix_sum_allocate(scratch, level->graph.count);
    if (!graph_setup_agree(setup, error))
        return false;
    const poisson_box box = item_box(level->graph.count);
    run_rate_nodes(setup->backend, box, &(struct rate_nodes_args){forest});
    run_choose_cuts(setup->backend, box, &(struct choose_cuts_args){forest});
    run_join_nodes(setup->backend, box, &(struct join_nodes_args){forest});
    run_find_alone(setup->backend, box, &(struct find_alone_args){forest});
    run_attach_nodes(setup->backend, box, &(struct attach_nodes_args){forest, roots});
    walk->forest = forest;
    walk->roots = roots;
    return graph_sum_counts(setup, roots, level->graph.count, count, error);
}

static void list_aggregates(struct backend *backend, const struct walk_trees_args *walk,
                            int count) {
    const poisson_box nodes = item_box(walk->forest.graph.count);
    run_walk_trees(backend, nodes, walk);
    prefix_sum(backend, walk->aggregates.start, count);
    prefix_sum(backend, walk->table_start, count);
    run_list_members(backend, nodes, &(struct list_members_args){*walk});
}

static bool coarsen_graph(struct graph_setup *setup, struct graph_level *fine, int height,
                          struct error *error) {
    const size_t nodes = (size_t)fine->graph.count;
    struct walk_trees_args walk;
    struct galerkin galerkin = {
        .fine = fine->graph, .fine_cuts = fine->cuts, .map.end = fine->graph.count};
    int count = 0;
    if (!grow_forest(setup, fine, height, &walk, &count, error) ||
        !graph_open_level(setup, &fine->coarser, fine->comm, count, &galerkin.map, error))
        return false;
    struct aggregates *aggregates = &fine->aggregates;
    galerkin.map.parent = aggregates->parent = graph_level_allocate(fine, setup->kept, sizeof(int));
    aggregates->start = prefix_sum_allocate(setup->kept, count);
    aggregates->members = pool_allocate(setup->kept, nodes * sizeof(int));
    galerkin.aggregates = walk.aggregates = *aggregates;
    walk.next = pool_allocate(&setup->scratch, nodes * sizeof(int));
    galerkin.table_start = walk.table_start = prefix_sum_allocate(&setup->scratch, count);
    galerkin.tables = pool_allocate(&setup->scratch, (size_t)fine->ties * sizeof *galerkin.tables);
    if (!graph_setup_agree(setup, error))
        return false;
    list_aggregates(setup->backend, &walk, count);
    graph_level_exchange(fine, aggregates->parent, sizeof(int));

    struct graph_level *coarse = fine->coarser;
    galerkin.coarse = coarse->graph;
    run_count_rows(setup->backend, item_box(count), &(struct count_rows_args){galerkin});
    if (!graph_open_ties(setup, coarse, error))
        return false;
    galerkin.coarse = coarse->graph;
    galerkin.coarse_cuts = coarse->cuts;
    run_fill_rows(setup->backend, item_box(count), &(struct fill_rows_args){galerkin});
    return true;
}

/* ---- Each graph's place on the ranks, its vectors, and the last one's inverse. ---- */

static bool open_halo(struct graph_setup *setup, struct graph_level *level, struct error *error) {
    double reach = 0, *result = pool_allocate(&setup->scratch, sizeof reach);
    if (!graph_setup_agree(setup, error))
        return false;
    run_graph_reach(setup->backend, item_box(level->graph.count),
                    &(struct graph_reach_args){level->graph}, result);
    setup->backend->type->copy(setup->backend, &reach, result, sizeof reach);
    if (!partition_wait(setup->partition, error))
        return false;
    comm_max(level->comm, &reach, 1);
    level->halo = (int)fmax(reach, 0);
    level->staging = pool_pinned(setup->kept, 4 * (size_t)level->halo * sizeof(double));
    return graph_setup_agree(setup, error);
}

static bool distribute(struct graph_setup *setup, struct graph_level *level, double finer_total,
                       struct error *error) {
    if (level->comm->count == 1)
        return true;
    if (level->total <= MOST_GATHERED_NODES || (double)level->total > stalled_share * finer_total)
        return graph_level_gather(level, setup->kept, &setup->scratch, error);
    return open_halo(setup, level, error);
}

static void allocate_vectors(const struct graph_setup *setup, struct graph_level *level) {
    struct array *vectors[] = {&level->source, &level->solution, &level->work[0], &level->work[1]};
    for (int i = 0; i < 4; i++)
        *vectors[i] = (struct array){
            graph_level_allocate(level, setup->kept, precision_bytes(setup->precision)),
            setup->precision};
}

static void read_graph(const struct dense_matrix *dense, const struct matrix_graph *graph) {
    for (int node = 0; node < graph->count; node++) {
        double *row = dense->ties + (size_t)node * dense->count;
        dense->sinks[node] = array_get(graph->sink, node);
        for (int tie = graph->start[node]; tie < graph->start[node + 1]; tie++)
            row[graph->neighbour[tie]] += array_get(graph->weight, tie);
    }
}

bool graph_invert_coarsest(const struct graph_level *level, const struct comm *comm,
                           struct error *error) {
    while (level->coarser)
        level = level->coarser;
    struct backend *backend = level->backend;
    const struct matrix_graph *graph = &level->graph;
    const size_t nodes = (size_t)graph->count, ties = (size_t)level->ties;
    const poisson_precision precision = graph->sink.precision;
    const size_t real = precision_bytes(precision);
    double *room = allocate(2 * (nodes + ties) + 1, sizeof *room, error);
    struct dense_matrix dense = {0};
    bool ok = room && dense_open(&dense, nodes, error);
    if (ok) {
        const struct matrix_graph copy = {graph->count, (int *)room, (int *)(room + nodes + 1),
                                          .weight = {room + nodes + 1 + ties, precision},
                                          .sink = {room + nodes + 1 + 2 * ties, precision}};
        backend->type->copy(backend, copy.start, graph->start, (nodes + 1) * sizeof(int));
        backend->type->copy(backend, copy.neighbour, graph->neighbour, ties * sizeof(int));
        backend->type->copy(backend, copy.weight.origin, graph->weight.origin, ties * real);
        ok = backend_fetch(backend, copy.sink.origin, graph->sink.origin, nodes * real, error);
        if (ok)
            read_graph(&dense, &copy);
    }
    ok = ok && dense_invert(&dense, backend, level->inverse, error);
    dense_close(&dense);
    free(room);
    return comm_agree(comm, ok, error);
}

/* Inverting n nodes takes n^2 times the bandwidth, which is larger in 3D. Each level that it
 * replaces halves the launches of a cycle. */
static double most_inverted(const struct partition *partition) {
    const double most = partition->dimensions == 2 ? MOST_INVERSE_UNKNOWNS : 400;
    return fmin(fmax(sqrt(partition_points(partition)) / 4, 128), most);
}

bool graph_build_levels(struct graph_setup *setup, struct graph_level *level, struct error *error) {
    double finer_total = HUGE_VAL;
    for (int height = 1;; height++, level = level->coarser) {
        if (!distribute(setup, level, finer_total, error))
            return false;
        allocate_vectors(setup, level);
        if ((double)level->total <= most_inverted(setup->partition)) {
            const size_t nodes = (size_t)level->graph.count;
            level->inverse = pool_allocate(setup->kept, nodes * nodes * sizeof *level->inverse);
            return graph_setup_agree(setup, error);
        }
        if (!coarsen_graph(setup, level, height, error))
            return false;
        finer_total = (double)level->total;
    }
}

void graph_take_sinks(const struct graph_level *level) {
    for (; level; level = level->coarser) {
        const struct graph_level *coarse = level->coarser;
        graph_level_complete_source(level);
        run_set_sinks(level->backend, item_box(level->graph.count),
                      &(struct set_sinks_args){level->graph, level->source});
        if (coarse)
            graph_restrict(level->backend, level->aggregates, coarse->made, level->source,
                           graph_level_own_part(coarse, coarse->source));
    }
}

size_t graph_levels_bytes(const struct partition *partition, double fine_nodes,
                          poisson_precision precision) {
    /* The nodes of all levels for each fine one, and the ties of each, in a random mixture. */
    const double nodes = partition->dimensions == 2 ? 0.55 : 0.3;
    const double ties = partition->dimensions == 2 ? 4.5 : 7;
    const double real = (double)precision_bytes(precision), index = sizeof(int);
    const double node_bytes = ties * (real + index) + 6 * real + 4 * index;
    const double inverted = most_inverted(partition);
    return (size_t)(fine_nodes * (2 + nodes * node_bytes) + inverted * inverted * sizeof(double));
}

void graph_release_levels(struct graph_level *level) {
    while (level) {
        struct graph_level *coarser = level->coarser;
        free(level);
        level = coarser;
    }
}
