/* Finds the first iterate that meets the tolerance, in two stages.
 *
 * The approach sweeps at full speed, trusting the measure that the passes take on the way. Its
 * trigger lies so far above the tolerance that no iterate before it can have met that. While the
 * norm cannot fall that far, most passes take no measure. The search then alternates single sweeps
 * with jumps towards the predicted crossing, takes exact norms, and takes back any jump that lands
 * beyond it.
 */
#include "solve/jacobi/jacobi.h"

#include <stdlib.h>

#include "solve/jacobi/forecast.h"
#include "solve/jacobi/stall.h"
#include "solve/jacobi/sweep_queue.h"
#include "solve/norms.h"

/* The queue runs dry between the legs of the approach, so they are long. */
enum { SHORTEST_LEG = 2048 };

/* A billion corrections of this size do not overflow float32. */
#define LARGEST_HARMLESS_RESIDUAL 1e29

struct jacobi {
    struct level *level;
    struct norms norms;
    struct sweep_queue queue;
    double wobble; /* The most that sweeps can raise the norm by. */
    struct stall stall;
    struct forecast forecast;
};

/* One call of jacobi_run(). */
struct walk {
    struct jacobi *jacobi;
    struct run *run;
    struct error *error;
    int64_t end;
    struct arrival arrival; /* Of the latest move. */
    bool interrupted;
    int64_t suspect; /* An iteration that seemed to meet the tolerance, and was taken back; or 0. */
    bool blind;      /* The measure has misled, so is no longer taken. */
    struct sample reported;      /* As progress. */
    struct sample first, latest; /* Measures of the approach; at iteration 0 until it has one. */
};

size_t jacobi_bytes(const struct partition *partition, poisson_precision precision) {
    return sweep_queue_bytes(partition, precision);
}

struct jacobi *jacobi_create(struct level *level, const struct matrix *matrix,
                             struct error *error) {
    struct jacobi *jacobi = allocate(1, sizeof *jacobi, error);
    if (!jacobi)
        return NULL;
    jacobi->level = level;
    if (norms_open(&jacobi->norms, level->partition, matrix, error) &&
        sweep_queue_open(&jacobi->queue, level, error))
        return jacobi;
    jacobi_destroy(jacobi);
    return NULL;
}

void jacobi_destroy(struct jacobi *jacobi) {
    if (!jacobi)
        return;
    sweep_queue_close(&jacobi->queue);
    norms_close(&jacobi->norms);
    free(jacobi);
}

static poisson_measure measure_for(enum solver_norm norm) {
    if (norm == NORM_RESIDUAL)
        return POISSON_MEASURE_RESIDUAL;
    return norm == NORM_CHANGE ? POISSON_MEASURE_CHANGE : POISSON_MEASURE_MAX_CHANGE;
}

bool jacobi_prepare(struct jacobi *jacobi, enum solver_norm norm, struct error *error) {
    sweep_queue_rehearse(&jacobi->queue, measure_for(norm));
    return norms_rehearse(&jacobi->norms, jacobi->level->current, error);
}

bool jacobi_start(struct jacobi *jacobi, struct run *run, struct error *error) {
    const struct level *level = jacobi->level;
    run_reset(run);
    jacobi->queue.batch = 1;
    jacobi->stall = stall_begin();
    jacobi->forecast = forecast_begin();
    return norms_divisor(&jacobi->norms, level->current, level->source, run->stopping.reference,
                         &run->divisor, error) &&
           norms_wobble(&jacobi->norms, run->stopping.norm, &jacobi->wobble, error);
}

static bool by_residual(const struct run *run) {
    return run->stopping.norm == NORM_RESIDUAL;
}

static double norm_from(const struct run *run, double measured) {
    if (run->stopping.norm == NORM_MAX_CHANGE)
        return measured;
    return by_residual(run) ? relative_residual(sqrt(measured), run->divisor) : sqrt(measured);
}

