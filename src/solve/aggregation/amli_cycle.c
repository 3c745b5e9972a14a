/* The AMLI cycle (Axelsson and Vassilevski, 1989) over a hierarchy of aggregates. On each level,
 *
 *     B r:   smooth A z = r;   z += c P C P^T (r - A z);   smooth again,
 *
 * where C stands for the inverse of the next level's matrix. A flat interpolation makes that matrix
 * too stiff, so one cycle for C would lose accuracy with every level. C is therefore two steps of
 * Chebyshev's iteration with that level's B. The factor c keeps the largest eigenvalue of B A at
 * `top` on all levels.
 *
 * Notay's K-cycle takes two steps of conjugate gradients instead, and about as many cycles. Fixed
 * weights need no sums over ranks and fewer launches, and keep B linear, symmetric and positive.
 */
#include "solve/aggregation/amli_cycle.h"

#include <stdlib.h>

#include "mesh/halo.h"
#include "operations/inverse.h"
#include "solve/aggregation/graph_hierarchy.h"
#include "solve/multigrid/coarse_operator.h"

/* Chebyshev's iteration is made for this interval. An island's value is exact on the coarse levels,
 * and so has the eigenvalue `top`; the lowest belong to long, winding paths. */
static const double top = 1.5, bottom = 0.22;

/* Before and after each coarse correction, on the eigenvalues of D^-1 A from here to 2. */
enum { SWEEPS = 2 };
static const double least_smoothed = 0.5;

/* As for the geometric cycle; but a cycle that leaves more of the error can bear more noise. */
static const double float32_condition = 1e12;
/* Rounding the flows within an island must leave those across its surface. */
static const double float32_contrast = 1e6;

struct amli_cycle {
    struct preconditioner base;
    struct memory_pool pool;
    struct mg_level grid;
    struct graph_hierarchy hierarchy;
    struct smoothing iteration; /* The weights of the two steps. */
    double *rz;
    struct recording *recording;
};

/* The factor c. Two steps leave at most 1 / T_2 of the error, of either sign. */
static double overcorrection(const struct graph_level *coarse) {
    if (!coarse->coarser)
        return top;
    const double centre = (top + bottom) / (top - bottom);
    return coarse->cycles == 1 ? 1 : top / (1 + 1 / (2 * centre * centre - 1));
}

/* out = keep out + take (a sweep from `in`). */
static void sweep(const struct graph_level *level, struct array in, struct array out, double weight,
                  double keep, double take) {
    if (in.origin)
        graph_level_exchange(level, in.origin, precision_bytes(in.precision));
    run_graph_sweep(
        level->backend, item_box(level->graph.count),
        &(struct graph_sweep_args){{level->graph, level->source, in, out}, weight, keep, take});
}

static void solve_level(const struct amli_cycle *cycle, const struct graph_level *level);

/* Step number 0 or 1: solution += its weight times B (source - A solution). A cycle that starts
 * from the solution gives that sum for a weight of 1, and the last sweep extrapolates it.
 * NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static void cycle_level(const struct amli_cycle *cycle, const struct graph_level *level, int step) {
    const double *weights = cycle->grid.smoothing.weights;
    const struct graph_level *coarse = level->coarser;
    const struct array z = level->work[0], spare = level->work[1];
    const poisson_box nodes = item_box(level->graph.count);
    sweep(level, step ? level->solution : (struct array){0}, spare, weights[0], 0, 1);
    sweep(level, spare, z, weights[1], 0, 1);

    graph_level_exchange(level, z.origin, precision_bytes(z.precision));
    run_graph_residual(level->backend, nodes,
                       &(struct graph_residual_args){{level->graph, level->source, z, spare}});
    run_graph_restrict(level->backend, item_box(coarse->made),
                       &(struct graph_restrict_args){level->aggregates, spare,
                                                     graph_level_own_part(coarse, coarse->source)});
    solve_level(cycle, coarse);
    run_graph_prolong(level->backend, nodes,
                      &(struct graph_prolong_args){level->aggregates, z,
                                                   graph_level_own_part(coarse, coarse->solution),
                                                   overcorrection(coarse)});

    const double weight = level->cycles == 1 ? 1 : cycle->iteration.weights[step];
    sweep(level, z, spare, weights[1], 0, 1);
    sweep(level, spare, level->solution, weights[0], step ? 1 - weight : 0, weight);
}

/* solution = C source. NOLINTNEXTLINE(misc-no-recursion) */
static void solve_level(const struct amli_cycle *cycle, const struct graph_level *level) {
    const int count = level->graph.count;
    graph_level_complete_source(level);
    if (level->coarser)
        for (int step = 0; step < level->cycles; step++)
            cycle_level(cycle, level, step);
    else if (count > 0)
        run_apply_inverse(
            level->backend,
            &(struct apply_inverse_args){
                {.size = {count, 1, 1}}, count, level->inverse, level->source, level->solution});
}

static void smooth_from_zero(struct mg_level *grid) {
    struct level *sweeper = &grid->sweeper;
    const poisson_layout *layout = &grid->partition->layout;
    const struct first_sweep_args args = {places_of(layout),
                                          variant_of(grid->step.precision, false, false),
                                          *layout,
                                          sweeper->source.origin,
                                          grid->step.origin,
                                          sweeper->current.origin,
                                          grid->smoothing.weights[0]};
    run_first_sweep(grid->partition->backend, layout_box(layout), &args, NULL);
    halo_fill(grid->partition, sweeper->current);
    level_relax(sweeper, SWEEPS - 1, grid->smoothing.weights + 1);
}

