#include "api/access.h"

#include <stdio.h>
#include <string.h>

#include "api/processor.h"
#include "api/simulation.h"
#include "base/clock.h"

const struct registry *simulation_registry(const poisson_simulation *simulation) {
    return &simulation->registry;
}

poisson_code simulation_fail(poisson_simulation *simulation, const struct error *error) {
    simulation->error = *error;
    return error->code;
}

struct backend *simulation_open_backend(poisson_simulation *simulation, char *keys, size_t size,
                                        struct error *error) {
    const struct settings *settings = simulation->settings;
    if (simulation->comm.count > 1) {
        error_set(error, POISSON_ERROR_INPUT,
                  "bench times one processor, but runs as %d ranks; start it without the "
                  "launcher, or time ranks by solving with --json",
                  simulation->comm.count);
        return NULL;
    }
    size_t used = 0;
    if (settings->kernel.backend != BACKEND_AUTO)
        used += snprintf(keys, size, " backend = \"%s\";",
                         settings->kernel.backend == BACKEND_CUDA ? "cuda" : "cpu");
    if (settings_given(settings, KEY_KERNEL_DEVICE))
        used += snprintf(keys + used, size - used, " device = %d;", settings->kernel.device);
    snprintf(keys + used, size - used, settings->kernel.threads ? " threads = %d;" : "",
             settings->kernel.threads);
    struct processor processor;
    if (!processor_choose(&processor, settings, &simulation->registry, &simulation->comm,
                          &simulation->notes, error))
        return NULL;
    return processor_open(&processor, settings, error);
}

void borrowed_use_kernel(struct borrowed_run *run, const char *strategy, const int block[3],
                         int depth) {
    struct settings *settings = run->simulation->settings;
    settings->kernel.strategy = (char *)strategy;
    memcpy(settings->kernel.block, block, sizeof settings->kernel.block);
    settings->kernel.depth = depth;
    settings->changed |= CHANGED_KERNEL;
}

bool borrowed_restart(struct borrowed_run *run, struct error *error) {
    poisson_simulation *simulation = run->simulation;
    const struct workspace *work = &simulation->work;
    const struct solver *solver = &work->solver;
    if (!start_run(simulation, START_INITIAL)) {
        run->lacks_memory = work->demand.needed > work->demand.available;
        *error = simulation->error;
        return false;
    }
    *run = (struct borrowed_run){.simulation = simulation,
                                 .sweeps = solver->kind == SOLVER_MULTIGRID ? NULL : &solver->level,
                                 .request = solver->plan.request,
                                 .single_sweeps = solver->kind == SOLVER_SWEEPS &&
                                                  problem_depends_on_time(&work->problem),
                                 .bytes_per_update = bytes_per_update(solver),
                                 .partition = &work->partition,
                                 .region = work->problem.matrix.region,
                                 .source = workspace_source(work),
                                 .has_source = !workspace_is_implicit(work)};
    return true;
}

bool simulation_borrow(struct borrowed_run *run, poisson_backend backend,
                       bool (*work)(void *context), void *context, struct error *error) {
    poisson_simulation *simulation = run->simulation;
    struct settings *settings = simulation->settings;
    const struct settings before = *settings;
    const struct notes notes = simulation->notes;
    const bool multigrid = solver_kind_of(settings) == SOLVER_MULTIGRID;
    simulation->notes = (struct notes){0};
    settings->kernel.backend = backend == POISSON_CUDA ? BACKEND_CUDA : BACKEND_CPU;
    borrowed_use_kernel(run, multigrid ? "auto" : "fused", (const int[3]){0},
                        multigrid ? 0 : POISSON_MAX_DEPTH);
    call_begin(simulation);
    const bool ok = borrowed_restart(run, error) && work(context);
    const bool sound = call_end(simulation, true) == POISSON_OK;
    if (ok && !sound)
        *error = simulation->error;
    simulation_reset(simulation);
    simulation->notes = notes;
    settings->kernel = before.kernel;
    return ok && sound;
}

bool borrowed_solve(struct borrowed_run *borrowed, poisson_report *report, struct error *error) {
    struct workspace *work = &borrowed->simulation->work;
    struct run *run = &borrowed->simulation->run;
    if (!partition_wait(&work->partition, error))
        return false;
    const double start = clock_seconds();
    work->stepper.limit = 1;
    run->stopped = false;
    const bool ok = work->transient
                        ? stepper_run(&work->stepper, run, 1, error)
                        : solver_start(&work->solver, run, error) &&
                              solver_run(&work->solver, run, run->stopping.max_iterations, error);
    const struct run *solve = work->transient ? &work->stepper.increment : run;
    const poisson_offer *offer = &solver_plan(&work->solver)->offer;
    const bool by_other_norm =
        solve->status == POISSON_CONVERGED && solve->stopping.norm != NORM_RESIDUAL;
    *report = (poisson_report){.status = by_other_norm ? POISSON_COMPLETED : solve->status,
                               .iterations = solve->iterations,
                               .residual = solve->residual,
                               .block = {offer->block[0], offer->block[1], offer->block[2]},
                               .depth = offer->depth,
                               .seconds_solve = clock_seconds() - start};
    return ok;
}
