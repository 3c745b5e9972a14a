#include "solve/multigrid/mg_level.h"

#include <string.h>

#include "operations/krylov.h"

bool mg_level_plan(struct mg_level *level, const struct backend *backend,
                   poisson_precision precision, const struct smoother *smoother, int most_sweeps,
                   struct error *error) {
    poisson_request request = partition_request(level->partition, &backend->device);
    smoothing_request(&request, level->shape.variable);
    request.precision = precision;
    request.depth = smoother->depth;
    memcpy(request.block, smoother->block, sizeof request.block);
    if (request.max_sweeps > most_sweeps)
        request.max_sweeps = most_sweeps;
    return plan_choose(&level->plan, smoother->strategy, &request, NULL, error);
}

bool mg_level_open(struct mg_level *level, struct memory_pool *pool, poisson_precision precision,
                   struct error *error) {
    const poisson_layout *layout = &level->partition->layout;
    struct level *sweeper = &level->sweeper;
    if (level->plan.strategy) {
        if (!plan_create(&level->plan, error) ||
            !level_open(sweeper, level->partition, &level->plan, error))
            return false;
        sweeper->stencil =
            matrix_stencil(&level->matrix, precision, level->plan.request.form, level->step, 0);
        sweeper->source_inside = true;
        sweeper->spare = pool_array(pool, layout, precision);
    }
    sweeper->current = pool_array(pool, layout, precision);
    sweeper->source = pool_array(pool, layout, precision);
    return true;
}

void mg_level_close(struct mg_level *level) {
    level_close(&level->sweeper);
    plan_destroy(&level->plan);
    partition_close(&level->own);
}

void mg_level_write_residual(void *context, poisson_box box) {
    const struct mg_level *level = context;
    const struct level *sweeper = &level->sweeper;
    const struct level_residual_args args = {
        places_of(&level->partition->layout),
        variant_of(sweeper->source.precision, level->shape.dimensions == 3, level->shape.variable),
        level_pass(sweeper, 1, NULL),
        optional_array_of(level->matrix.shift, level->matrix.face[0])};
    run_level_residual(level->partition->backend, box, &args, NULL);
}

void mg_level_sum_rz(const struct mg_level *level, double *rz) {
    const poisson_layout *layout = &level->partition->layout;
    const struct krylov_dot_args args = {
        places_of(layout), variant_of(level->sweeper.source.precision, false, false), *layout,
        level->sweeper.source.origin, level->sweeper.current.origin};
    run_krylov_dot(level->partition->backend, layout_box(layout), &args, rz);
}

void mg_level_replay(const struct mg_level *level, struct recording **recording,
                     void (*enqueue)(void *context), void *context) {
    struct backend *backend = level->partition->backend;
    /* Exchanges between ranks wait, so they cannot be recorded. */
    if (level->partition->comm->count > 1)
        enqueue(context);
    else
        backend->type->replay(backend, recording, enqueue, context);
}

struct preconditioner mg_level_as_preconditioner(const struct mg_level *level,
                                                 const struct preconditioner_type *type) {
    return (struct preconditioner){.type = type,
                                   .plan = &level->plan,
                                   .matrix = level->matrix,
                                   .step = level->step,
                                   .residual = level->sweeper.source};
}
