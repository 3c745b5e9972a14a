/* Starts or continues a run, and redoes only what the changes since the last one call for. */
#include <stdlib.h>

#include "api/borrowed.h"
#include "api/outputs.h"
#include "api/simulation.h"

/* A caller may change its arrays in place, so they are read anew each time. */
static bool data_are_borrowed(const struct settings *settings) {
    bool borrowed = settings->equation.source.kind == FIELD_ARRAY;
    for (int i = 0; i < 2 * settings->grid.dimensions; i++) {
        const struct side *side = &settings->sides[i];
        borrowed = borrowed || side->value.kind == FIELD_ARRAY || side->flux.kind == FIELD_ARRAY ||
                   side->ambient.kind == FIELD_ARRAY;
    }
    for (int i = 0; i < settings->region_count; i++)
        borrowed = borrowed || settings->regions[i].value.kind == FIELD_ARRAY;
    return borrowed;
}

static bool needs_set_up(const poisson_simulation *simulation) {
    return !simulation->work.ready || (simulation->settings->changed & CHANGED_WORKSPACE);
}

static bool resolve(poisson_simulation *simulation) {
    const struct notes *notes = needs_set_up(simulation) ? &simulation->notes : NULL;
    return comm_agree(&simulation->comm,
                      settings_resolve(simulation->settings, notes, &simulation->error),
                      &simulation->error);
}

static void notice_changes_in_place(poisson_simulation *simulation) {
    if (needs_set_up(simulation))
        return;
    const uint64_t now = operator_fingerprint(simulation->settings, simulation->backend);
    if (comm_any(&simulation->comm, now != simulation->work.fingerprint))
        simulation->settings->changed |= CHANGED_OPERATOR;
}

static bool can_continue(poisson_simulation *simulation) {
    const struct cargo *cargo = &simulation->cargo;
    if (simulation->stage != STAGE_STARTED && !cargo->running)
        return FAIL_INPUT(&simulation->error, "there is no run to continue; call "
                                              "poisson_initialise() or poisson_resume() first");
    const bool transient = cargo->running ? cargo->transient : simulation->work.transient;
    if (can_carry(simulation) && transient == simulation->settings->time.transient)
        return true;
    return FAIL_INPUT(&simulation->error,
                      "a run cannot go on with another grid, nor gain or lose the time group; "
                      "start a new one with poisson_initialise()");
}

static void forget_run(poisson_simulation *simulation, enum start start) {
    if (simulation->stage == STAGE_STARTED)
        simulation->stage = STAGE_FIELD;
    simulation->cargo.running = false;
    if (start != START_LAST)
        drop_cargo(simulation);
    simulation->timing =
        (struct timing){.setup = simulation->timing.reading, .since = simulation->timing.since};
    simulation->history.records = 0;
    simulation->work.stepper.inner_iterations = 0;
    if (start != START_CHECKPOINT) {
        free(simulation->resumed);
        simulation->resumed = NULL;
    }
}

static bool load_source(poisson_simulation *simulation, double time) {
    struct workspace *work = &simulation->work;
    work->source_loaded =
        problem_load_source(&work->problem, workspace_source(work), time, &simulation->error);
    work->solver.level.source_inside = work->problem.source_inside || workspace_is_implicit(work);
    return work->source_loaded;
}

static bool load_initial(poisson_simulation *simulation) {
    struct workspace *work = &simulation->work;
    simulation->stage = STAGE_EMPTY;
    return problem_load_initial(&work->problem, workspace_field(work), &simulation->error);
}

static bool warm_up(poisson_simulation *simulation) {
    struct workspace *work = &simulation->work;
    if (!work->warmed_up)
        work->warmed_up =
            solver_warm_up(&work->solver, simulation->settings->solver.norm, &simulation->error);
    return work->warmed_up;
}

static bool plan_steps(poisson_simulation *simulation, int64_t steps, double time,
                       const struct schedule *schedule) {
    const struct settings *settings = simulation->settings;
    struct stepper *stepper = &simulation->work.stepper;
    stepper->schedule = schedule_continue(schedule, steps, time, stepper->step, settings->time.end);
    if (settings->time.end > 0 && stepper->schedule.last == INT64_MAX)
        return FAIL_SETTING(&simulation->error, &settings->origins[KEY_TIME_END],
                            "%g is too many steps of %g; end sooner, or take longer steps with an "
                            "implicit scheme",
                            settings->time.end, stepper->step);
    return steps >= stepper->schedule.last || stepper_fit(stepper, steps, &simulation->error);
}

