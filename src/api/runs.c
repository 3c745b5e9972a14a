/* The calls that start, continue and check runs. */
#include <stdlib.h>
#include <string.h>

#include "api/effective.h"
#include "api/late_check.h"
#include "api/start.h"

static void give_advice(poisson_simulation *simulation) {
    char *advice = simulation->answers.advice;
    simulation->work.advised = true;
    workspace_advise(&simulation->work, advice, sizeof simulation->answers.advice);
    if (advice[0])
        note(&simulation->notes, "%s", advice);
}

static bool start_and_drive(poisson_simulation *simulation, enum start start, int64_t count) {
    struct workspace *work = &simulation->work;
    struct outputs *outputs = &simulation->outputs;
    bool started = start_run(simulation, start);
    if (!started && work->late.wanted) { /* The old operator may be the cause. */
        work->late.wanted = false;
        started = start_run(simulation, start);
    }
    if (!started)
        return false;
    if (count == TO_THE_END && !work->advised)
        give_advice(simulation);
    outputs_begin(outputs);
    const struct watcher watcher = late_check_begin(simulation);
    if (drive(&work->study, count, &watcher, outputs, &simulation->error))
        return true;
    struct error lesser;
    outputs_end(outputs, &lesser);
    if (!work->study.intact) {
        simulation->stage = STAGE_EMPTY;
        work->source_loaded = false;
    }
    return false;
}

static bool run(poisson_simulation *simulation, enum start start, int64_t count) {
    struct workspace *work = &simulation->work;
    struct outputs *outputs = &simulation->outputs;
    if (settings_given(simulation->settings, KEY_EFFECTIVE))
        return start == START_INITIAL || start == START_LAST
                   ? run_effective(simulation, count == TO_THE_END)
                   : FAIL_INPUT(&simulation->error,
                                "under `effective` each axis is a short run of its own, which "
                                "cannot be continued or resumed; solve it anew");
    work->late.wanted =
        start == START_INITIAL && count == TO_THE_END && late_check_serves(simulation);
    bool ok = start_and_drive(simulation, start, count);
    if (late_check_end(work)) {
        simulation->settings->changed |= CHANGED_OPERATOR;
        ok = start_and_drive(simulation, start, count);
    }
    if (!ok)
        return false;
    report_make(&simulation->report, work, &simulation->times);
    if (count == TO_THE_END)
        outputs_write_final(outputs);
    return outputs_end(outputs, &simulation->error);
}

static poisson_code call_run(poisson_simulation *simulation, enum start start, int64_t count) {
    if (!simulation)
        return POISSON_ERROR_MACHINE;
    call_begin(simulation);
    return call_end(simulation, run(simulation, start, count));
}

poisson_code poisson_solve(poisson_simulation *simulation) {
    return call_run(simulation, START_INITIAL, TO_THE_END);
}

poisson_code poisson_solve_again(poisson_simulation *simulation) {
    return call_run(simulation, START_LAST, TO_THE_END);
}

poisson_code poisson_initialise(poisson_simulation *simulation) {
    return call_run(simulation, START_INITIAL, 0);
}

poisson_code poisson_advance(poisson_simulation *simulation, int64_t count) {
    if (simulation && count < 0)
        return call_code(simulation, FAIL_INPUT(&simulation->error,
                                                "cannot advance by %lld; give a count of 0 or more",
                                                (long long)count));
    return call_run(simulation, START_CONTINUE, count);
}

poisson_code poisson_finish(poisson_simulation *simulation) {
    return call_run(simulation, START_CONTINUE, TO_THE_END);
}

poisson_code poisson_resume(poisson_simulation *simulation, const char *path) {
    if (!call_needs(simulation, path, "path"))
        return call_code(simulation, false);
    call_begin(simulation);
    simulation->report.valid = false;
    return call_end(simulation, checkpoints_choose_file(&simulation->outputs.checkpoints, path,
                                                        &simulation->comm, &simulation->error) &&
                                    run(simulation, START_CHECKPOINT, 0));
}

static void describe_run(poisson_simulation *simulation, poisson_plan *plan) {
    const struct workspace *work = &simulation->work;
    const poisson_report *report = &simulation->report.figures;
    workspace_advise(work, simulation->answers.advice, sizeof simulation->answers.advice);
    plan->advice = simulation->answers.advice;
    plan->strategy = report->strategy;
    memcpy(plan->block, report->block, sizeof plan->block);
    plan->depth = report->depth;
    plan->time_step = report->time_step;
    plan->time_steps = study_step_count(&work->study);
    if (plan->time_step > 0)
        plan->stable_step = work->study.stable_step;
}

static bool check(poisson_simulation *simulation, const poisson_plan **plan) {
    struct answers *answers = &simulation->answers;
    const struct demand *demand = &simulation->work.demand;
    if (!simulation->work.ready)
        simulation->work.demand = (struct demand){0};
    const bool ok = run(simulation, START_INITIAL, 0);
    if (!ok && demand->needed <= demand->available)
        return false;
    free(answers->listing);
    answers->listing = settings_describe(simulation->settings, &simulation->error);
    const poisson_device *device = &simulation->backend->device;
    memcpy(simulation->report.device, device->name, sizeof device->name);
    answers->plan = (poisson_plan){.settings = answers->listing,
                                   .memory_needed = demand->needed,
                                   .memory_available = demand->available,
                                   .backend = device->backend,
                                   .device = simulation->report.device,
                                   .strategy = "",
                                   .stable_step = NAN,
                                   .advice = ""};
    if (!answers->listing)
        return false;
    if (ok && !simulation->effective.ready)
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
