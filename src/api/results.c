/* The field, and the figures that are derived from it only when somebody asks. */
#include <stdlib.h>
#include <string.h>

#include "api/simulation.h"
#include "base/text.h"

bool require_field(poisson_simulation *simulation) {
    if (simulation->stage == STAGE_EMPTY && !simulation->cargo.field.data)
        return FAIL_INPUT(&simulation->error,
                          "there is no field; call poisson_solve() or poisson_initialise() first");
    return (simulation->stage != STAGE_EMPTY && simulation->work.source_loaded) ||
           FAIL_INPUT(&simulation->error,
                      "the field is kept, but cannot be shown with the settings that were refused; "
                      "mend them, then call poisson_advance() or poisson_solve_again()");
}

bool require_results(poisson_simulation *simulation) {
    struct error *error = &simulation->error;
    if (!require_field(simulation))
        return false;
    const unsigned spoiling = CHANGED_OPERATOR | CHANGED_DATA | CHANGED_METHOD | CHANGED_TIME;
    if (simulation->stage != STAGE_STARTED || (simulation->settings->changed & spoiling))
        return FAIL_INPUT(error, "the problem has changed since the last run; solve it, or ask "
                                 "for the results before changing it");
    if (!comm_agree(&simulation->comm, settings_resolve(simulation->settings, NULL, error), error))
        return false;
    if (!simulation->answers.has_report) /* The latest call failed, and left the run as it was. */
        make_report(simulation);
    return true;
}

bool find_solution(poisson_simulation *simulation, struct solution *solution) {
    return problem_solution(&simulation->work.problem, workspace_field(&simulation->work), solution,
                            &simulation->error);
}

poisson_code poisson_get_field(poisson_simulation *simulation, const poisson_array *array) {
    if (!call_needs(simulation, array, "array") ||
        !call_needs(simulation, array->data, "array->data"))
        return call_code(simulation, false);
    struct solution solution;
    call_begin(simulation);
    return call_end(simulation, require_field(simulation) && find_solution(simulation, &solution) &&
                                    problem_read_array(&simulation->work.problem, &solution, array,
                                                       &simulation->error));
}

void release_diagnostics(struct answers *answers) {
    for (int i = 0; i < answers->inflow_names.count; i++)
        free(answers->inflow_names.items[i]);
    free(answers->inflow_names.items);
    free(answers->figures);
    answers->inflow_names = (struct names){0};
    answers->figures = NULL;
    answers->has_diagnostics = false;
}

/* Copies, since the settings may change while the caller holds them. */
static bool name_inflows(struct names *names, const struct settings *settings,
                         struct error *error) {
    const int sides = 2 * settings->grid.dimensions, count = sides + settings->region_count;
    names->items = allocate((size_t)count, sizeof *names->items, error);
    if (!names->items)
        return false;
    for (; names->count < count; names->count++) {
        const int i = names->count;
        const char *name = i < sides ? side_names[i] : settings->regions[i - sides].name;
        names->items[i] = text_copy(name, strlen(name), error);
        if (!names->items[i])
            return false;
    }
    return true;
}

/* `figures` holds the inflows, the probes' values, and their points. */
static bool reserve(struct answers *answers, const struct settings *settings, struct error *error) {
    release_diagnostics(answers);
    if (!name_inflows(&answers->inflow_names, settings, error))
        return false;
    const int inflows = answers->inflow_names.count, probes = settings->output.probe_count;
    answers->figures = allocate((size_t)inflows + 4 * (size_t)probes, sizeof(double), error);
    if (!answers->figures)
        return false;
    double(*points)[3] = (double(*)[3])(answers->figures + inflows + probes);
    for (int i = 0; i < probes; i++)
        memcpy(points[i], settings->output.probes[i].at, sizeof points[i]);
    answers->diagnostics =
        (poisson_diagnostics){.error_max = NAN,
                              .error_l2 = NAN,
                              .inflow_count = inflows,
                              .inflow_names = (const char *const *)answers->inflow_names.items,
                              .inflows = answers->figures,
                              .probe_count = probes,
                              .probes = answers->figures + inflows,
                              .probe_points = (const double(*)[3])points};
    return true;
}

bool make_diagnostics(poisson_simulation *simulation) {
    struct answers *answers = &simulation->answers;
    poisson_diagnostics *found = &answers->diagnostics;
    struct problem *problem = &simulation->work.problem;
    struct error *error = &simulation->error;
    struct solution solution;
    struct balance balance;
    if (answers->has_diagnostics)
        return true;
    if (!comm_agree(&simulation->comm, reserve(answers, simulation->settings, error), error) ||
        !find_solution(simulation, &solution) ||
        !problem_balance(problem, &solution, &balance, answers->figures, error))
        return false;
    if (found->probe_count > 0 &&
        !problem_probe(problem, &solution, answers->figures + found->inflow_count, error))
        return false;
    const struct field *exact = &simulation->settings->equation.exact;
    if (exact->origin.given && !problem_error(problem, &solution, run_time(simulation),
                                              &found->error_max, &found->error_l2, error))
        return false;
    found->source = balance.source;
    found->reaction = balance.reaction;
    found->imbalance = balance.leftover;
    answers->has_diagnostics = true;
    return true;
}

poisson_code poisson_get_diagnostics(poisson_simulation *simulation,
                                     const poisson_diagnostics **diagnostics) {
    if (!call_needs(simulation, diagnostics, "diagnostics"))
        return call_code(simulation, false);
    call_begin(simulation);
    const poisson_code code =
        call_end(simulation, require_results(simulation) && make_diagnostics(simulation));
    *diagnostics = code == POISSON_OK ? &simulation->answers.diagnostics : NULL;
    return code;
}
