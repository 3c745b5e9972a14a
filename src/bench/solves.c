/* Times multigrid: a whole solve, or an implicit problem's first step. Each variant sets up anew.
 */
#include <stdio.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/clock.h"
#include "bench/bench.h"

/* The solve that was timed. */
static const struct run *last_solve(const poisson_simulation *simulation) {
    return simulation->work.transient ? &simulation->work.stepper.increment : &simulation->run;
}

/* As a run does, but with no outputs. The time is what a report calls `seconds_solve`. */
static bool solve(const struct contest *contest, double *seconds) {
    poisson_simulation *simulation = contest->simulation;
    struct workspace *work = &simulation->work;
    struct run *run = &simulation->run;
    struct error *error = &simulation->error;
    if (!start_run(simulation, START_INITIAL))
        return false;
    if (contest->blank.kind == POISSON_BENCH_MULTIGRID)
        fill_with_noise(simulation, workspace_source(work), SOURCE_SEED);
    if (!partition_wait(&work->partition, error))
        return false;
    const double start = clock_seconds();
    work->stepper.limit = 1;
    run->stopped = false;
    const bool ok = work->transient
                        ? stepper_run(&work->stepper, run, 1, error)
                        : solver_start(&work->solver, run, error) &&
                              solver_run(&work->solver, run, run->stopping.max_iterations, error);
    *seconds = clock_seconds() - start;
    return ok;
}

/* The residual is recomputed in float64 by code that no strategy touches. The user's own problem
 * may be set to stop short of its tolerance, and then a variant must get as far as the first. */
static bool is_right(const struct contest *contest, const struct run *run, double first_residual) {
    if (run->status == POISSON_CONVERGED && run->stopping.norm == NORM_RESIDUAL)
        return true;
    return contest->blank.kind == POISSON_BENCH_PROBLEM && run->residual <= 4 * first_residual;
}

static bool time_variant(const struct contest *contest, const struct variant *variant,
                         double *first_residual) {
    struct bench *bench = contest->bench;
    poisson_simulation *simulation = contest->simulation;
    poisson_timing timing = variant_timing(contest, variant);
    struct error why;
    if (variant != contest->variants && bench_is_late(bench, 0, &why))
        return bench_skip(bench, timing, &why);
    if (variant->named || variant != contest->variants)
        wish_for(simulation, variant->named ? variant->named->name : "auto", variant->block,
                 variant->depth);
    double samples[1 + MOST_REPEATS] = {0}; /* The first is the warm-up. */
    for (int i = 0; i <= bench->options.repeats; i++)
        if (!solve(contest, &samples[i]))
            return bench_skip(bench, timing, &simulation->error);
    summarise_samples(bench, samples + 1, &timing);
    const struct run *run = last_solve(simulation);
    const struct plan *plan = solver_plan(&simulation->work.solver);
    memcpy(timing.block, plan->offer.block, sizeof timing.block);
    timing.depth = plan->offer.depth;
    timing.cycles = run->iterations;
    timing.residual = run->residual;
    timing.glups = 1e-9 * (double)(timing.size[0] * timing.size[1] * timing.size[2]) *
                   (double)timing.cycles / timing.seconds;
    if (isnan(*first_residual))
        *first_residual = run->residual;
    if (!is_right(contest, run, *first_residual)) {
        c_snprintf(why.message, sizeof why.message, "the solve ends as %s, with a residual of %.3g",
                   poisson_status_name(run->status), run->residual);
        timing.failure = why.message;
    }
    return bench_publish(bench, &timing);
}

bool time_solves(const struct contest *contest) {
    double first_residual = NAN;
    bool ok = true;
    for (int i = 0; ok && i < contest->count; i++)
        ok = time_variant(contest, &contest->variants[i], &first_residual);
    return ok;
}
