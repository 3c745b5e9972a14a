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
    work->late.sum += operator_fingerprint(
        problem->model,
        (struct array_fingerprint){problem->backend, POISSON_CPU, problem->threads,
                                   .slice = work->late.slices_done++, .slices = slices});
    return true;
}

void late_check_begin(struct workspace *work) {
    if (work->late.wanted)
        work->problem.backend->chore = (struct chore){take_slice, work};
}

bool late_check_fails(struct workspace *work) {
    if (!work->late.wanted)
        return false;
    work->problem.backend->chore = (struct chore){0};
    while (take_slice(work))
        continue;
    const bool fails = work->late.sum != work->fingerprints[POISSON_CPU];
    work->late = (struct late_check){0};
    return fails;
}
