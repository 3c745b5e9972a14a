#include "solve/aggregation/graph_cycle.h"

#include "operations/inverse.h"

/* Chebyshev's iteration is made for this interval. An island's value is exact on the coarse levels,
 * and so has the eigenvalue `top`; the lowest belong to long, winding paths. */
static const double top = 1.5, bottom = 0.22;

/* The sweeps damp the eigenvalues of D^-1 A from here to 2. */
static const double least_smoothed = 0.5;

struct smoothing graph_cycle_smoothing(void) {
    return chebyshev_smoothing(CYCLE_SWEEPS, least_smoothed, 2);
}

/* A level gets one cycle where two would keep the work from falling with depth, or where the
 * launches on small levels would outlast the large ones. In 3D the lowest levels hardly need two.
 */
struct graph_cycle graph_cycle_plan(struct graph_level *first, int dimensions, double fine_nodes) {
    const int most_visits = dimensions == 2 ? 256 : 32;
    double most_work = 1.5 * fine_nodes;
    int visits = 1;
    for (struct graph_level *level = first; level; level = level->coarser) {
        const bool twice = visits < most_visits && 2 * visits * (double)level->total <= most_work;
        level->cycles = twice ? 2 : 1;
        visits *= level->cycles;
        most_work *= 0.8;
    }
    return (struct graph_cycle){first, graph_cycle_smoothing(),
                                chebyshev_smoothing(2, bottom, top)};
}

/* Two steps leave at most 1 / T_2 of the error, of either sign. */
double graph_cycle_factor(const struct graph_level *coarse) {
    if (!coarse->coarser)
        return top;
    const double centre = (top + bottom) / (top - bottom);
    return coarse->cycles == 1 ? 1 : top / (1 + 1 / (2 * centre * centre - 1));
}

static struct graph_pass pass_of(const struct graph_level *level, struct array in,
                                 struct array out) {
    const int count = level->graph.count;
    const struct sharing nodes =
        in.origin ? graph_sharing(level->backend, count) : (struct sharing){count, 0};
    return (struct graph_pass){level->graph, nodes, level->source, in, out};
}

/* out = keep out + take (a sweep from `in`). */
static void sweep(const struct graph_level *level, struct array in, struct array out, double weight,
                  double keep, double take) {
    if (in.origin)
        graph_level_exchange(level, in.origin, precision_bytes(in.precision));
    const struct graph_pass pass = pass_of(level, in, out);
    run_graph_sweep(level->backend, item_box(sharing_threads(pass.nodes)),
                    &(struct graph_sweep_args){pass, weight, keep, take});
}

static void solve_level(const struct graph_cycle *cycle, const struct graph_level *level);

/* Step number 0 or 1: solution += its weight times B (source - A solution). A cycle that starts
 * from the solution gives that sum for a weight of 1, and the last sweep extrapolates it.
 * NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static void cycle_level(const struct graph_cycle *cycle, const struct graph_level *level,
                        int step) {
    const double *weights = cycle->smoothing.weights;
    const struct graph_level *coarse = level->coarser;
    const struct array z = level->work[0], spare = level->work[1];
    sweep(level, step ? level->solution : (struct array){0}, spare, weights[0], 0, 1);
    sweep(level, spare, z, weights[1], 0, 1);

    graph_level_exchange(level, z.origin, precision_bytes(z.precision));
    const struct graph_residual_args residual = {pass_of(level, z, spare)};
    run_graph_residual(level->backend, item_box(sharing_threads(residual.pass.nodes)), &residual);
    graph_restrict(level->backend, level->aggregates, coarse->made, spare,
                   graph_level_own_part(coarse, coarse->source));
    solve_level(cycle, coarse);
    run_graph_prolong(level->backend, item_box(level->graph.count),
                      &(struct graph_prolong_args){level->aggregates, z,
                                                   graph_level_own_part(coarse, coarse->solution),
                                                   graph_cycle_factor(coarse)});

    const double weight = level->cycles == 1 ? 1 : cycle->iteration.weights[step];
    sweep(level, z, spare, weights[1], 0, 1);
    sweep(level, spare, level->solution, weights[0], step ? 1 - weight : 0, weight);
}

/* solution = C source. NOLINTNEXTLINE(misc-no-recursion) */
static void solve_level(const struct graph_cycle *cycle, const struct graph_level *level) {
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

void graph_cycle_solve(const struct graph_cycle *cycle) {
    solve_level(cycle, cycle->first);
}
