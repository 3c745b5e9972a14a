#include "solve/method.h"

#include <math.h>

void run_reset(struct run *run) {
    *run = (struct run){.stopping = run->stopping,
                        .progress = run->progress,
                        .norm = NAN,
                        .residual = NAN,
                        .reachable = NAN};
}

bool run_is_met(const struct run *run, double norm) {
    return run->stopping.tolerance > 0 && norm <= run->stopping.tolerance;
}

void run_stop(struct run *run, poisson_status status) {
    run->stopped = true;
    run->status = status;
}

bool run_judge(struct run *run) {
    if (!isfinite(run->norm))
        run_stop(run, POISSON_DIVERGED);
    else if (run_is_met(run, run->norm))
        run_stop(run, POISSON_CONVERGED);
    else if (run->iterations >= run->stopping.max_iterations)
        run_stop(run, run->stopping.tolerance > 0 ? POISSON_MAX_ITERATIONS : POISSON_COMPLETED);
    return run->stopped;
}

bool run_report(const struct run *run, const struct comm *comm, double norm, double left) {
    const struct progress *progress = &run->progress;
    return comm_any(comm, progress->report &&
                              progress->report(progress->context, run->iterations, norm, left));
}
