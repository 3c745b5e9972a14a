#include "solve/multigrid/multigrid.h"

#include <stdlib.h>

#include "solve/conjugate_gradients.h"
#include "solve/multigrid/smoothing.h"
#include "solve/preconditioners.h"

/* After this many cycles without progress, the residual is compared with its rounding floor. */
enum { PATIENCE = 3 };
static const double progress_ratio = 0.7, near_floor = 4;

/* If a lap of cycles shrinks the steps by less than this, eight digits would take 30 cycles. */
enum { LAP = 2 };
static const double slow_ratio = 0.3;

struct multigrid {
    struct norms norms;
    struct preconditioner *preconditioner;
    struct conjugate_gradients cg;

    double change; /* Of the latest cycle, if that is the norm. */
    double rate;   /* By which the latest cycle multiplied the residual. */

    double best_norm, best_gain; /* At the latest progress. */
    double idle_norm;            /* The largest since then. */
    int idle_cycles;

    bool heavy;
    double lap_gain; /* At the end of the latest lap. */
    int lap_cycles;  /* Since then. */
};

void multigrid_request(poisson_request *request, bool variable) {
    smoothing_request(request, variable);
}

size_t multigrid_bytes(const struct partition *partition, const double coupling[3], bool variable,
                       poisson_precision precision) {
    struct matrix typical = {.layout = partition->layout};
    for (int axis = 0; axis < partition->dimensions; axis++) {
        const double face = coupling[axis] / coupling[0];
        typical.axis[axis] = (struct matrix_axis){face, face, face, 1, 1};
    }
    const poisson_precision cycle = spectrum_constant(partition, &typical).precision;
    return preconditioner_bytes(partition, &typical, variable, cycle) +
           cg_bytes(&partition->layout, precision, cycle);
}

/* An iteration on zeros has the GPU load the kernels and record the cycle during set-up. */
static bool rehearse(struct multigrid *multigrid, struct error *error) {
    struct conjugate_gradients *cg = &multigrid->cg;
    struct array zeros = cg->previous;
    if (multigrid->norms.partition->backend->device.backend == POISSON_CPU)
        return true;
    return norms_rehearse(&multigrid->norms, zeros, error) &&
           cg_start(cg, &zeros, zeros, 1, error) && cg_iterate(cg, error);
}

struct multigrid *multigrid_create(const struct partition *partition, const struct matrix *matrix,
                                   poisson_precision precision, const struct smoother *smoother,
                                   struct error *error) {
    struct multigrid *multigrid = allocate(1, sizeof *multigrid, error);
    const bool opened = multigrid && norms_open(&multigrid->norms, partition, matrix, error);
    if (comm_agree(partition->comm, opened, error) && opened)
        multigrid->preconditioner = preconditioner_create(partition, matrix, smoother, error);
    if (opened && multigrid->preconditioner &&
        cg_open(&multigrid->cg, multigrid->preconditioner, &multigrid->norms, precision, error) &&
        rehearse(multigrid, error))
        return multigrid;
    multigrid_destroy(multigrid);
    return NULL;
}

void multigrid_destroy(struct multigrid *multigrid) {
    if (!multigrid)
        return;
    cg_close(&multigrid->cg);
    preconditioner_destroy(multigrid->preconditioner);
    norms_close(&multigrid->norms);
    free(multigrid);
}

const struct plan *multigrid_plan(const struct multigrid *multigrid) {
    return multigrid->preconditioner->plan;
}

static void forget_progress(struct multigrid *multigrid) {
    multigrid->best_norm = multigrid->best_gain = HUGE_VAL;
    multigrid->idle_norm = multigrid->idle_cycles = 0;
}

static void set_heavy(struct multigrid *multigrid, bool heavy) {
    multigrid->heavy = heavy;
    multigrid->preconditioner->type->set_heavy(multigrid->preconditioner, heavy);
}

bool multigrid_start(struct multigrid *multigrid, struct run *run, struct array *solution,
                     struct array source, struct error *error) {
    run_reset(run);
    set_heavy(multigrid, false);
    multigrid->lap_cycles = 0;
    multigrid->lap_gain = HUGE_VAL;
    multigrid->change = multigrid->rate = NAN;
    forget_progress(multigrid);
    return norms_divisor(&multigrid->norms, *solution, source, run->stopping.reference,
                         &run->divisor, error) &&
           cg_start(&multigrid->cg, solution, source, run->divisor, error);
}

static void take_norms(const struct multigrid *multigrid, struct run *run) {
    run->residual = relative_residual(multigrid->cg.residual, run->divisor);
    run->norm = run->stopping.norm == NORM_RESIDUAL ? run->residual : multigrid->change;
}

