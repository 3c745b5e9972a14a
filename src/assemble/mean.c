#include "assemble/mean.h"

#include "operations/mean.h"

#include <float.h>

/* The net source that is removed unasked, as a share of the absolute total. */
static const double harmless_share = 0.01;

static bool find_peak(const struct problem *problem, struct array values, double *peak,
                      struct error *error) {
    const poisson_layout *layout = &problem->fv.layout;
    run_peak(problem->backend, layout_box(layout), &(struct peak_args){*layout, values},
             problem->results);
    const bool ok = problem_max(problem, 1, error);
    *peak = problem->fetched[0];
    return ok;
}

/* The sum over all unknowns, none of which exceeds `peak`. It feeds a field, so it must not depend
 * on how threads, blocks and ranks share them out. */
static bool sum_exactly(const struct problem *problem, struct array values, bool by_volume,
                        double peak, double *sum, struct error *error) {
    const int *unknowns = problem->mesh.unknowns;
    const int bits = DBL_MANT_DIG - 3 - ilogb((double)unknowns[0] * unknowns[1] * unknowns[2]);
    const int exponent = bits - 1 - ilogb(fmax(peak, ldexp(DBL_MIN, DBL_MANT_DIG)));
    const struct sum_limbs_args args = {problem->spatial, values, by_volume, ldexp(1, exponent),
                                        ldexp(1, bits)};
    run_sum_limbs(problem->backend, layout_box(&problem->fv.layout), &args, problem->results);
    if (!problem_sum(problem, SUM_LIMBS, error))
        return false;
    double total = 0;
    for (int limb = 0; limb < SUM_LIMBS; limb++)
        total += ldexp(problem->fetched[limb], -limb * bits);
    *sum = ldexp(total, -exponent);
    return true;
}

static const struct origin *blame(const struct model *model) {
    if (!model->source.origin.given)
        for (int side = 0; side < 2 * model->mesh.dimensions; side++) {
            const struct field *flux = &model->sides[side].flux;
            if (flux->kind != FIELD_NUMBER || flux->number != 0)
                return &flux->origin;
        }
    return &model->source.origin;
}

static bool check_net(const struct problem *problem, double net, double gross,
                      struct error *error) {
    const double rounding = 1 + 1e-6; /* Exactly 1 % passes in either precision. */
    if (problem->model->remove_mean || fabs(net) <= harmless_share * gross * rounding)
        return true;
    return FAIL_SETTING(error, blame(problem->model),
                        "the net source and inflow is %g (%.3g %% of their absolute total), and "
                        "nothing lets it out, so there is no steady state; balance them, fix a "
                        "side, or set equation.remove_mean = true",
                        net * mesh_cell_volume(&problem->mesh), 100 * fabs(net) / gross);
}

/* Takes the net amount off b, and gives the largest magnitude that is left. */
static bool subtract(struct problem *problem, struct array b, double net, double *peak,
                     struct error *error) {
    const struct subtract_mean_args args = {problem->spatial, b, net / mesh_cells(&problem->mesh)};
    run_subtract_mean(problem->backend, layout_box(&problem->fv.layout), &args, problem->results);
    problem->removed_mean += args.mean / problem->scale;
    problem->source_inside = true;
    const bool ok = problem_max(problem, 1, error);
    *peak = problem->fetched[0];
    return ok;
}

bool mean_remove(struct problem *problem, struct array b, double gross, struct error *error) {
    double peak, net, rest;
    if (!find_peak(problem, b, &peak, error) ||
        !sum_exactly(problem, b, false, peak, &net, error) ||
        !check_net(problem, net / problem->scale, gross, error))
        return false;
    if (net == 0)
        return true;
    if (!subtract(problem, b, net, &rest, error))
        return false;
    const double epsilon = b.precision == POISSON_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    if (rest <= 4 * epsilon * peak) {
        array_zero(b, problem->backend, &problem->spatial.layout);
        problem->source_inside = false;
        return true;
    }
    /* The rounding of a large mean is a net amount of its own, which no solver could get rid of. */
    return rest > peak / 16 || (sum_exactly(problem, b, false, rest, &net, error) &&
                                subtract(problem, b, net, &rest, error));
}

bool problem_solution(struct problem *problem, struct array u, struct solution *solution,
                      struct error *error) {
    *solution = (struct solution){u, 0};
    if (!problem->system.singular)
        return true;
    double peak, sum;
    if (!find_peak(problem, u, &peak, error))
        return false;
    if (!isfinite(peak)) /* A run that diverged is shown as it is. */
        return true;
    if (!sum_exactly(problem, u, true, peak, &sum, error))
        return false;
    solution->shift = -sum / mesh_cells(&problem->mesh);
    return true;
}