/* Flags every measure whose norm is within `margin` times the tolerance, or cannot be trusted. */
static double threshold_for(const struct run *run, double margin) {
    if (run->stopping.tolerance == 0)
        return -1;
    const double norm = margin * run->stopping.tolerance * (by_residual(run) ? run->divisor : 1);
    return run->stopping.norm == NORM_MAX_CHANGE ? norm : fmax(norm * norm, SMALLEST_SOUND_SQUARE);
}

static bool report_progress(void *context, int64_t done, double measured) {
    struct walk *walk = context;
    const struct run *run = walk->run;
    if (!run->progress.report)
        return false;
    const int64_t now = run->iterations + done;
    const double norm = isnan(measured) ? run->norm : norm_from(run, measured);
    /* Unmeasured strides repeat an earlier norm. */
    if (norm != walk->reported.norm)
        walk->reported = (struct sample){now, norm};
    double left = NAN;
    if (!isnan(norm))
        left = forecast_update(&walk->jacobi->forecast, walk->reported, run->stopping.tolerance);
    if (left > 0)
        left = fmax(0, left - (double)(now - walk->reported.iteration));
    return run->progress.report(run->progress.context, now, norm, left);
}

static bool move(struct walk *walk, int64_t sweeps, int64_t quiet, double threshold) {
    const struct leg leg = {.sweeps = sweeps,
                            .quiet = quiet,
                            .measure = walk->blind ? POISSON_MEASURE_NONE
                                                   : measure_for(walk->run->stopping.norm),
                            .threshold = threshold,
                            .poll = report_progress,
                            .context = walk};
    if (!sweep_queue_run(&walk->jacobi->queue, &leg, &walk->arrival, walk->error))
        return false;
    walk->run->iterations += walk->arrival.done;
    walk->run->norm = NAN;
    walk->interrupted |= walk->arrival.interrupted;
    return true;
}

static bool take_residual(struct walk *walk) {
    const struct level *level = walk->jacobi->level;
    double residual = NAN;
    if (!norms_residual(&walk->jacobi->norms, level->current, level->source, &residual,
                        walk->error))
        return false;
    walk->run->residual = relative_residual(residual, walk->run->divisor);
    return true;
}

/* Sets the run's norm to that of the iterate which the latest move reached. */
static bool take_norm(struct walk *walk) {
    struct run *run = walk->run;
    if (by_residual(run)) {
        const bool ok = take_residual(walk);
        run->norm = run->residual;
        return ok;
    }
    const struct level *level = walk->jacobi->level;
    const double measured = walk->arrival.measured;
    run->norm = norm_from(run, measured);
    if ((measured >= SMALLEST_SOUND_SQUARE && isfinite(measured)) || walk->arrival.last_stride > 1)
        return true;
    return norms_change(&walk->jacobi->norms, run->stopping.norm, level->spare, level->current,
                        &run->norm, walk->error);
}

static bool judge(struct walk *walk) {
    struct jacobi *jacobi = walk->jacobi;
    return run_judge(walk->run) ||
           stall_watch(&jacobi->stall, walk->run, jacobi->level, &jacobi->norms, walk->error);
}

/* Returns to the iterate before the latest stride. The measure of a sweep is the residual that it
 * starts from, so that iterate's own has not been seen yet; its change has. */
static bool take_back(struct walk *walk) {
    level_swap(walk->jacobi->level);
    walk->run->iterations -= walk->arrival.last_stride;
    walk->run->norm = NAN;
    return !by_residual(walk->run) || (take_norm(walk) && judge(walk));
}

/* A change that is not known leaves the walk with nothing to report, so it takes one more sweep. */
static bool goes_on(const struct walk *walk) {
    const struct run *run = walk->run;
    return !run->stopped && run->iterations < walk->end &&
           !(walk->interrupted && !isnan(run->norm));
}

