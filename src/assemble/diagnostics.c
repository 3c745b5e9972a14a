/* The error against an exact solution, and the balance of flows. */
#include "assemble/field_check.h"

enum { ERROR_SQUARES, ERROR_LARGEST, ERROR_TERMS };

static void compare_chunk(const struct problem *problem, const struct chunk *chunk, void *context) {
    const struct problem_data *data = problem->data;
    struct error_squares_args *args = context;
    args->of.exact = chunk->samples;
    run_error_squares(data->backend, chunk->box, args, data->results + ERROR_SQUARES);
    run_error_largest(data->backend, chunk->box, &args->of, data->results + ERROR_LARGEST);
}

bool problem_error(struct problem *problem, const struct solution *solution, double time,
                   double *largest, double *l2, struct error *error) {
    const struct comm *comm = problem->data->partition->comm;
    const struct sampling exact = sampling_of(problem, &problem->settings->equation.exact, time);
    struct error_squares_args args = {.of.field = whole_field(problem, solution)};
    double totals[ERROR_TERMS];
    bool ok = feed(problem, &exact, &(struct consumer){compare_chunk, &args, 1, 1}, totals, error);
    if (ok && !isfinite(totals[ERROR_LARGEST]))
        ok = intake_check(problem, &exact, 0, error);
    if (!agree(problem, ok, error))
        return false;
    comm_sum(comm, &totals[ERROR_SQUARES], 1);
    comm_max(comm, &totals[ERROR_LARGEST], 1);
    *largest = totals[ERROR_LARGEST];
    *l2 = sqrt(totals[ERROR_SQUARES] * geometry_cell_volume(&problem->geometry));
    return true;
}

/* Leaves the inflows and then the reaction in the results, and returns the number of inflows. */
static int enqueue_flows(const struct problem *problem, const struct whole_field *field) {
    const struct problem_data *data = problem->data;
    const int sides = 2 * problem->geometry.dimensions, count = sides + data->region_count;
    data->backend->type->zero(data->backend, data->results, (size_t)(count + 1) * sizeof(double));
    for (int side = 0; side < sides; side++) {
        const struct wall_data *wall = &data->walls[side];
        if (box_points(wall->box))
            run_wall_inflow(data->backend, wall->box,
                            &(struct wall_inflow_args){*field, wall->rim.source, side},
                            data->results + side);
    }
    for (int region = 0; region < data->region_count; region++)
        run_region_inflow(data->backend, data->regions[region].reach.box,
                          &(struct region_inflow_args){*field, region + 1},
                          data->results + sides + region);
    if (data->reaction.origin || data->model.reaction.constant > 0)
        run_total_reaction(data->backend, data->mine, &(struct total_reaction_args){*field},
                           data->results + count);
    return count;
}

bool problem_balance(struct problem *problem, const struct solution *solution,
                     struct balance *balance, double *inflows, struct error *error) {
    const struct problem_data *data = problem->data;
    const struct whole_field field = whole_field(problem, solution);
    const int count = enqueue_flows(problem, &field);
    if (!data_sum(problem, count + 1, error))
        return false;
    const double volume = geometry_cell_volume(&problem->geometry);
    const double removed = problem->removed_mean * geometry_cells(&problem->geometry);
    balance->source = volume * (data->source_integral - removed);
    balance->reaction = volume * data->fetched[count];
    balance->leftover = balance->source - balance->reaction;
    for (int i = 0; i < count; i++) {
        inflows[i] = volume * data->fetched[i];
        balance->leftover += inflows[i];
    }
    return true;
}
