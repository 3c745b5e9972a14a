/* The theta method: backward Euler for theta = 1, and Crank-Nicolson for theta = 1/2.
 *
 *     (M / (theta dt) + A) d = b(t + dt) + (1/theta - 1) b(t) - A u / theta,    u += d
 *
 * Each step solves for the increment, from zero, so that the tolerance is relative to the change
 * and a field near 300 moves as truly as one near 0.
 */
#include <stdlib.h>
#include <string.h>

#include "assemble/coefficients.h"
#include "assemble/source.h"
#include "assemble/time_terms.h"
#include "base/c_locale.h"
#include "mesh/halo.h"
#include "operations/vectors.h"
#include "study/stepping.h"

/* The share of a step that rounding may cost, whatever the tolerance. */
static const double most_rounding = 1e-3;

/* The solver holds the increment and its right-hand side. */
struct implicit_steps {
    struct array field, source;
};

static bool plan(struct study *study, poisson_request *request, struct error *error) {
    const struct study_options *options = study->options;
    const double steps = options->end > 0 ? options->end / options->step : (double)options->steps;
    return study_choose_method(study, steps, request, error);
}

static size_t bytes(const struct study *study) {
    return study->solver.method->bytes(&study->solver) +
           2 * system_field_bytes(study->solver.system);
}

static bool open(struct study *study, struct error *error) {
    const struct system *system = study->solver.system;
    struct implicit_steps *own = study->state = allocate(1, sizeof *own, error);
    const bool ok = own && system_allocate(system, &own->field, error) &&
                    system_allocate(system, &own->source, error);
    if (!comm_agree(system->partition->comm, ok, error))
        return false;
    study->error_context.before = study->field = &own->field;
    study->source = &own->source;
    study->step = study->options->step;
    return study->solver.method->create(&study->solver, error);
}

static void close(struct study *study) {
    struct implicit_steps *own = study->state;
    system_release(study->solver.system, &own->field);
    system_release(study->solver.system, &own->source);
    free(own);
}

/* Fits matrix and method to the next step. */
static bool fit(struct study *study, struct error *error) {
    const double step = schedule_next_step(&study->schedule, study->run.iterations);
    study->error_context.step = step;
    const double rate = study_mass_rate(study->type, step);
    return rate == study->problem->mass_rate ||
           (problem_set_mass_rate(study->problem, rate, error) &&
            study->solver.method->renew(&study->solver, error));
}

static bool begin(struct study *study, const struct position *position, struct error *error) {
    study->solver.level.source_inside = true;
    return stepping_begin(study, position, error) &&
           (study->run.iterations >= study->schedule.last || fit(study, error)) &&
           solver_warm_up(&study->solver, study->options->norm, error);
}

/* It leaves the source at the step's end. */
static bool form_right_side(struct study *study, struct error *error) {
    const struct problem *problem = study->problem;
    const struct array right_side = study->solver.level.source, u = *study->field;
    const double whole = 1 / study->type->theta;
    const bool two_times = whole > 1 && model_depends_on_time(problem->model);
    /* The source holds the means of the step before. */
    if (two_times && (model_averaged_axes(problem->model) & FORMULA_T) &&
        !stepping_load_start(study, error))
        return false;
    if (two_times)
        problem_step_residual(problem, right_side, 0, *study->source, whole - 1, u, whole - 1);
    if (!stepping_load_end(study, study->run.iterations, error))
        return false;
    const double share = two_times ? 1 : whole;
    problem_step_residual(problem, right_side, two_times, *study->source, share, u, share);
    halo_fill(problem->partition, right_side);
    return true;
}

/* Reports the steps, not the sweeps or cycles, while one step's solve goes on. */
static bool report_within_step(void *context, int64_t iterations, double norm, double left) {
    (void)iterations, (void)left;
    const struct study *study = context;
    const struct progress *outer = &study->within_step;
    const int64_t steps = study->run.iterations;
    return outer->report &&
           outer->report(outer->context, steps, norm, (double)(study->limit - steps));
}

static bool solve_increment(struct study *study, struct error *error) {
    struct solver *solver = &study->solver;
    const struct partition *partition = study->problem->partition;
    struct run *run = &study->inner;
    *run = (struct run){.stopping = study->run.stopping, .progress = {report_within_step, study}};
    run->stopping.reference = 0;
    array_zero(solver->level.current, partition->backend, &partition->layout);
    if (!solver->method->start(solver, run, error) ||
        !solver->method->iterate(solver, run, INT64_MAX, error))
        return false;
    study->inner_iterations += run->iterations;
    return true;
}

/* A solve that stagnates has reached rounding, and no step could be better; but it may be useless.
 */
static bool is_done(const struct run *solve) {
    if (solve->status == POISSON_STAGNATED)
        return !(solve->estimated_error > fmax(10 * solve->stopping.tolerance, most_rounding));
    return solve->status == POISSON_CONVERGED || solve->status == POISSON_COMPLETED;
}

static bool take_step(struct study *study, struct error *error) {
    const struct partition *partition = study->problem->partition;
    struct run *run = &study->run;
    if (!fit(study, error) || !form_right_side(study, error) || !solve_increment(study, error))
        return false;
    run->norm = study->inner.norm;
    run->residual = study->inner.residual;
    run->estimated_error = study->inner.estimated_error;
    if (!is_done(&study->inner)) {
        run_stop(run, study->inner.status);
        return problem_refresh_source(study->problem, *study->source, study_time(study), error);
    }
    const struct add_increment_args sum = {partition->layout, *study->field,
                                           study->solver.level.current};
    run_add_increment(partition->backend, layout_box(&partition->layout), &sum);
    halo_fill(partition, *study->field);
    run->iterations++;
    if (stepping_is_interrupted(study))
        run_stop(run, POISSON_INTERRUPTED);
    return true;
}

/* A step that fails stops the run with its status, and field and count stay as they were. */
static bool advance(struct study *study, int64_t until, struct error *error) {
    const struct run *run = &study->run;
    while (run->iterations < until && run->iterations < study->limit && !run->stopped)
        if (!take_step(study, error))
            return false;
    stepping_conclude(study);
    return partition_wait(study->problem->partition, error);
}

static void explain(const struct study *study, char *text, size_t size) {
    c_snprintf(text, size, "in the step from t = %g to %g, ", study_time(study),
               schedule_time(&study->schedule, study->run.iterations + 1));
    solver_explain(&study->solver, &study->inner, text + strlen(text), size - strlen(text));
}

#define THETA_METHOD(scheme, share)                                                                \
    {                                                                                              \
        .name = (scheme), .theta = (share), .plan = plan, .bytes = bytes, .open = open,            \
        .close = close, .begin = begin, .aim = stepping_aim, .advance = advance,                   \
        .explain = explain                                                                         \
    }

const struct study_type backward_euler_study = THETA_METHOD("backward_euler", 1);
const struct study_type crank_nicolson_study = THETA_METHOD("crank_nicolson", 0.5);
