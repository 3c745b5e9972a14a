#include "api/late_check.h"

#include "api/borrowed.h"

enum { POINTS_IN_A_SLICE = 1 << 17 }; /* The GPU may have to wait for so many. */

/* Beside a longer solve the check is cheap, and a wasted solve dear. */
static const double most_seconds = 1;

bool late_check_serves(const poisson_simulation *simulation) {
    const struct workspace *work = &simulation->work;
    const struct settings *settings = simulation->settings;
    const bool writes_on_the_way = simulation->job.model.transient || settings->output.every ||
                                   settings->output.checkpoint || settings->output.history;
    return work->runs > 1 && simulation->backend->device.backend == POISSON_CUDA &&
           work->fingerprints[POISSON_CPU] != 0 && simulation->comm.count == 1 &&
           !(settings->changed & ~CHANGED_DATA) && simulation->times.solve < most_seconds &&
           !writes_on_the_way;
}

static bool take_slice(void *context) {
    struct workspace *work = context;
    const struct problem *problem = &work->problem;
    const int slices = (int)divide_up(box_points(problem->mine), POINTS_IN_A_SLICE);
    if (work->late.slices_done == slices)
        return false;
    work->late.sum += operator_fingerprint(problem, POISSON_CPU, work->late.slices_done++, slices);
    return true;
}

static bool arrays_differ(struct workspace *work) {
    while (take_slice(work))
        continue;
    return work->late.sum != work->fingerprints[POISSON_CPU];
}

static int pass_progress_on(void *context, const poisson_progress *progress) {
    poisson_simulation *simulation = context;
    const struct watcher *callers = &simulation->watcher;
    return arrays_differ(&simulation->work) ||
           (callers->callback && callers->callback(callers->context, progress));
}

struct watcher late_check_begin(poisson_simulation *simulation) {
    const struct watcher *callers = &simulation->watcher;
    if (!simulation->work.late.wanted)
        return *callers;
    simulation->backend->chore = (struct chore){take_slice, &simulation->work};
    return (struct watcher){.callback = pass_progress_on,
                            .context = simulation,
                            .seconds = callers->callback ? callers->seconds : most_seconds};
}

bool late_check_end(struct workspace *work) {
    if (!work->late.wanted)
        return false;
    work->problem.backend->chore = (struct chore){0};
    const bool differ = arrays_differ(work);
    work->late = (struct late_check){0};
    return differ;
}