/* How far above the tolerance the measure may read while an earlier iterate has met it. */
static double margin_for(const struct walk *walk) {
    const bool coarse = walk->jacobi->level->current.precision == POISSON_FLOAT32;
    const double rounding = !by_residual(walk->run) ? 1 : coarse ? 1.5 : 1.05;
    return rounding * walk->jacobi->wobble;
}

/* Legs depend on the count alone, never on the clock, so that a stagnating run is repeatable. */
static int64_t leg_length(const struct walk *walk) {
    const int stride = walk->jacobi->queue.stride;
    const int64_t patience = stall_patience(walk->run->iterations);
    const int64_t whole =
        stride * divide_up(patience > SHORTEST_LEG ? patience : SHORTEST_LEG, stride);
    const int64_t left = walk->end - walk->run->iterations;
    return whole < left ? whole : left;
}

/* Sweeps are symmetric in a norm that `margin_for` bounds, and so the logarithm of that norm is
 * convex: it falls no faster than it has so far. That fails where values overflow, and where
 * rounding takes the norm to zero at once, as it may do to a change of any size. */
static int64_t quiet_sweeps(const struct walk *walk) {
    const struct run *run = walk->run;
    if (!by_residual(run) || walk->latest.norm * run->divisor > LARGEST_HARMLESS_RESIDUAL)
        return 0;
    const double rounding = 64 * unit_roundoff(walk->jacobi->level->current.precision);
    const double target = run->stopping.tolerance > 0 ? fmax(run->stopping.tolerance, rounding) : 0;
    const double margin = margin_for(walk);
    const struct sample first = {walk->first.iteration, margin * walk->first.norm};
    const double sweeps = sweeps_to_reach(first, walk->latest, margin * margin * target);
    return sweeps > 0 ? (int64_t)fmin(sweeps, (double)(walk->end - run->iterations)) : 0;
}

/* The part of a leg to take next. Where every pass would be measured, the first two tell how long
 * that is needless, and each quiet stretch then vouches for a longer one. */
static int64_t stretch_length(const struct walk *walk, int64_t left, int64_t quiet) {
    const struct sweep_queue *queue = &walk->jacobi->queue;
    if (!by_residual(walk->run) || queue->stride > queue->level->depth)
        return left;
    const int64_t strides =
        walk->latest.iteration == walk->first.iteration ? 1 : quiet / queue->stride;
    return strides > 0 && strides * queue->stride < left ? strides * queue->stride : left;
}

static bool take_leg(struct walk *walk, double threshold) {
    const struct run *run = walk->run;
    const int64_t end = run->iterations + leg_length(walk);
    do {
        const int64_t quiet = quiet_sweeps(walk);
        if (!move(walk, stretch_length(walk, end - run->iterations, quiet), quiet, threshold))
            return false;
        walk->latest = (struct sample){run->iterations, norm_from(run, walk->arrival.measured)};
        if (walk->first.iteration == 0)
            walk->first = walk->latest;
    } while (run->iterations < end && !walk->arrival.flagged && !walk->interrupted);
    return true;
}

static bool approach(struct walk *walk) {
    const double threshold = threshold_for(walk->run, margin_for(walk));
    double before = HUGE_VAL;
    while (goes_on(walk)) {
        if (!take_leg(walk, threshold))
            return false;
        if (walk->arrival.flagged)
            return take_back(walk);
        const double estimate = walk->latest.norm;
        const bool pauses = walk->interrupted || walk->run->iterations == walk->end;
        const bool stalls = threshold >= 0 && !has_fallen(before, estimate);
        if ((pauses || stalls) && !(take_norm(walk) && judge(walk)))
            return false;
        before = fmin(before, estimate);
    }
    return true;
}

static bool step(struct walk *walk) {
    if (!move(walk, 1, 0, -1) || !take_norm(walk) || !judge(walk))
        return false;
    if (walk->suspect && walk->run->iterations >= walk->suspect) {
        /* A false alarm: near its floor the measure reads too low, and its squares can leave the
         * range. A change cannot be had without it. */
        walk->blind = by_residual(walk->run);
        walk->suspect = 0;
    }
    return true;
}

