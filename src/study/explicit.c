/* Explicit steps. Each is one sweep, so a strategy fuses many while the data do not change. */
#include "study/stepper.h"

#include "base/clock.h"

enum {
    FIRST_BATCH_UPDATES = 1 << 26,
    FIRST_BATCH_PASSES = 256,
    BATCH_GROWTH = 4,
    /* Looking for divergence costs a pass, so do it only after this many. */
    PASSES_PER_MEASURE = 128
};
static const double BATCH_SECONDS = 0.02;

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* From the whole grid, so that every rank takes the same. */
static int64_t first_batch(const struct solver *solver) {
    if (problem_depends_on_time(solver->problem))
        return 1;
    const int *unknowns = solver->partition->unknowns;
    const int64_t pass = (int64_t)unknowns[0] * unknowns[1] * unknowns[2] * solver->level.depth;
    return solver->level.depth * smaller(1 + FIRST_BATCH_UPDATES / pass, FIRST_BATCH_PASSES);
}

/* Enqueues the steps up to number `until`. Each uses the data of the time at which it starts. */
static bool take_steps(struct stepper *stepper, struct run *run, int64_t until,
                       struct error *error) {
    struct problem *problem = stepper->solver->problem;
    struct level *level = &stepper->solver->level;
    const struct schedule *schedule = &stepper->schedule;
    const bool data_change = problem_depends_on_time(problem);
    while (run->iterations < until) {
        const bool short_one_left =
            until == schedule->last && schedule->last_step != schedule->step;
        const int64_t alike = until - run->iterations - short_one_left;
        const int64_t steps = data_change || alike == 0 ? 1 : alike;
        if (!stepper_fit(stepper, run->iterations, error))
            return false;
        level->source_inside = problem->source_inside;
        level_advance(level, steps);
        if (data_change && !stepper_load_end(stepper, level->source, run->iterations, error)) {
            level_swap(level); /* Takes the one step back. */
            return false;
        }
        run->iterations += steps;
    }
    return true;
}

/* The steady equation's residual: it says how far the field is from rest, and whether it is finite.
 */
static bool measure_residual(struct stepper *stepper, struct run *run, struct error *error) {
    const struct level *level = &stepper->solver->level;
    double residual = NAN;
    if (!norms_residual(&stepper->norms, level->current, level->source, &residual, error))
        return false;
    /* A run that starts at rest and is driven later has nothing to divide by. */
    const bool undefined = run->divisor == 0 && problem_depends_on_time(stepper->solver->problem);
    run->residual = undefined ? NAN : relative_residual(residual, run->divisor);
    if (run->stopping.norm == NORM_RESIDUAL)
        run->norm = run->residual;
    if (!isfinite(residual))
        run_stop(run, POISSON_DIVERGED);
    return true;
}

/* Takes the steps and measures the last. Its change needs the grid before it, so it runs alone. */
static bool take_measured_steps(struct stepper *stepper, struct run *run, int64_t until,
                                struct error *error) {
    const struct level *level = &stepper->solver->level;
    const enum solver_norm norm = run->stopping.norm;
    if (norm != NORM_RESIDUAL && run->iterations < until &&
        !(take_steps(stepper, run, until - 1, error) && take_steps(stepper, run, until, error) &&
          norms_change(&stepper->norms, norm, level->spare, level->current, &run->norm, error)))
        return false;
    return take_steps(stepper, run, until, error) && measure_residual(stepper, run, error);
}

/* Batches grow until waiting for them costs nothing, and stay short enough to be interrupted. */
static int64_t next_batch(const struct comm *comm, int64_t batch, double seconds) {
    comm_max(comm, &seconds, 1);
    return seconds < BATCH_SECONDS ? batch * BATCH_GROWTH : batch;
}

bool explicit_run(struct stepper *stepper, struct run *run, int64_t until, struct error *error) {
    const struct solver *solver = stepper->solver;
    const struct comm *comm = solver->partition->comm;
    int64_t measured = run->iterations, batch = first_batch(solver);
    while (until - run->iterations > batch) {
        const double start = clock_seconds();
        const int64_t next = run->iterations + batch;
        if (next - measured >= PASSES_PER_MEASURE * solver->level.depth) {
            measured = next;
            if (!take_measured_steps(stepper, run, next, error))
                return false;
        } else if (!take_steps(stepper, run, next, error) ||
                   !partition_wait(solver->partition, error)) {
            return false;
        }
        if (run->stopped)
            return true;
        batch = next_batch(comm, batch, clock_seconds() - start);
        if (stepper_is_interrupted(stepper, run)) {
            run_stop(run, POISSON_INTERRUPTED);
            until = run->iterations + 1; /* One more, to report that step's own norm. */
        }
    }
    if (!take_measured_steps(stepper, run, until, error))
        return false;
    if (!run->stopped && stepper_is_interrupted(stepper, run))
        run_stop(run, POISSON_INTERRUPTED);
    return true;
}
