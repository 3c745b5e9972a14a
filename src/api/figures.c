#include "api/figures.h"

#include <stdlib.h>
#include <string.h>

#include "assemble/diagnostics.h"
#include "assemble/mean.h"
#include "assemble/probes.h"

void figures_release(struct figures *figures) {
    names_clear(&figures->inflow_names);
    free(figures->numbers);
    *figures = (struct figures){0};
}

/* Names and points are copied, since the settings may change while the caller holds them. */
static bool reserve(struct figures *figures, const struct settings *settings, struct error *error) {
    const int sides = 2 * settings->grid.dimensions, inflows = sides + settings->region_count;
    const int probes = settings->output.probe_count;
    figures_release(figures);
    for (int i = 0; i < inflows; i++)
        if (!names_keep(&figures->inflow_names,
                        i < sides ? side_names[i] : settings->regions[i - sides].name, error))
            return false;
    figures->numbers = allocate((size_t)inflows + 4 * (size_t)probes, sizeof(double), error);
    if (!figures->numbers)
        return false;
    double(*points)[3] = (double(*)[3])(figures->numbers + inflows + probes);
    for (int i = 0; i < probes; i++)
        memcpy(points[i], settings->output.probes[i].at, sizeof points[i]);
    figures->found =
        (poisson_diagnostics){.error_max = NAN,
                              .error_l2 = NAN,
                              .inflow_count = inflows,
                              .inflow_names = (const char *const *)figures->inflow_names.items,
                              .inflows = figures->numbers,
                              .probe_count = probes,
                              .probes = figures->numbers + inflows,
                              .probe_points = (const double(*)[3])points};
    return true;
}

bool figures_make(struct figures *figures, const struct study *study,
                  const struct settings *settings, struct error *error) {
    poisson_diagnostics *found = &figures->found;
    struct problem *problem = study->problem;
    struct solution solution;
    struct balance balance;
    if (figures->valid)
        return true;
    if (!agree(problem, reserve(figures, settings, error), error) ||
        !problem_solution(problem, *study->field, &solution, error) ||
        !problem_balance(problem, &solution, &balance, figures->numbers, error) ||
        !problem_probe(problem, &solution, settings->output.probes, found->probe_count,
                       figures->numbers + found->inflow_count, error))
        return false;
    if (problem->model->exact.origin.given &&
        !problem_error(problem, &solution, study_time(study), &found->error_max, &found->error_l2,
                       error))
        return false;
    found->source = balance.source;
    found->reaction = balance.reaction;
    found->imbalance = balance.leftover;
    figures->valid = true;
    return true;
}
