#include "api/watch.h"

#include "base/clock.h"

/* `left` is the method's estimate of the iterations to come. */
static poisson_progress describe(const struct watch *watch, int64_t iterations, double norm,
                                 double left) {
    const poisson_simulation *simulation = watch->simulation;
    const struct timing *timing = &simulation->timing;
    const struct workspace *work = &simulation->work;
    const double seconds = timing->solve + clock_seconds() - timing->since;
    const double done = (double)(iterations - timing->earlier_iterations);
    const double allowed = (double)(watch->limit - iterations);
    if (work->transient || simulation->run.stopping.tolerance == 0 || left > allowed)
        left = allowed;
    return (poisson_progress){
        .iterations = iterations,
        .limit = watch->limit,
        .norm = norm,
        .tolerance = work->solver.kind == SOLVER_SWEEPS ? 0 : simulation->run.stopping.tolerance,
        .time = work->transient ? schedule_time(&work->stepper.schedule, iterations) : 0,
        .seconds = seconds,
        .glups = run_glups(simulation, iterations, seconds),
        .seconds_left = done > 0 ? left * seconds / done : NAN};
}

static bool wants_cancel(void *context, int64_t iterations, double norm, double left) {
    struct watch *watch = context;
    const struct watcher *watcher = &watch->simulation->watcher;
    if (watcher->callback && !watch->cancelled && clock_seconds() >= watch->next_call) {
        const poisson_progress progress = describe(watch, iterations, norm, left);
        watch->cancelled = watcher->callback(watcher->context, &progress) != 0;
        watch->next_call = clock_seconds() + watcher->seconds;
    }
    return watch->cancelled;
}

static bool wants_checkpoint(const struct watch *watch, int64_t iterations) {
    return watch->simulation->settings->output.checkpoint && iterations > watch->checkpointed &&
           clock_seconds() >= watch->next_checkpoint;
}

static bool wants_pause(void *context, int64_t iterations, double norm, double left) {
    return wants_cancel(context, iterations, norm, left) || wants_checkpoint(context, iterations);
}

void watch_plan_checkpoint(struct watch *watch) {
    watch->checkpointed = watch->simulation->run.iterations;
    watch->next_checkpoint =
        clock_seconds() + watch->simulation->settings->output.checkpoint_seconds;
}

void watch_start(struct watch *watch, poisson_simulation *simulation, int64_t limit) {
    *watch = (struct watch){.simulation = simulation,
                            .limit = limit,
                            .next_call = clock_seconds() + simulation->watcher.seconds};
    watch_plan_checkpoint(watch);
    simulation->run.progress = (struct progress){wants_pause, watch};
    /* A pause would drop an implicit step, so a checkpoint waits for its end. */
    simulation->work.stepper.within_step = (struct progress){wants_cancel, watch};
}

void watch_stop(const struct watch *watch) {
    watch->simulation->run.progress = (struct progress){0};
    watch->simulation->work.stepper.within_step = (struct progress){0};
}

struct wishes watch_wishes(struct watch *watch) {
    const struct run *run = &watch->simulation->run;
    double wishes[] = {wants_cancel(watch, run->iterations, run->norm, NAN),
                       wants_checkpoint(watch, run->iterations)};
    comm_max(&watch->simulation->comm, wishes, 2);
    return (struct wishes){wishes[0] > 0, wishes[1] > 0};
}
