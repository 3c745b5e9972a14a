/* The report of a run: all that is known without looking at the field. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "api/simulation.h"
#include "base/c_locale.h"

const char *poisson_status_name(poisson_status status) {
    static const char *const names[] = {"converged", "completed", "max_iterations",
                                        "stagnated", "diverged",  "interrupted"};
    return (unsigned)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

double run_time(const poisson_simulation *simulation) {
    const struct workspace *work = &simulation->work;
    return work->transient ? schedule_time(&work->stepper.schedule, simulation->run.iterations) : 0;
}

double run_glups(const poisson_simulation *simulation, int64_t iterations, double seconds) {
    const struct workspace *work = &simulation->work;
    const struct timing *timing = &simulation->timing;
    const int *points = work->problem.geometry.points;
    const int64_t sweeps = workspace_is_implicit(work)
                               ? work->stepper.inner_iterations - timing->earlier_inner_iterations
                               : iterations - timing->earlier_iterations;
    return seconds > 0 ? 1e-9 * (double)sweeps * points[0] * points[1] * points[2] / seconds : 0;
}

double bytes_per_update(const struct solver *solver) {
    const poisson_stencil *stencil = &solver->level.stencil;
    if (solver->kind == SOLVER_MULTIGRID)
        return NAN;
    int arrays = 2 + solver->level.source_inside + (stencil->form >= POISSON_FORM_SCALED);
    if (stencil->form == POISSON_FORM_VARIABLE)
        arrays += stencil->layout.dimensions + (stencil->shift != NULL);
    return arrays * (double)precision_bytes(stencil->precision);
}

static const char *remedy_for_limit(const poisson_simulation *simulation) {
    const struct problem *problem = &simulation->work.problem;
    if (simulation->settings->solver.method != METHOD_JACOBI)
        return "raise solver.max_iterations";
    if (problem->singular && problem->weight == 1)
        return "undamped sweeps may never solve a singular problem, so leave solver.weight out";
    return "raise solver.max_iterations, or set solver.method to \"multigrid\"";
}

static void explain_solve(const poisson_simulation *simulation, const struct run *run, char *text,
                          size_t size) {
    const struct settings *settings = simulation->settings;
    const char *norm = settings_word(settings, KEY_SOLVER_NORM);
    const bool single = settings->solver.precision == POISSON_FLOAT32;
    const char *or_double = single ? ", or solver.precision to \"float64\"" : "";
    if (run->status == POISSON_MAX_ITERATIONS && isnan(run->norm))
        snprintf(text, size,
                 "there is no %s before the first iteration; raise solver.max_iterations", norm);
    else if (run->status == POISSON_MAX_ITERATIONS)
        c_snprintf(text, size, "the %s is %.3g after %lld iterations, and the tolerance is %g; %s",
                   norm, run->norm, (long long)run->iterations, run->stopping.tolerance,
                   remedy_for_limit(simulation));
    else if (run->status == POISSON_STAGNATED && run->stopping.norm == NORM_RESIDUAL &&
             run->reachable >= 1)
        c_snprintf(text, size,
                   "the residual has stopped falling at %.3g, as %s cannot resolve how little the "
                   "field varies; state u from a level near its own%s",
                   run->norm, settings_word(settings, KEY_SOLVER_PRECISION),
                   single ? ", or set solver.precision to \"float64\"" : "");
    else if (run->status == POISSON_STAGNATED)
        c_snprintf(text, size,
                   "the %s has stopped falling at %.3g, near the rounding floor of %s; set "
                   "solver.tolerance to %.3g, which is reachable%s",
                   norm, run->norm, settings_word(settings, KEY_SOLVER_PRECISION), run->reachable,
                   or_double);
    else
        snprintf(text, size,
                 "the norm is not finite after %lld iterations: values have overflowed; set the "
                 "data in other units%s",
                 (long long)run->iterations, or_double);
}

static void explain(const poisson_simulation *simulation, char *text, size_t size) {
    const struct run *run = &simulation->run;
    const struct workspace *work = &simulation->work;
    text[0] = '\0';
    if (run->status == POISSON_CONVERGED || run->status == POISSON_COMPLETED ||
        run->status == POISSON_INTERRUPTED)
        return;
    if (workspace_is_implicit(work)) {
        c_snprintf(text, size, "in the step from t = %g to %g, ", run_time(simulation),
                   schedule_time(&work->stepper.schedule, run->iterations + 1));
        run = &work->stepper.increment;
    }
    explain_solve(simulation, run, text + strlen(text), size - strlen(text));
}

static void describe_kernel(poisson_simulation *simulation, poisson_report *report) {
    const poisson_device *device = &simulation->backend->device;
    const struct plan *plan = solver_plan(&simulation->work.solver);
    memcpy(simulation->answers.device, device->name, sizeof device->name);
    report->strategy = plan->strategy->name;
    report->backend = device->backend;
    report->device = simulation->answers.device;
    report->device_index = device->backend == POISSON_CUDA ? device->index : 0;
    memcpy(report->block, plan->offer.block, sizeof report->block);
    report->depth = simulation->work.solver.kind == SOLVER_MULTIGRID
                        ? plan->offer.depth
                        : simulation->work.solver.level.depth;
    const int host_threads = simulation->settings->kernel.threads
                                 ? simulation->settings->kernel.threads
                                 : omp_get_max_threads();
    report->threads = device->backend == POISSON_CPU ? device->processors : host_threads;
}

void make_report(poisson_simulation *simulation) {
    const struct settings *settings = simulation->settings;
    const struct workspace *work = &simulation->work;
    const struct geometry *geometry = &work->problem.geometry;
    const struct run *run = &simulation->run;
    struct answers *answers = &simulation->answers;
    const double glups = run_glups(simulation, run->iterations, simulation->timing.solve);
    const bool sweeps_only = work->solver.kind == SOLVER_SWEEPS;
    explain(simulation, answers->explanation, sizeof answers->explanation);
    answers->report = (poisson_report){
        .status = run->status,
        .explanation = answers->explanation,
        .iterations = run->iterations,
        .norm = run->norm,
        .residual = run->residual,
        .tolerance = sweeps_only ? 0 : run->stopping.tolerance,
        .norm_name = settings_word(settings, KEY_SOLVER_NORM),
        .method = settings_word(settings, KEY_SOLVER_METHOD),
        .scheme = work->transient ? settings_word(settings, KEY_TIME_SCHEME) : NULL,
        .time = run_time(simulation),
        .time_step = work->stepper.step,
        .inner_iterations = work->stepper.inner_iterations,
        .removed_mean = work->problem.removed_mean,
        .precision = work->problem.precision,
        .dimensions = geometry->dimensions,
        .size = {geometry->points[0], geometry->points[1], geometry->points[2]},
        .ranks = simulation->comm.count,
        .seconds_setup = simulation->timing.setup,
        .seconds_solve = simulation->timing.solve,
        .seconds_output = simulation->timing.output,
        .glups = glups,
        .gigabytes_per_second = glups * bytes_per_update(&work->solver),
        .memory = work->demand.needed};
    describe_kernel(simulation, &answers->report);
    answers->has_report = true;
}

const poisson_report *poisson_get_report(const poisson_simulation *simulation) {
    return simulation && simulation->answers.has_report ? &simulation->answers.report : NULL;
}
