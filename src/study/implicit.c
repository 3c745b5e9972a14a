/* Backward Euler and Crank-Nicolson. Each step solves for the increment, from zero, so that the
 * tolerance is relative to the change and a field near 300 moves as truly as one near 0. */
#include "study/stepper.h"

#include "mesh/halo.h"
#include "operations/increment.h"

/* Of the step that follows so many. It leaves the source at that step's end. */
static bool form_right_side(struct stepper *stepper, int64_t steps, struct error *error) {
    const struct problem *problem = stepper->solver->problem;
    const struct array right_side = stepper->solver->level.source;
    const double share = stepper->scheme == SCHEME_CRANK_NICOLSON ? 2 : 1;
    const bool two_times = share == 2 && problem_depends_on_time(problem);
    if (two_times)
        problem_step_residual(problem, right_side, 0, stepper->source, 1, stepper->field, 1);
    if (!stepper_load_end(stepper, stepper->source, steps, error))
        return false;
    if (two_times)
        problem_step_residual(problem, right_side, 1, stepper->source, 1, stepper->field, 1);
    else
        problem_step_residual(problem, right_side, 0, stepper->source, share, stepper->field,
                              share);
    halo_fill(stepper->solver->partition, right_side);
    return true;
}

/* Reports the steps, not the sweeps or cycles, while one step's solve goes on. */
struct step_watch {
    const struct stepper *stepper;
    int64_t steps;
};

static bool report_within_step(void *context, int64_t iterations, double norm, double left) {
    (void)iterations, (void)left;
    const struct step_watch *watch = context;
    const struct progress *outer = &watch->stepper->within_step;
    return outer->report && outer->report(outer->context, watch->steps, norm,
                                          (double)(stepper_last(watch->stepper) - watch->steps));
}

static bool solve_increment(struct stepper *stepper, const struct run *run, struct error *error) {
    struct solver *solver = stepper->solver;
    struct step_watch watch = {stepper, run->iterations};
    struct run increment = {.stopping = run->stopping, .progress = {report_within_step, &watch}};
    increment.stopping.reference = 0;
    array_zero(solver->level.current, solver->partition->backend, &solver->partition->layout);
    if (!solver_start(solver, &increment, error) ||
        !solver_run(solver, &increment, INT64_MAX, error))
        return false;
    increment.progress = (struct progress){0};
    stepper->increment = increment;
    stepper->inner_iterations += increment.iterations;
    return true;
}

/* A solve that stagnates has reached rounding, and no step could be better. */
static bool is_done(poisson_status status) {
    return status == POISSON_CONVERGED || status == POISSON_COMPLETED ||
           status == POISSON_STAGNATED;
}

static bool take_step(struct stepper *stepper, struct run *run, struct error *error) {
    const struct partition *partition = stepper->solver->partition;
    if (!stepper_fit(stepper, run->iterations, error) ||
        !form_right_side(stepper, run->iterations, error) || !solve_increment(stepper, run, error))
        return false;
    run->norm = stepper->increment.norm;
    run->residual = stepper->increment.residual;
    if (!is_done(stepper->increment.status)) {
        run_stop(run, stepper->increment.status);
        return problem_refresh_source(stepper->solver->problem, stepper->source,
                                      schedule_time(&stepper->schedule, run->iterations), error);
    }
    const struct add_increment_args sum = {partition->layout, stepper->field,
                                           stepper->solver->level.current};
    run_add_increment(partition->backend, layout_box(&partition->layout), &sum);
    halo_fill(partition, stepper->field);
    run->iterations++;
    if (stepper_is_interrupted(stepper, run))
        run_stop(run, POISSON_INTERRUPTED);
    return true;
}

bool implicit_run(struct stepper *stepper, struct run *run, int64_t until, struct error *error) {
    while (run->iterations < until && !run->stopped)
        if (!take_step(stepper, run, error))
            return false;
    return partition_wait(stepper->solver->partition, error);
}