static bool jump(struct walk *walk, int64_t sweeps) {
    struct run *run = walk->run;
    if (!move(walk, sweeps, 0, threshold_for(run, 1)))
        return false;
    if (!walk->arrival.flagged) {
        if (!take_norm(walk))
            return false;
        if (isfinite(run->norm) && !run_is_met(run, run->norm))
            return judge(walk);
    }
    walk->suspect = run->iterations;
    return take_back(walk);
}

/* The sweeps to jump, given the `low` sample of the latest two and the predicted `distance` from it
 * to the tolerance. */
static int64_t jump_length(const struct walk *walk, struct sample low, double distance) {
    const int64_t now = walk->run->iterations;
    const bool wobbles = walk->jacobi->wobble > 1;
    distance -= (double)(now - low.iteration);
    /* Stop just short of the crossing; halfway if an overshoot could go unnoticed. */
    double sweeps = wobbles || walk->blind ? distance / 2 : ceil(distance) - 1;
    if (walk->suspect && (double)now + sweeps >= (double)walk->suspect)
        sweeps = (double)(walk->suspect - now) / 2;
    /* A norm that can rise turns on a time scale like the sweeps so far. */
    if (wobbles)
        sweeps = fmin(sweeps, (double)now / 4);
    sweeps = fmin(sweeps, fmin((double)stall_patience(now), (double)(walk->end - now)));
    int64_t length = sweeps > 0 ? (int64_t)sweeps : 0;
    /* Odd and even sweeps may take turns. If the lower kind has not crossed, neither has. */
    if (wobbles)
        length -= (now + length - low.iteration) % 2;
    return length;
}

static bool search(struct walk *walk) {
    struct run *run = walk->run;
    struct sample anchor = {0, NAN};
    while (goes_on(walk)) {
        const struct sample before = {run->iterations, run->norm};
        if (!step(walk))
            return false;
        if (isnan(before.norm) || !goes_on(walk))
            continue;
        const struct sample after = {run->iterations, run->norm};
        const bool wobbles = walk->jacobi->wobble > 1;
        const struct sample low = wobbles && before.norm < after.norm ? before : after;
        const double distance = sweeps_to_reach(wobbles || anchor.iteration ? anchor : before, low,
                                                run->stopping.tolerance);
        anchor = low;
        const int64_t sweeps = isnan(distance) ? 0 : jump_length(walk, low, distance);
        if (sweeps > 1 && !jump(walk, sweeps))
            return false;
    }
    return true;
}

/* Judges the iterate that the call begins with, unless the approach will. */
static bool judge_start(struct walk *walk) {
    struct run *run = walk->run;
    const bool stays = run->iterations >= walk->end;
    if (by_residual(run)) {
        const bool is_answer = run->divisor == 0 && run->stopping.tolerance > 0;
        return !(stays || is_answer) || (take_norm(walk) && judge(walk));
    }
    if (run_is_met(run, run->norm))
        run_stop(run, POISSON_CONVERGED);
    else if (run->iterations >= run->stopping.max_iterations)
        run_stop(run, run->stopping.tolerance > 0 ? POISSON_MAX_ITERATIONS : POISSON_COMPLETED);
    return true;
}

bool jacobi_run(struct jacobi *jacobi, struct run *run, int64_t until, struct error *error) {
    const int64_t limit = run->stopping.max_iterations;
    struct walk walk = {
        .jacobi = jacobi, .run = run, .error = error, .end = until < limit ? until : limit};
    run->stopped = false;
    run->residual = NAN;
    if (!judge_start(&walk) || !approach(&walk) || !search(&walk))
        return false;
    if (walk.interrupted && !run->stopped)
        run_stop(run, POISSON_INTERRUPTED);
    return by_residual(run) || !run->stopped || take_residual(&walk);
}
