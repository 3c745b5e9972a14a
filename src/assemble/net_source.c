#include "assemble/net_source.h"

#include <float.h>

#include "assemble/field_check.h"

double net_source_rounding(poisson_precision precision) {
    return 4 * (precision == POISSON_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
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

bool net_source_refuse(const struct problem *problem, double net, double gross, int64_t point,
                       struct error *error) {
    const struct origin *origin = blame(problem->model);
    const double amount = net * mesh_cell_volume(&problem->mesh), percent = 100 * fabs(net) / gross;
    if (point == WHOLE_GRID)
        return FAIL_SETTING(error, origin,
                            "the net source and inflow is %g (%.3g %% of their absolute total), "
                            "and nothing lets it out, so there is no steady state; balance them, "
                            "fix a side, or set equation.remove_mean = true",
                            amount, percent);
    const struct sampling source = sampling_of(problem, &problem->model->source, 0);
    return FAIL_SETTING(error, origin,
                        "a conductivity of 0 cuts off the part around %s, where the net source and "
                        "inflow is %g (%.3g %% of their absolute total); nothing lets it out, so "
                        "there is no steady state; balance them, connect the part, or set "
                        "equation.remove_mean = true",
                        field_spell_place(problem, &source, point).text, amount, percent);
}
