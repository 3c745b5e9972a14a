#include "solve/aggregation/graph_hierarchy.h"

#include <limits.h>
#include <stdlib.h>

#include "mesh/halo.h"
#include "operations/graph_aggregation.h"
#include "operations/inverse.h"
#include "solve/aggregation/prefix_sum.h"
#include "solve/dense_inverse.h"

/* A level this small is sooner smoothed whole by every rank than its halos are exchanged. */
enum { MOST_GATHERED_NODES = 16384 };

/* Aggregates do not cross ranks, so a level that keeps more of the nodes is gathered too. */
static const double stalled_share = 0.75;

struct graph_setup {
    const struct partition *partition;
    struct backend *backend;
    poisson_precision precision;
    struct memory_pool *kept, scratch;
};

/* Whether the ranks have got their memory. Those that build a gathered level agree as well. */
static bool has_memory(const struct graph_setup *setup, struct error *error) {
    const struct comm *comm = setup->partition->comm;
    return pool_agree(setup->kept, comm, error) && pool_agree(&setup->scratch, comm, error);
}

static bool fail_too_large(struct error *error) {
    return FAIL_INPUT(error, "multigrid needs 2^31 or more coarse points or ties on one rank; use "
                             "a smaller grid or more ranks");
}

/* Turns counts into starts, and waits for their total. */
static bool sum_counts(const struct graph_setup *setup, int *counts, int count, int *total,
                       struct error *error) {
    prefix_sum(setup->backend, counts, count);
    const bool ok = backend_fetch(setup->backend, total, counts + count, sizeof *total, error) &&
                    (*total < INT_MAX || fail_too_large(error));
    return comm_agree(setup->partition->comm, ok, error);
}

