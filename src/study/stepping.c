#include "study/stepping.h"

#include "assemble/source.h"

bool stepping_begin(struct study *study, const struct position *position, struct error *error) {
    const struct study_options *options = study->options;
    run_reset(&study->run);
    study->run.iterations = position->run.iterations;
    if (study->run.iterations > 0)
        run_recall(&study->run, &position->run);
    study->inner_iterations = position->inner_iterations;
    study->schedule = schedule_continue(&position->schedule, study->run.iterations, position->time,
                                        study->step, options->end);
    return options->end == 0 || study->schedule.last < INT64_MAX ||
           FAIL_SETTING(error, &options->end_origin,
                        "%g is too many steps of %g; end sooner, or take longer steps with an "
                        "implicit scheme",
                        options->end, study->step);
}

void stepping_aim(struct study *study, int64_t count) {
    const int64_t steps = study->options->steps > 0 ? study->options->steps : INT64_MAX;
    const int64_t limit = count == TO_THE_END ? steps : study_count_after(study, count);
    study->limit = limit < study->schedule.last ? limit : study->schedule.last;
    study->intact = false;
}

static bool load(struct study *study, double time, int64_t step, struct error *error) {
    study->problem->step = (struct span){schedule_time(&study->schedule, step),
                                         schedule_time(&study->schedule, step + 1)};
    return problem_refresh_source(study->problem, *study->source, time, error);
}

bool stepping_load_start(struct study *study, struct error *error) {
    return load(study, study_time(study), study->run.iterations, error);
}

bool stepping_load_end(struct study *study, int64_t steps, struct error *error) {
    const double start = schedule_time(&study->schedule, steps);
    const double end = schedule_time(&study->schedule, steps + 1);
    if (load(study, end, study->type->theta > 0 ? steps : steps + 1, error))
        return true;
    struct error later;
    study->intact = load(study, start, steps, &later);
    return false;
}

bool stepping_is_interrupted(const struct study *study) {
    const struct run *run = &study->run;
    return run_report(run, study->problem->partition->comm, run->norm,
                      (double)(study->limit - run->iterations));
}

void stepping_conclude(struct study *study) {
    struct run *run = &study->run;
    const bool healthy = !run->stopped || run->status == POISSON_INTERRUPTED;
    if (healthy && run->iterations >= study->limit)
        run_stop(run, POISSON_COMPLETED);
}
