/* What a run would do, and whether it would be better done by multigrid. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/simulation.h"
#include "base/c_locale.h"

/* Round figures, only to tell seconds from minutes. */
static const double GPU_UPDATES_PER_SECOND = 3e11, CORE_UPDATES_PER_SECOND = 1e9;
static const double LONG_SECONDS = 5;
/* Multigrid's cycles cost about as much as this many sweeps, so it gains nothing on fewer. */
static const double FEW_SWEEPS = 300;

static double sweeps_per_solve(const poisson_simulation *simulation) {
    const struct settings *settings = simulation->settings;
    const struct problem *problem = &simulation->work.problem;
    const struct geometry *geometry = &problem->geometry;
    int held[3] = {0};
    for (int side = 0; side < 2 * geometry->dimensions; side++)
        held[side / 2] += settings->sides[side].type == SIDE_DIRICHLET ||
                          settings->sides[side].type == SIDE_ROBIN;
    const double sweeps =
        jacobi_expected_sweeps(geometry->dimensions, geometry->unknowns, geometry->spacing, held,
                               problem->weight, settings->solver.tolerance);
    /* A shift, of a time step or a reaction, takes its share of the diagonal off every error. */
    double shift_share = 0;
    if (simulation->work.transient)
        shift_share = 1 / (1 + simulation->work.stepper.step / problem->stable_step);
    else if (!problem->variable)
        shift_share = problem->matrix.shift_per_volume / matrix_diagonal(&problem->matrix, 1, 1, 1);
    return fmin(sweeps, -log(settings->solver.tolerance) / (problem->weight * shift_share));
}

static int64_t step_count(const poisson_simulation *simulation) {
    const struct workspace *work = &simulation->work;
    if (!work->transient)
        return 0;
    return simulation->settings->time.end > 0 ? work->stepper.schedule.last
                                              : simulation->settings->time.steps;
}

void make_advice(poisson_simulation *simulation) {
    const struct workspace *work = &simulation->work;
    const poisson_device *device = &simulation->backend->device;
    const int *points = work->problem.geometry.points;
    char *advice = simulation->answers.advice;
    advice[0] = '\0';
    if (work->solver.kind != SOLVER_JACOBI || simulation->settings->solver.tolerance == 0)
        return;
    const double sweeps = sweeps_per_solve(simulation);
    const double solves = work->transient ? (double)step_count(simulation) : 1;
    const double rate = device->backend == POISSON_CUDA
                            ? GPU_UPDATES_PER_SECOND
                            : CORE_UPDATES_PER_SECOND * device->processors;
    const double updates = solves * sweeps * points[0] * points[1] * points[2];
    if (!(sweeps > FEW_SWEEPS && updates / (rate * simulation->comm.count) > LONG_SECONDS))
        return;
    /* A change has the units of u, so the grid alone does not tell when it meets the tolerance. */
    char count[64] = "";
    if (simulation->settings->solver.norm == NORM_RESIDUAL)
        c_snprintf(count, sizeof count, ", about %.1e sweeps%s", sweeps,
                   work->transient ? " for each step" : "");
    snprintf(advice, sizeof simulation->answers.advice,
             "Jacobi's method may take long here%s; solver.method = \"multigrid\" needs about "
             "ten cycles",
             count);
}

static void describe_run(poisson_simulation *simulation, poisson_plan *plan) {
    const struct workspace *work = &simulation->work;
    const poisson_report *report = &simulation->answers.report;
    make_advice(simulation);
    plan->strategy = report->strategy;
    memcpy(plan->block, report->block, sizeof plan->block);
    plan->depth = report->depth;
    plan->stable_step = work->transient ? work->problem.stable_step : NAN;
    plan->time_step = report->time_step;
    plan->time_steps = step_count(simulation);
    plan->advice = simulation->answers.advice;
}

static bool check(poisson_simulation *simulation, const poisson_plan **plan) {
    struct answers *answers = &simulation->answers;
    const struct demand *demand = &simulation->work.demand;
    if (!simulation->work.ready)
        simulation->work.demand = (struct demand){0};
    const bool ok = start_run(simulation, START_INITIAL) && drive(simulation, 0);
    if (!ok && demand->needed <= demand->available)
        return false;
    free(answers->listing);
    answers->listing = settings_describe(simulation->settings, &simulation->error);
    if (!answers->listing)
        return false;
    const poisson_device *device = &simulation->backend->device;
    memcpy(answers->device, device->name, sizeof device->name);
    answers->plan = (poisson_plan){.settings = answers->listing,
                                   .memory_needed = demand->needed,
                                   .memory_available = demand->available,
                                   .backend = device->backend,
                                   .device = answers->device,
                                   .strategy = "",
                                   .stable_step = NAN,
                                   .advice = ""};
    if (ok)
        describe_run(simulation, &answers->plan);
    *plan = &answers->plan;
    return ok;
}

poisson_code poisson_check(poisson_simulation *simulation, const poisson_plan **plan) {
    if (!call_needs(simulation, plan, "plan"))
        return call_code(simulation, false);
    *plan = NULL;
    call_begin(simulation);
    return call_end(simulation, check(simulation, plan));
}