/* Makes a level of `count` nodes on each rank of `comm`, and tells `map` how they are numbered. */
static bool open_level(struct graph_setup *setup, struct graph_level **made,
                       const struct comm *comm, int count, struct parent_map *map,
                       struct error *error) {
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

/* Once the lengths of the rows are in the graph's `start`. */
static bool open_ties(struct graph_setup *setup, struct graph_level *level, struct error *error) {
    if (!sum_counts(setup, level->graph.start, level->graph.count, &level->ties, error))
        return false;
    graph_allocate_ties(&level->graph, setup->kept, level->ties);
    level->cuts = pool_allocate(&setup->scratch, (size_t)level->ties);
    return has_memory(setup, error);
}

/* ---- From the grid to the first graph. ---- */

static bool find_pieces(struct graph_setup *setup, struct grid_blocks *blocks,
                        const struct matrix *matrix, struct array step, int *count,
                        struct error *error) {
    const struct partition *partition = setup->partition;
    blocks->layout = partition->layout;
    for (int axis = 0; axis < 3; axis++) {
        blocks->lead[axis] = partition->owned.lo[axis] % 2;
        blocks->count[axis] = (blocks->lead[axis] + blocks->layout.size[axis] + 1) / 2;
    }
    const int64_t block_count = box_points(blocks_box(blocks));
    if (!comm_agree(partition->comm, block_count < INT_MAX || fail_too_large(error), error))
        return false;
    blocks->piece = pool_elements(setup->kept, &blocks->layout, sizeof *blocks->piece);
    blocks->first = prefix_sum_allocate(setup->kept, block_count);
    if (!has_memory(setup, error))
        return false;
    run_rate_points(setup->backend, layout_box(&blocks->layout),
                    &(struct rate_points_args){*blocks, *matrix, step});
    run_find_pieces(setup->backend, blocks_box(blocks), &(struct find_pieces_args){*blocks});
    return sum_counts(setup, blocks->first, (int)block_count, count, error);
}

static bool coarsen_grid(struct graph_setup *setup, struct graph_hierarchy *hierarchy,
                         const struct matrix *matrix, struct array step, struct error *error) {
    const struct partition *partition = setup->partition;
    const poisson_layout *layout = &partition->layout;
    int count = 0;
    if (!find_pieces(setup, &hierarchy->blocks, matrix, step, &count, error))
        return false;
    int *parent = pool_elements(&setup->scratch, layout, sizeof *parent);
    const int64_t end = layout->size[partition->axis] * layout->stride[partition->axis];
    struct piece_rows rows = {hierarchy->blocks, *matrix, .map = {parent, 0, end}};
    if (!open_level(setup, &hierarchy->first, partition->comm, count, &rows.map, error) ||
        !has_memory(setup, error))
        return false;
    /* The halo of the slab's first slice starts before its origin. */
    const int64_t lead =
        layout->halo[0] + (partition->axis == 2 ? layout->halo[1] * layout->stride[1] : 0);
    rows.map.begin -= lead;
    rows.map.end -= lead;
    for (int axis = 0; axis < 3; axis++) {
        rows.owned[axis] = partition->owned.lo[axis];
        rows.unknowns[axis] = partition->unknowns[axis];
    }
    run_number_points(setup->backend, layout_box(layout),
                      &(struct number_points_args){rows.blocks, parent});
    halo_fill_elements(partition, parent, sizeof *parent, 1);

    struct graph_level *level = hierarchy->first;
    rows.graph = level->graph;
    run_count_piece_rows(setup->backend, blocks_box(&rows.blocks),
                         &(struct count_piece_rows_args){rows});
    if (!open_ties(setup, level, error))
        return false;
    rows.graph = level->graph;
    rows.cuts = level->cuts;
    run_fill_piece_rows(setup->backend, blocks_box(&rows.blocks),
                        &(struct fill_piece_rows_args){rows});
    return true;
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
    if (!has_memory(setup, error))
        return false;
    const poisson_box box = item_box(level->graph.count);
    run_rate_nodes(setup->backend, box, &(struct rate_nodes_args){forest});
    run_choose_cuts(setup->backend, box, &(struct choose_cuts_args){forest});
    run_join_nodes(setup->backend, box, &(struct join_nodes_args){forest});
    run_find_alone(setup->backend, box, &(struct find_alone_args){forest});
    run_attach_nodes(setup->backend, box, &(struct attach_nodes_args){forest, roots});
    walk->forest = forest;
    walk->roots = roots;
    return sum_counts(setup, roots, level->graph.count, count, error);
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
        !open_level(setup, &fine->coarser, fine->comm, count, &galerkin.map, error))
        return false;
    struct aggregates *aggregates = &fine->aggregates;
    galerkin.map.parent = aggregates->parent = graph_level_allocate(fine, setup->kept, sizeof(int));
    aggregates->start = prefix_sum_allocate(setup->kept, count);
    aggregates->members = pool_allocate(setup->kept, nodes * sizeof(int));
    galerkin.aggregates = walk.aggregates = *aggregates;
    walk.next = pool_allocate(&setup->scratch, nodes * sizeof(int));
    galerkin.table_start = walk.table_start = prefix_sum_allocate(&setup->scratch, count);
    galerkin.tables = pool_allocate(&setup->scratch, (size_t)fine->ties * sizeof *galerkin.tables);
    if (!has_memory(setup, error))
        return false;
    list_aggregates(setup->backend, &walk, count);
    graph_level_exchange(fine, aggregates->parent, sizeof(int));

    struct graph_level *coarse = fine->coarser;
    galerkin.coarse = coarse->graph;
    run_count_rows(setup->backend, item_box(count), &(struct count_rows_args){galerkin});
    if (!open_ties(setup, coarse, error))
        return false;
    galerkin.coarse = coarse->graph;
    galerkin.coarse_cuts = coarse->cuts;
    run_fill_rows(setup->backend, item_box(count), &(struct fill_rows_args){galerkin});
    return true;
}

/* ---- Each graph's place on the ranks, its vectors, and the last one's inverse. ---- */