bool start_method(poisson_simulation *simulation, int64_t iterations, double time,
                  const struct schedule *schedule) {
    struct workspace *work = &simulation->work;
    struct run *run = &simulation->run;
    const struct settings *settings = simulation->settings;
    struct error *error = &simulation->error;
    run->stopping = (struct stopping){settings->solver.norm, settings->solver.tolerance,
                                      settings->solver.max_iterations, work->problem.reference};
    run->progress = (struct progress){0};
    if (work->transient && !(plan_steps(simulation, iterations, time, schedule) &&
                             stepper_start(&work->stepper, run, error)))
        return false;
    if (!warm_up(simulation) || !partition_wait(&work->partition, error))
        return false;
    book_time(simulation, &simulation->timing.setup);
    if (!work->transient && !solver_start(&work->solver, run, error))
        return false;
    book_time(simulation, &simulation->timing.solve);
    run->iterations = iterations;
    simulation->stage = STAGE_STARTED;
    return true;
}

struct position present_position(const poisson_simulation *simulation) {
    if (simulation->cargo.field.data)
        return simulation->cargo.position;
    const struct stepper *stepper = &simulation->work.stepper;
    return (struct position){simulation->run, run_time(simulation), stepper->schedule,
                             stepper->inner_iterations};
}

static bool restore_position(poisson_simulation *simulation, const struct position *position) {
    if (!start_method(simulation, position->run.iterations, position->time, &position->schedule))
        return false;
    simulation->work.stepper.inner_iterations = position->inner_iterations;
    if (simulation->work.transient && position->run.iterations > 0)
        simulation->run = position->run;
    return true;
}

static bool follow_changes(poisson_simulation *simulation, enum start start) {
    const struct settings *settings = simulation->settings;
    struct workspace *work = &simulation->work;
    const struct position position =
        start == START_CONTINUE ? present_position(simulation) : (struct position){0};
    const bool keeps_field = start == START_LAST || start == START_CONTINUE;
    if (needs_set_up(simulation)) {
        if (!set_up(simulation, keeps_field))
            return false;
        work->fingerprint = operator_fingerprint(settings, simulation->backend);
    }
    const bool reloads = !work->source_loaded || (settings->changed & CHANGED_DATA) ||
                         data_are_borrowed(settings) ||
                         (start != START_CONTINUE && problem_depends_on_time(&work->problem));
    if (reloads && !load_source(simulation, position.time))
        return false;
    if (start == START_CHECKPOINT || (start == START_CONTINUE && !reloads))
        return true;
    return (keeps_field || load_initial(simulation)) && restore_position(simulation, &position);
}

bool start_run(poisson_simulation *simulation, enum start start) {
    struct settings *settings = simulation->settings;
    simulation->answers.has_report = simulation->answers.has_diagnostics = false;
    if (!resolve(simulation))
        return false;
    notice_changes_in_place(simulation);
    if (start == START_LAST && !can_carry(simulation))
        start = START_INITIAL;
    if (start != START_CONTINUE)
        forget_run(simulation, start);
    else if (!can_continue(simulation))
        return false;
    if (start != START_CONTINUE || settings->changed || data_are_borrowed(settings)) {
        free(simulation->identity);
        simulation->identity = NULL;
    }
    if (((start != START_CONTINUE || settings->changed) && !check_outputs(simulation)) ||
        !follow_changes(simulation, start)) {
        shelve_cargo(simulation);
        return false;
    }
    drop_cargo(simulation);
    settings->changed = 0;
    return true;
}

static poisson_code run_from(poisson_simulation *simulation, enum start start, int64_t count) {
    if (!simulation)
        return POISSON_ERROR_MACHINE;
    call_begin(simulation);
    return call_end(simulation, start_run(simulation, start) && drive(simulation, count));
}

poisson_code poisson_solve(poisson_simulation *simulation) {
    return run_from(simulation, START_INITIAL, TO_THE_END);
}

poisson_code poisson_solve_again(poisson_simulation *simulation) {
    return run_from(simulation, START_LAST, TO_THE_END);
}

poisson_code poisson_initialise(poisson_simulation *simulation) {
    return run_from(simulation, START_INITIAL, 0);
}

poisson_code poisson_advance(poisson_simulation *simulation, int64_t count) {
    if (simulation && count < 0)
        return call_code(simulation, FAIL_INPUT(&simulation->error,
                                                "cannot advance by %lld; give a count of 0 or more",
                                                (long long)count));
    return run_from(simulation, START_CONTINUE, count);
}

poisson_code poisson_finish(poisson_simulation *simulation) {
    return run_from(simulation, START_CONTINUE, TO_THE_END);
}
