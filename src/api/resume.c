/* Checkpoints: what a run must keep to go on as if it had never stopped. */
#include <stdlib.h>
#include <string.h>

#include "api/outputs.h"
#include "base/number.h"
#include "base/text.h"
#include "io/checkpoint.h"

/* What decides the iterates, beyond the problem. When to stop does not, so that may change. */
static char *extend_identity(const poisson_simulation *simulation, const char *problem,
                             struct error *error) {
    const struct settings *settings = simulation->settings;
    const struct workspace *work = &simulation->work;
    struct draft draft;
    if (!draft_open(&draft, error))
        return NULL;
    const size_t length = strlen(problem);
    fprintf(draft.stream, "%s%s", problem, length && problem[length - 1] != '\n' ? "\n" : "");
    fprintf(draft.stream, "solver.precision = %s\n", settings_word(settings, KEY_SOLVER_PRECISION));
    fprintf(draft.stream, "time.scheme = %s\n",
            work->transient ? settings_word(settings, KEY_TIME_SCHEME) : "none");
    if (work->transient)
        fprintf(draft.stream, "time.step = %s\n", number_phrase(work->stepper.step).text);
    if (work->solver.kind != SOLVER_SWEEPS)
        fprintf(draft.stream, "solver.method = %s\n", settings_word(settings, KEY_SOLVER_METHOD));
    if (work->solver.kind == SOLVER_JACOBI)
        fprintf(draft.stream, "solver.weight = %s\n", number_phrase(work->problem.weight).text);
    return draft_close(&draft, error);
}

static bool find_identity(poisson_simulation *simulation) {
    if (simulation->identity)
        return true;
    char *problem = problem_identity(&simulation->work.problem, &simulation->error);
    if (!problem)
        return false;
    char *identity = extend_identity(simulation, problem, &simulation->error);
    free(problem);
    if (comm_agree(&simulation->comm, identity != NULL, &simulation->error))
        simulation->identity = identity;
    else
        free(identity);
    return simulation->identity != NULL;
}

static bool save(void *context, const struct snapshot *snapshot, struct error *error) {
    poisson_simulation *simulation = context;
    const struct run *run = &simulation->run;
    const struct stepper *stepper = &simulation->work.stepper;
    const struct state_value state[] = {
        {"divisor", run->divisor},
        {"norm", run->norm},
        {"norm_kind", run->stopping.norm},
        {"residual", run->residual},
        {"seconds", simulation->timing.earlier_seconds + simulation->timing.solve},
        {"inner_iterations", (double)stepper->inner_iterations},
        {"schedule_first", (double)stepper->schedule.first},
        {"schedule_start", stepper->schedule.start}};
    const struct checkpoint checkpoint = {simulation->identity,         state,
                                          sizeof state / sizeof *state, &simulation->history,
                                          &simulation->own_checkpoints, &simulation->notes};
    return checkpoint_write(simulation->settings->output.checkpoint, snapshot, &checkpoint, error);
}

bool write_checkpoint(poisson_simulation *simulation) {
    /* The shift to zero mean would round the iterate. */
    const struct solution unshifted = {workspace_field(&simulation->work), 0};
    return find_identity(simulation) &&
           write_snapshot(simulation, &unshifted, simulation->settings->output.checkpoint, save,
                          simulation);
}

struct reading {
    const struct checkpoint_reader *reader;
    int64_t row_length;
};

static bool read_rows(void *context, int64_t first_row, int64_t rows, double *values,
                      struct error *error) {
    const struct reading *reading = context;
    return checkpoint_read(reading->reader, first_row, rows, values, reading->row_length, error);
}

static double state_or(const struct checkpoint_reader *reader, const char *name, double value) {
    checkpoint_state(reader, name, &value);
    return value;
}

static int64_t saved_count(const struct checkpoint_reader *reader, const char *name) {
    const double count = state_or(reader, name, 0);
    return count > 0 && count < 0x1p62 ? (int64_t)count : 0;
}

static bool restore_arrays(poisson_simulation *simulation, const struct checkpoint_reader *reader) {
    struct workspace *work = &simulation->work;
    struct error *error = &simulation->error;
    struct reading reading = {reader, work->problem.geometry.points[0]};
    const struct row_source source = {read_rows, &reading};
    simulation->stage = STAGE_EMPTY;
    history_release(&simulation->history);
    simulation->history.probes = simulation->settings->output.probe_count;
    return comm_agree(&simulation->comm, checkpoint_history(reader, &simulation->history, error),
                      error) &&
           problem_load_rows(&work->problem, workspace_field(work), &source, error) &&
           (!problem_depends_on_time(&work->problem) ||
            problem_refresh_source(&work->problem, workspace_source(work), checkpoint_time(reader),
                                   error));
}

static bool restore_run(poisson_simulation *simulation, const struct checkpoint_reader *reader) {
    struct run *run = &simulation->run;
    struct stepper *stepper = &simulation->work.stepper;
    const struct schedule schedule = {.step = stepper->step,
                                      .first = saved_count(reader, "schedule_first"),
                                      .start = state_or(reader, "schedule_start", 0)};
    if (!start_method(simulation, checkpoint_iteration(reader), checkpoint_time(reader), &schedule))
        return false;
    run->divisor = state_or(reader, "divisor", run->divisor);
    run->residual = state_or(reader, "residual", NAN);
    const bool same_norm = state_or(reader, "norm_kind", NAN) == run->stopping.norm;
    run->norm = same_norm ? state_or(reader, "norm", NAN) : NAN;
    stepper->inner_iterations = saved_count(reader, "inner_iterations");
    simulation->timing.earlier_seconds = state_or(reader, "seconds", 0);
    simulation->timing.earlier_iterations = run->iterations;
    simulation->timing.earlier_inner_iterations = stepper->inner_iterations;
    return true;
}

static bool resume(poisson_simulation *simulation, const char *path) {
    struct error *error = &simulation->error;
    simulation->answers.has_report = false;
    free(simulation->resumed);
    simulation->resumed = text_copy(path, strlen(path), error);
    if (!comm_agree(&simulation->comm, simulation->resumed != NULL, error) ||
        !start_run(simulation, START_CHECKPOINT) || !find_identity(simulation))
        return false;
    const struct shape shape = grid_shape(simulation);
    struct checkpoint_reader *reader = checkpoint_open(path, simulation->identity, &shape, error);
    const bool ok = comm_agree(&simulation->comm, reader != NULL, error) &&
                    restore_arrays(simulation, reader) && restore_run(simulation, reader) &&
                    comm_agree(&simulation->comm,
                               own_files_add(&simulation->own_checkpoints, path, error), error);
    checkpoint_close(reader);
    return ok && drive(simulation, 0);
}

poisson_code poisson_resume(poisson_simulation *simulation, const char *path) {
    if (!call_needs(simulation, path, "path"))
        return call_code(simulation, false);
    call_begin(simulation);
    return call_end(simulation, resume(simulation, path));
}