/* The residual can reach its floor while smooth errors are still being removed, in float32 above
 * all. So ever smaller steps count as progress too. */
static void watch_progress(struct multigrid *multigrid, double norm) {
    const double gain = multigrid->cg.step_energy;
    if (norm < progress_ratio * multigrid->best_norm ||
        gain < progress_ratio * multigrid->best_gain) {
        multigrid->best_norm = fmin(multigrid->best_norm, norm);
        multigrid->best_gain = fmin(multigrid->best_gain, gain);
        multigrid->idle_norm = multigrid->idle_cycles = 0;
    } else {
        multigrid->idle_norm = fmax(multigrid->idle_norm, norm);
        multigrid->idle_cycles++;
    }
}

static bool find_if_at_floor(struct multigrid *multigrid, bool *at_floor, struct error *error) {
    double floor = 0;
    if (!norms_floor(&multigrid->norms, NORM_RESIDUAL, *multigrid->cg.solution, &floor, error))
        return false;
    *at_floor = multigrid->cg.residual <= near_floor * floor;
    return true;
}

/* Only the iteration can tell whether coarsening has lost something that matters. */
static bool adapt_effort(struct multigrid *multigrid, struct error *error) {
    if (!matrix_is_variable(multigrid->norms.matrix) || multigrid->heavy ||
        ++multigrid->lap_cycles < LAP)
        return true;
    const bool slow = multigrid->cg.step_energy > slow_ratio * multigrid->lap_gain;
    multigrid->lap_gain = multigrid->cg.step_energy;
    multigrid->lap_cycles = 0;
    bool at_floor = false;
    if (slow && !find_if_at_floor(multigrid, &at_floor, error))
        return false;
    if (slow && !at_floor) {
        set_heavy(multigrid, true);
        cg_forget_direction(&multigrid->cg);
        forget_progress(multigrid);
    }
    return true;
}

static bool iterate(struct multigrid *multigrid, struct run *run, struct error *error) {
    struct conjugate_gradients *cg = &multigrid->cg;
    const double before = cg->residual;
    if (!cg_iterate(cg, error))
        return false;
    if (run->stopping.norm != NORM_RESIDUAL &&
        !norms_change(&multigrid->norms, run->stopping.norm, cg->previous, *cg->solution,
                      &multigrid->change, error))
        return false;
    run->iterations++;
    multigrid->rate = cg->residual / before;
    take_norms(multigrid, run);
    watch_progress(multigrid, run->norm);
    return adapt_effort(multigrid, error);
}

static bool judge_stagnation(struct multigrid *multigrid, struct run *run, struct error *error) {
    bool at_floor = false;
    if (multigrid->idle_cycles < PATIENCE || run->stopping.tolerance == 0)
        return true;
    if (!find_if_at_floor(multigrid, &at_floor, error))
        return false;
    if (at_floor) {
        run->reachable = multigrid->idle_norm / progress_ratio;
        run_stop(run, POISSON_STAGNATED);
    }
    return true;
}

static bool judge(struct multigrid *multigrid, struct run *run, struct error *error) {
    take_norms(multigrid, run);
    if (!isfinite(multigrid->cg.residual)) {
        run_stop(run, POISSON_DIVERGED);
        return true;
    }
    if (run->stopping.norm == NORM_RESIDUAL || !isnan(multigrid->change))
        return run_judge(run) || judge_stagnation(multigrid, run, error);
    /* No change has been measured yet. */
    if (run->iterations >= run->stopping.max_iterations)
        run_stop(run, run->stopping.tolerance > 0 ? POISSON_MAX_ITERATIONS : POISSON_COMPLETED);
    return true;
}

static double cycles_left(const struct multigrid *multigrid, const struct run *run) {
    const double allowed = (double)(run->stopping.max_iterations - run->iterations);
    if (run->stopping.tolerance == 0)
        return allowed;
    const double needed = ceil(log(run->stopping.tolerance / run->norm) / log(multigrid->rate));
    return needed > 0 ? fmin(needed, allowed) : NAN;
}

bool multigrid_run(struct multigrid *multigrid, struct run *run, int64_t until,
                   struct error *error) {
    const struct comm *comm = multigrid->norms.partition->comm;
    run->stopped = false;
    if (!judge(multigrid, run, error))
        return false;
    while (!run->stopped && run->iterations < until) {
        if (!iterate(multigrid, run, error) || !judge(multigrid, run, error))
            return false;
        if (!run->stopped && run_report(run, comm, run->norm, cycles_left(multigrid, run)))
            run_stop(run, POISSON_INTERRUPTED);
    }
    return true;
}