static void enqueue_cycle(void *context) {
    struct amli_cycle *cycle = context;
    struct mg_level *grid = &cycle->grid;
    struct level *sweeper = &grid->sweeper;
    const struct partition *partition = grid->partition;
    const struct grid_blocks *blocks = &cycle->hierarchy.blocks;
    const struct graph_level *first = cycle->hierarchy.first;
    halo_fill(partition, sweeper->source);
    smooth_from_zero(grid);
    mg_level_write_residual(grid, layout_box(&partition->layout));
    run_piece_restrict(partition->backend, blocks_box(blocks),
                       &(struct piece_restrict_args){*blocks, sweeper->spare,
                                                     graph_level_own_part(first, first->source)});
    solve_level(cycle, first);
    run_piece_prolong(partition->backend, blocks_box(blocks),
                      &(struct piece_prolong_args){*blocks, sweeper->current,
                                                   graph_level_own_part(first, first->solution),
                                                   overcorrection(first)});
    halo_fill(partition, sweeper->current);
    level_relax(sweeper, SWEEPS, grid->smoothing.weights);
    mg_level_sum_rz(grid, cycle->rz);
}

static void apply(struct preconditioner *base, double *rz) {
    struct amli_cycle *cycle = (struct amli_cycle *)base;
    cycle->rz = rz;
    mg_level_replay(&cycle->grid, &cycle->recording, enqueue_cycle, cycle);
    base->correction = cycle->grid.sweeper.current;
}

/* A level gets one cycle where two would keep the work from falling with depth, or where the
 * launches on small levels would outlast the large ones. In 3D the lowest levels hardly need two.
 */
static void choose_cycles(const struct amli_cycle *cycle) {
    const struct partition *partition = cycle->grid.partition;
    const int most_visits = partition->dimensions == 2 ? 256 : 32;
    double most_work = 1.5 * partition_points(partition);
    int visits = 1;
    for (struct graph_level *level = cycle->hierarchy.first; level; level = level->coarser) {
        const bool twice = visits < most_visits && 2 * visits * (double)level->total <= most_work;
        level->cycles = twice ? 2 : 1;
        visits *= level->cycles;
        most_work *= 0.8;
    }
}

static poisson_precision choose_precision(const struct spectrum *spectrum) {
    const bool fits = spectrum_fits_float32(spectrum, float32_condition) &&
                      spectrum->largest_diagonal < float32_contrast * spectrum->weakest_link;
    return fits ? POISSON_FLOAT32 : POISSON_FLOAT64;
}

static size_t bytes(const struct partition *partition, const struct matrix *matrix, bool variable,
                    poisson_precision precision) {
    (void)matrix;
    /* Three for sweeps; and faces, shift and step. */
    const size_t arrays = 5 + (size_t)partition->dimensions;
    return variable ? arrays * layout_length(&partition->layout) * precision_bytes(precision) +
                          graph_hierarchy_bytes(partition, precision)
                    : 0;
}

static void destroy(struct preconditioner *base) {
    struct amli_cycle *cycle = (struct amli_cycle *)base;
    struct backend *backend = cycle->pool.backend;
    pool_release(&cycle->pool);
    backend->type->forget(backend, cycle->recording);
    mg_level_close(&cycle->grid);
    graph_hierarchy_release(&cycle->hierarchy);
    free(cycle);
}

static bool build(struct amli_cycle *cycle, const struct matrix *matrix,
                  poisson_precision precision, const struct smoother *smoother,
                  struct error *error) {
    struct mg_level *grid = &cycle->grid;
    const struct partition *partition = grid->partition;
    struct coarsening conversion = {.kept = &cycle->pool, .precision = precision};
    const int sweeps = SWEEPS < partition->depth ? SWEEPS : partition->depth;
    return comm_agree(partition->comm,
                      mg_level_plan(grid, partition->backend, precision, smoother, sweeps, error),
                      error) &&
           build_finest(&conversion, grid, matrix, error) &&
           graph_hierarchy_build(&cycle->hierarchy, &cycle->pool, partition, &grid->matrix,
                                 grid->step, error) &&
           comm_agree(partition->comm, mg_level_open(grid, &cycle->pool, precision, error),
                      error) &&
           pool_agree(&cycle->pool, partition->comm, error);
}

static struct preconditioner *create(const struct partition *partition, const struct matrix *matrix,
                                     const struct spectrum *spectrum,
                                     const struct smoother *smoother, struct error *error) {
    struct amli_cycle *cycle = allocate(1, sizeof *cycle, error);
    if (!comm_agree(partition->comm, cycle != NULL, error)) {
        free(cycle);
        return NULL;
    }
    cycle->pool =
        (struct memory_pool){partition->backend, .granule = layout_length(&partition->layout)};
    cycle->grid = (struct mg_level){.shape = shape_of(partition, matrix),
                                    .partition = partition,
                                    .smoothing = chebyshev_smoothing(SWEEPS, least_smoothed, 2)};
    cycle->iteration = chebyshev_smoothing(2, bottom, top);
    if (!build(cycle, matrix, choose_precision(spectrum), smoother, error)) {
        destroy(&cycle->base);
        return NULL;
    }
    choose_cycles(cycle);
    cycle->base = mg_level_as_preconditioner(&cycle->grid, &aggregation_cycle);
    return &cycle->base;
}

const struct preconditioner_type aggregation_cycle = {
    .name = "aggregation",
    .error_factor = 2, /* The eigenvalues of B A reach from about 0.15 to `top`. */
    .bytes = bytes,
    .create = create,
    .destroy = destroy,
    .apply = apply,
};
