#include "study/stepper.h"

size_t stepper_bytes(const struct solver *solver) {
    if (solver->kind == SOLVER_SWEEPS)
        return 0;
    return 2 * layout_length(&solver->partition->layout) *
           precision_bytes(solver->problem->precision);
}

static bool allocate_scheme(struct stepper *stepper, struct error *error) {
    const struct partition *partition = stepper->solver->partition;
    const struct problem *problem = stepper->solver->problem;
    if (stepper->scheme == SCHEME_EXPLICIT)
        return norms_open(&stepper->norms, partition, &problem->spatial, error);
    return array_allocate(&stepper->field, partition->backend, &partition->layout,
                          problem->precision, error) &&
           array_allocate(&stepper->source, partition->backend, &partition->layout,
                          problem->precision, error);
}

bool stepper_open(struct stepper *stepper, struct solver *solver, struct error *error) {
    *stepper = (struct stepper){.solver = solver,
                                .scheme = solver->problem->settings->time.scheme,
                                .step = solver->problem->time_step};
    return comm_agree(solver->partition->comm, allocate_scheme(stepper, error), error);
}

void stepper_close(struct stepper *stepper) {
    if (!stepper->solver)
        return;
    const struct partition *partition = stepper->solver->partition;
    norms_close(&stepper->norms);
    array_release(&stepper->field, partition->backend, &partition->layout);
    array_release(&stepper->source, partition->backend, &partition->layout);
    *stepper = (struct stepper){0};
}

bool stepper_start(struct stepper *stepper, struct run *run, struct error *error) {
    run_reset(run);
    run->norm = run->residual = NAN;
    if (stepper->scheme != SCHEME_EXPLICIT)
        return true;
    const struct level *level = &stepper->solver->level;
    return norms_divisor(&stepper->norms, level->current, level->source, run->stopping.reference,
                         &run->divisor, error);
}

int64_t stepper_last(const struct stepper *stepper) {
    return stepper->limit < stepper->schedule.last ? stepper->limit : stepper->schedule.last;
}

bool stepper_fit(struct stepper *stepper, int64_t steps, struct error *error) {
    struct problem *problem = stepper->solver->problem;
    const double step = schedule_next_step(&stepper->schedule, steps);
    if (step == problem->time_step)
        return true;
    return problem_set_time_step(problem, step, error) && solver_renew(stepper->solver, error);
}

bool stepper_load_end(struct stepper *stepper, struct array source, int64_t steps,
                      struct error *error) {
    struct problem *problem = stepper->solver->problem;
    const struct schedule *schedule = &stepper->schedule;
    if (problem_refresh_source(problem, source, schedule_time(schedule, steps + 1), error))
        return true;
    struct error later;
    stepper->intact =
        problem_refresh_source(problem, source, schedule_time(schedule, steps), &later);
    return false;
}

bool stepper_is_interrupted(const struct stepper *stepper, const struct run *run) {
    return run_report(run, stepper->solver->partition->comm, run->norm,
                      (double)(stepper_last(stepper) - run->iterations));
}

bool stepper_run(struct stepper *stepper, struct run *run, int64_t until, struct error *error) {
    const int64_t last = stepper_last(stepper);
    until = until < last ? until : last;
    run->stopped = stepper->intact = false;
    if (!(stepper->scheme == SCHEME_EXPLICIT ? explicit_run(stepper, run, until, error)
                                             : implicit_run(stepper, run, until, error)))
        return false;
    const bool healthy = !run->stopped || run->status == POISSON_INTERRUPTED;
    if (healthy && run->iterations >= last)
        run_stop(run, POISSON_COMPLETED);
    return true;
}
