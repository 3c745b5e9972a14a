/* Runs the method, and pauses it at the very iterations that outputs need. */
#include "api/outputs.h"
#include "api/watch.h"

/* Returns the count at which the run ends at the latest. */
static int64_t set_limits(poisson_simulation *simulation, int64_t count) {
    const struct settings *settings = simulation->settings;
    struct stopping *stopping = &simulation->run.stopping;
    struct stepper *stepper = &simulation->work.stepper;
    const int64_t done = simulation->run.iterations;
    const int64_t target = count < INT64_MAX - done ? done + count : INT64_MAX;
    stopping->norm = settings->solver.norm;
    stopping->tolerance = settings->solver.tolerance;
    stopping->max_iterations = settings->solver.max_iterations;
    stopping->reference = simulation->work.problem.reference;
    if (simulation->work.transient) {
        const int64_t steps = settings->time.steps > 0 ? settings->time.steps : INT64_MAX;
        stepper->limit = count == TO_THE_END ? steps : target;
        return stepper_last(stepper);
    }
    if (count != TO_THE_END) {
        stopping->tolerance = 0;
        stopping->max_iterations = target;
    }
    if (stopping->max_iterations < done)
        stopping->max_iterations = done;
    return stopping->max_iterations;
}

static bool run_until(poisson_simulation *simulation, int64_t until) {
    struct workspace *work = &simulation->work;
    struct run *run = &simulation->run;
    run->stopped = false;
    const bool ok = work->transient ? stepper_run(&work->stepper, run, until, &simulation->error)
                                    : solver_run(&work->solver, run, until, &simulation->error);
    book_time(simulation, &simulation->timing.solve);
    return ok;
}

/* A pause may lack the residual that the report needs, and only a stop makes the method find it. */
static bool cancel(poisson_simulation *simulation) {
    struct run *run = &simulation->run;
    if (!run->stopped && !simulation->work.transient) {
        run->stopping.max_iterations = run->iterations;
        if (!run_until(simulation, run->iterations))
            return false;
    }
    run_stop(run, POISSON_INTERRUPTED);
    return true;
}

/* The watch interrupts the method for checkpoints too, and those do not end the run. */
static bool grant_wishes(struct watch *watch, struct wishes *wishes) {
    struct run *run = &watch->simulation->run;
    *wishes = (struct wishes){0};
    if (run->stopped && run->status != POISSON_INTERRUPTED)
        return true;
    *wishes = watch_wishes(watch);
    if (wishes->cancel)
        return cancel(watch->simulation);
    run->stopped = false;
    return true;
}

static bool run_with_pauses(struct watch *watch, struct outputs *outputs) {
    poisson_simulation *simulation = watch->simulation;
    do {
        struct wishes wishes;
        if (!run_until(simulation, outputs_next(outputs)) || !grant_wishes(watch, &wishes))
            return false;
        outputs_write_due(outputs);
        if (wishes.checkpoint && !wishes.cancel) {
            outputs_write_checkpoint(outputs);
            watch_plan_checkpoint(watch);
        }
        book_time(simulation, &simulation->timing.output);
    } while (!simulation->run.stopped);
    return true;
}

static void give_advice(poisson_simulation *simulation) {
    if (simulation->work.advised)
        return;
    simulation->work.advised = true;
    make_advice(simulation);
    if (simulation->answers.advice[0])
        note(&simulation->notes, "%s", simulation->answers.advice);
}

/* Data that turn bad at some time must not cost the steps before it. */
static void keep_last_step(poisson_simulation *simulation) {
    const char *checkpoint = simulation->settings->output.checkpoint;
    const struct error cause = simulation->error;
    simulation->run.norm = simulation->run.residual = NAN;
    run_stop(&simulation->run, POISSON_INTERRUPTED);
    if (checkpoint && write_checkpoint(simulation))
        note(&simulation->notes, "%s holds the last good step, at t = %g", checkpoint,
             run_time(simulation));
    else if (checkpoint)
        note(&simulation->notes, "%s", simulation->error.message);
    simulation->error = cause;
}

static void abandon(poisson_simulation *simulation, struct outputs *outputs) {
    outputs_abandon(outputs);
    if (simulation->work.stepper.intact) {
        keep_last_step(simulation);
        return;
    }
    simulation->stage = STAGE_EMPTY;
    simulation->work.source_loaded = false;
}

bool drive(poisson_simulation *simulation, int64_t count) {
    struct watch watch;
    struct outputs outputs;
    if (count == TO_THE_END)
        give_advice(simulation);
    watch_start(&watch, simulation, set_limits(simulation, count));
    outputs_begin(&outputs, simulation);
    book_time(simulation, &simulation->timing.setup);
    const bool ran = run_with_pauses(&watch, &outputs);
    watch_stop(&watch);
    if (!ran) {
        abandon(simulation, &outputs);
        return false;
    }
    make_report(simulation);
    if (count == TO_THE_END)
        outputs_write_final(&outputs);
    return outputs_end(&outputs);
}
