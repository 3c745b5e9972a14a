#include "solve/jacobi/stall.h"

/* A sweep loses corrections below half a unit in the last place, and its sum rounds a few times. */
static const double near_floor = 4;
/* The norm wavers at its floor, so the tolerance that we recommend lies a little above it. */
static const double safety = 1.25;

struct stall stall_begin(void) {
    return (struct stall){.lowest = HUGE_VAL, .sizes = {NAN, NAN}};
}

bool has_fallen(double before, double after) {
    return after < (1 - 1e-4) * before;
}

int64_t stall_patience(int64_t iterations) {
    return iterations / 8 > 128 ? iterations / 8 : 128;
}

/* Undamped sweeps update the two colours of a checkerboard independently. Rounding may stop each at
 * another field; the iterate then flips between the two for good, well above the floor. */
static bool repeats_itself(struct stall *stall, int64_t iterations, const struct level *level,
                           const struct norms *norms, bool *repeats, struct error *error) {
    const struct array nothing = {0};
    double *size = &stall->sizes[iterations % 2];
    const double before = *size;
    if (!norms_change(norms, NORM_CHANGE, nothing, level->current, size, error))
        return false;
    *repeats = fabs(*size - before) <= unit_roundoff(level->current.precision) / 2 * before;
    return true;
}

bool stall_watch(struct stall *stall, struct run *run, const struct level *level,
                 const struct norms *norms, struct error *error) {
    const int64_t now = run->iterations;
    if (has_fallen(stall->lowest, run->norm)) {
        stall->lowest = run->norm;
        stall->fell_at = stall->looked_at = now;
    }
    if (run->stopping.tolerance == 0 || now - stall->looked_at < stall_patience(stall->fell_at))
        return true;
    stall->looked_at = now;

    double floor = 0;
    if (!norms_floor(norms, run->stopping.norm, level->current, &floor, error))
        return false;
    if (run->stopping.norm == NORM_RESIDUAL)
        floor = relative_residual(floor, run->divisor) / level->weight;
    /* A change falls in steps of one unit in the last place, and may rest long on each. */
    const bool is_overdue = run->stopping.norm == NORM_RESIDUAL || now >= 2 * stall->fell_at;
    bool stuck = is_overdue && run->norm <= near_floor * floor;
    /* Rounding cannot be to blame for more than all sweeps have gathered of it. */
    if (!stuck && run->norm <= (double)now * floor &&
        !repeats_itself(stall, now, level, norms, &stuck, error))
        return false;
    if (stuck) {
        run->reachable = safety * stall->lowest;
        run_stop(run, POISSON_STAGNATED);
    }
    return true;
}