static bool open_halo(struct graph_setup *setup, struct graph_level *level, struct error *error) {
    double reach = 0, *result = pool_allocate(&setup->scratch, sizeof reach);
    if (!has_memory(setup, error))
        return false;
    run_graph_reach(setup->backend, item_box(level->graph.count),
                    &(struct graph_reach_args){level->graph}, result);
    setup->backend->type->copy(setup->backend, &reach, result, sizeof reach);
    if (!partition_wait(setup->partition, error))
        return false;
    comm_max(level->comm, &reach, 1);
    level->halo = (int)fmax(reach, 0);
    level->staging = pool_pinned(setup->kept, 4 * (size_t)level->halo * sizeof(double));
    return has_memory(setup, error);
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

static bool invert(struct graph_setup *setup, struct graph_level *level, struct error *error) {
    struct backend *backend = setup->backend;
    const struct matrix_graph *graph = &level->graph;
    const size_t nodes = (size_t)graph->count, ties = (size_t)level->ties;
    const size_t real = precision_bytes(setup->precision);
    level->inverse = pool_allocate(setup->kept, nodes * nodes * sizeof *level->inverse);
    if (!has_memory(setup, error))
        return false;
    double *room = allocate(2 * (nodes + ties) + 1, sizeof *room, error);
    struct dense_matrix dense = {0};
    bool ok = room && dense_open(&dense, nodes, error);
    if (ok) {
        const struct matrix_graph copy = {graph->count, (int *)room, (int *)(room + nodes + 1),
                                          .weight = {room + nodes + 1 + ties, setup->precision},
                                          .sink = {room + nodes + 1 + 2 * ties, setup->precision}};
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
    return comm_agree(setup->partition->comm, ok, error);
}

/* Inverting n nodes takes n^2 times the bandwidth, which is larger in 3D. Each level that it
 * replaces halves the launches of a cycle. */
static double most_inverted(const struct partition *partition) {
    const double most = partition->dimensions == 2 ? MOST_INVERSE_UNKNOWNS : 400;
    return fmin(fmax(sqrt(partition_points(partition)) / 4, 128), most);
}

static bool build_levels(struct graph_setup *setup, struct graph_level *level,
                         struct error *error) {
    double finer_total = HUGE_VAL;
    for (int height = 1;; height++, level = level->coarser) {
        if (!distribute(setup, level, finer_total, error))
            return false;
        allocate_vectors(setup, level);
        if ((double)level->total <= most_inverted(setup->partition))
            return invert(setup, level, error);
        if (!coarsen_graph(setup, level, height, error))
            return false;
        finer_total = (double)level->total;
    }
}

size_t graph_hierarchy_bytes(const struct partition *partition, poisson_precision precision) {
    /* The nodes of all levels for each point, and the ties of each, in a random mixture. */
    const double nodes = partition->dimensions == 2 ? 0.55 : 0.3;
    const double ties = partition->dimensions == 2 ? 4.5 : 7;
    const double real = (double)precision_bytes(precision), index = sizeof(int);
    const double node_bytes = ties * (real + index) + 6 * real + 4 * index;
    const double inverted = most_inverted(partition);
    return (size_t)((double)layout_length(&partition->layout) * (2 + nodes * node_bytes) +
                    inverted * inverted * sizeof(double));
}

bool graph_hierarchy_build(struct graph_hierarchy *hierarchy, struct memory_pool *pool,
                           const struct partition *partition, const struct matrix *matrix,
                           struct array step, struct error *error) {
    struct graph_setup setup = {partition, partition->backend, step.precision, pool,
                                .scratch = {partition->backend, .granule = pool->granule}};
    const bool ok = coarsen_grid(&setup, hierarchy, matrix, step, error) &&
                    build_levels(&setup, hierarchy->first, error);
    pool_release(&setup.scratch);
    return ok;
}

void graph_hierarchy_release(struct graph_hierarchy *hierarchy) {
    while (hierarchy->first) {
        struct graph_level *level = hierarchy->first;
        hierarchy->first = level->coarser;
        free(level);
    }
}
