#include "study/stages.h"

#include <stdlib.h>
#include <string.h>

#include "assemble/coefficients.h"
#include "assemble/time_terms.h"
#include "base/c_locale.h"
#include "mesh/halo.h"
#include "operations/vectors.h"
#include "study/rounding.h"
#include "study/stepping.h"

/* The share of a step that rounding may cost, whatever the tolerance. */
static const double most_rounding = 1e-3;

size_t stages_bytes(const struct study *study) {
    return study->solver.method->bytes(&study->solver) +
           (size_t)(2 + study->type->has_stages) * system_field_bytes(study->solver.system);
}

bool stages_open(struct study *study, struct error *error) {
    const struct system *system = study->solver.system;
    struct stages *own = study->state = allocate(1, sizeof *own, error);
    const bool ok = own && system_allocate(system, &own->field, error) &&
                    system_allocate(system, &own->source, error) &&
                    (!study->type->has_stages || system_allocate(system, &own->work, error));
    if (!comm_agree(system->partition->comm, ok, error))
        return false;
    study->error_context.before = study->field = &own->field;
    study->source = &own->source;
    study->step = study->options->step;
    own->method_rate = study->problem->mass_rate;
    return problem_stable_step(study->problem, &study->stable_step, error) &&
           study->solver.method->create(&study->solver, error);
}

void stages_close(struct study *study) {
    struct stages *own = study->state;
    system_release(study->solver.system, &own->field);
    system_release(study->solver.system, &own->source);
    system_release(study->solver.system, &own->work);
    free(own);
}

void stages_explain(const struct study *study, char *text, size_t size) {
    if (study->run.status == POISSON_STAGNATED && stages_solved(study)) {
        rounding_explain(study, text, size);
        return;
    }
    c_snprintf(text, size, "in the step from t = %g to %g, ", study_time(study),
               study_time(study) + study->error_context.step);
    solver_explain(&study->solver, &study->inner, text + strlen(text), size - strlen(text));
}

bool stages_fit(struct study *study, double step, double usual, struct error *error) {
    struct stages *own = study->state;
    struct problem *problem = study->problem;
    struct solver *solver = &study->solver;
    const bool follows = solver->method->follow && !problem->system.variable;
    const double rate = study_mass_rate(study->type, step);
    const double method_rate = follows ? study_mass_rate(study->type, usual) : rate;
    study->error_context.step = step;
    if (method_rate != own->method_rate) {
        own->method_rate = NAN; /* A failure leaves the method half made. */
        if (!problem_set_mass_rate(problem, method_rate, error) ||
            !solver->method->renew(solver, error))
            return false;
        own->method_rate = method_rate;
    }
    if (!follows || rate == problem->mass_rate)
        return true;
    if (!problem_set_mass_rate(problem, rate, error))
        return false;
    solver->method->follow(solver);
    return true;
}

/* Reports the steps, not the sweeps or cycles, while one step's solve goes on. */
static bool report_within_step(void *context, int64_t iterations, double norm, double left) {
    (void)iterations, (void)left;
    const struct study *study = context;
    const struct progress *outer = &study->within_step;
    return outer->report && outer->report(outer->context, study->run.iterations, norm, NAN);
}

bool stages_solve(struct study *study, double share, struct stopping stopping,
                  struct error *error) {
    struct solver *solver = &study->solver;
    const struct partition *partition = study->problem->partition;
    const struct array increment = solver->level.current;
    struct run *run = &study->inner;
    *run = (struct run){.stopping = stopping, .progress = {report_within_step, study}};
    run->stopping.reference = 0;
    halo_fill(partition, solver->level.source);
    if (share == 0) {
        array_zero(increment, partition->backend, &partition->layout);
    } else {
        problem_add_multiple(study->problem, increment, 0, increment, share, 0);
        halo_fill(partition, increment);
    }
    if (!solver->method->start(solver, run, error) ||
        !solver->method->iterate(solver, run, INT64_MAX, error))
        return false;
    study->inner_iterations += run->iterations;
    return true;
}

/* A solve that stagnates has reached rounding, and no step is better; but it may be useless. */
bool stages_solved(const struct study *study) {
    const struct run *solve = &study->inner;
    if (solve->status == POISSON_STAGNATED)
        return !(solve->estimated_error > fmax(10 * solve->stopping.tolerance, most_rounding));
    return solve->status == POISSON_CONVERGED || solve->status == POISSON_COMPLETED;
}

bool stages_give_up(struct study *study, struct error *error) {
    run_stop(&study->run, study->inner.status);
    return stepping_load_start(study, error);
}

void stages_take_norms(struct study *study) {
    study->run.norm = study->inner.norm;
    study->run.residual = study->inner.residual;
    study->run.estimated_error = study->inner.estimated_error;
}

bool stages_complete(struct study *study, struct array increment, double step,
                     struct error *error) {
    const struct partition *partition = study->problem->partition;
    const struct add_increment_args sum = {partition->layout, *study->field, increment};
    run_add_increment(partition->backend, layout_box(&partition->layout), &sum);
    halo_fill(partition, *study->field);
    study->run.iterations++;
    if (!rounding_watch(study, increment, step, error))
        return false;
    if (stepping_is_interrupted(study))
        run_stop(&study->run, POISSON_INTERRUPTED);
    return true;
}
