#include "solve/solver.h"

#include <string.h>

enum solver_kind solver_kind_of(const struct settings *settings) {
    if (has_explicit_steps(settings))
        return SOLVER_SWEEPS;
    return settings->solver.method == METHOD_MULTIGRID ? SOLVER_MULTIGRID : SOLVER_JACOBI;
}

static poisson_request make_request(const struct solver *solver, const poisson_device *device) {
    poisson_request request = partition_request(solver->partition, device);
    request.precision = solver->problem->precision;
    request.form = solver->problem->form;
    request.depth = solver->wishes.depth;
    memcpy(request.block, solver->wishes.block, sizeof request.block);
    if (solver->kind == SOLVER_MULTIGRID)
        multigrid_request(&request, solver->problem->variable);
    return request;
}

/* The key to blame when a strategy declines. */
static enum key declined_key(const struct settings *settings, const struct plan *plan) {
    if (plan->request.block[0])
        return KEY_KERNEL_BLOCK;
    return plan->request.depth && settings_given(settings, KEY_KERNEL_DEPTH) ? KEY_KERNEL_DEPTH
                                                                             : KEY_KERNEL_STRATEGY;
}

bool solver_choose(struct solver *solver, struct problem *problem,
                   const struct partition *partition, const poisson_device *device,
                   const struct registry *registry, const struct notes *notes,
                   struct error *error) {
    const struct settings *settings = problem->settings;
    *solver = (struct solver){.kind = solver_kind_of(settings),
                              .problem = problem,
                              .partition = partition,
                              .wishes.depth = settings->kernel.depth};
    memcpy(solver->wishes.block, settings->kernel.block, sizeof solver->wishes.block);
    if (!registry_find(registry, settings->kernel.strategy, device->backend,
                       &solver->wishes.strategy, error)) {
        origin_prefix(error, &settings->origins[KEY_KERNEL_STRATEGY]);
        return false;
    }
    const poisson_request request = make_request(solver, device);
    if (plan_choose(&solver->plan, solver->wishes.strategy, &request, notes, error))
        return true;
    origin_prefix(error, &settings->origins[declined_key(settings, &solver->plan)]);
    return false;
}

size_t solver_bytes(const struct solver *solver) {
    const struct problem *problem = solver->problem;
    const size_t field =
        layout_length(&solver->partition->layout) * precision_bytes(problem->precision);
    if (solver->kind == SOLVER_MULTIGRID) {
        double coupling[3] = {0};
        for (int axis = 0; axis < problem->geometry.dimensions; axis++)
            coupling[axis] = pow(problem->geometry.spacing[0] / problem->geometry.spacing[axis], 2);
        return 2 * field +
               multigrid_bytes(solver->partition, coupling, problem->variable, problem->precision);
    }
    const size_t sweeping = 3 * field + (size_t)solver->plan.offer.partials * sizeof(double);
    if (solver->kind == SOLVER_SWEEPS)
        return sweeping;
    return sweeping + jacobi_bytes(solver->partition, problem->precision);
}

static bool allocate_field(const struct solver *solver, struct array *array, struct error *error) {
    return array_allocate(array, solver->partition->backend, &solver->partition->layout,
                          solver->problem->precision, error);
}

static bool open_level(struct solver *solver, struct error *error) {
    struct level *level = &solver->level;
    if (solver->kind != SOLVER_MULTIGRID &&
        !(plan_create(&solver->plan, error) &&
          level_open(level, solver->partition, &solver->plan, error) &&
          allocate_field(solver, &level->spare, error)))
        return false;
    return allocate_field(solver, &level->current, error) &&
           allocate_field(solver, &level->source, error);
}

bool solver_open(struct solver *solver, struct error *error) {
    const struct comm *comm = solver->partition->comm;
    if (!comm_agree(comm, open_level(solver, error), error) || !solver_renew(solver, error))
        return false;
    if (solver->kind != SOLVER_JACOBI)
        return true;
    solver->level.weight = solver->problem->weight;
    solver->jacobi = jacobi_create(&solver->level, &solver->problem->matrix, error);
    return comm_agree(comm, solver->jacobi != NULL, error);
}

void solver_close(struct solver *solver) {
    struct level *level = &solver->level;
    jacobi_destroy(solver->jacobi);
    multigrid_destroy(solver->multigrid);
    if (solver->partition) {
        struct array *arrays[] = {&level->current, &level->spare, &level->source};
        for (int i = 0; i < 3; i++)
            array_release(arrays[i], solver->partition->backend, &solver->partition->layout);
    }
    level_close(level);
    plan_destroy(&solver->plan);
    *solver = (struct solver){0};
}

bool solver_renew(struct solver *solver, struct error *error) {
    const struct problem *problem = solver->problem;
    if (solver->kind != SOLVER_MULTIGRID) {
        solver->level.stencil = matrix_stencil(&problem->matrix, problem->precision, problem->form,
                                               problem->step, problem->step_per_volume);
        return true;
    }
    multigrid_destroy(solver->multigrid);
    solver->multigrid = multigrid_create(solver->partition, &problem->matrix, problem->precision,
                                         &solver->wishes, error);
    return solver->multigrid != NULL;
}

bool solver_warm_up(struct solver *solver, enum solver_norm norm, struct error *error) {
    if (solver->kind == SOLVER_JACOBI)
        return jacobi_prepare(solver->jacobi, norm, error);
    const bool on_gpu = solver->partition->backend->device.backend == POISSON_CUDA;
    if (solver->kind == SOLVER_SWEEPS && on_gpu) {
        /* One pass leaves the grid that it started from intact. */
        level_relax(&solver->level, solver->level.depth, NULL);
        level_swap(&solver->level);
    }
    return true;
}

const struct plan *solver_plan(const struct solver *solver) {
    return solver->multigrid ? multigrid_plan(solver->multigrid) : &solver->plan;
}

bool solver_start(struct solver *solver, struct run *run, struct error *error) {
    struct level *level = &solver->level;
    if (solver->kind == SOLVER_JACOBI)
        return jacobi_start(solver->jacobi, run, error);
    return multigrid_start(solver->multigrid, run, &level->current, level->source, error);
}

bool solver_run(struct solver *solver, struct run *run, int64_t until, struct error *error) {
    if (solver->kind == SOLVER_JACOBI)
        return jacobi_run(solver->jacobi, run, until, error);
    return multigrid_run(solver->multigrid, run, until, error);
}
