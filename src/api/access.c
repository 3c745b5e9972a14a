#include "api/access.h"

#include <stdio.h>
#include <string.h>

#include "api/processor.h"
#include "api/start.h"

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
    const struct solver *solver = &work->study.solver;
    if (!start_run(simulation, START_INITIAL)) {
        run->lacks_memory = work->demand.needed > work->demand.available;
        *error = simulation->error;
        return false;
    }
    *run = (struct borrowed_run){.simulation = simulation,
                                 .sweeps = solver->level.plan ? &solver->level : NULL,
                                 .request = solver->plan.request,
                                 .single_sweeps =
                                     !solver->method && model_depends_on_time(work->problem.model),
                                 .bytes_per_update = solver_bytes_per_update(solver),
                                 .partition = &work->partition,
                                 .region = solver->system->matrix.region,
                                 .source = *work->study.source,
                                 .has_source = work->study.source == &solver->level.source};
    return true;
}

bool simulation_borrow(struct borrowed_run *run, poisson_backend backend,
                       bool (*work)(void *context), void *context, struct error *error) {
    poisson_simulation *simulation = run->simulation;
    struct settings *settings = simulation->settings;
    const struct settings before = *settings;
    const struct notes notes = simulation->notes;
    struct job job;
    job_make(&job, settings, (struct study_choices){0});
    /* A kernel's name turns `auto` to sweeps, so those are what is timed. */
    const bool sweeps = !job.options.method || job.options.method->sweeps ||
                        (job.model.transient && job.type->theta == 0);
    simulation->notes = (struct notes){0};
    settings->kernel.backend = backend == POISSON_CUDA ? BACKEND_CUDA : BACKEND_CPU;
    borrowed_use_kernel(run, sweeps ? "fused" : "auto", (const int[3]){0},
                        sweeps ? POISSON_MAX_DEPTH : 0);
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
    struct study *study = &borrowed->simulation->work.study;
    const struct study_type *type = study->type;
    if (!partition_wait(study->problem->partition, error))
        return false;
    const double start = clock_seconds();
    type->aim(study, study->step > 0 ? 1 : TO_THE_END);
    const bool ok =
        (!type->start || type->start(study, error)) && type->advance(study, study->limit, error);
    const struct run *solve = study->step > 0 ? &study->inner : &study->run;
    const poisson_offer *offer = &study->solver.finest->offer;
    const bool by_other_norm =
        solve->status == POISSON_CONVERGED && norm_is_change(solve->stopping.norm);
    *report = (poisson_report){.status = by_other_norm ? POISSON_COMPLETED : solve->status,
                               .iterations = solve->iterations,
                               .residual = solve->residual,
                               .block = {offer->block[0], offer->block[1], offer->block[2]},
                               .depth = offer->depth,
                               .seconds_solve = clock_seconds() - start};
    return ok;
}
