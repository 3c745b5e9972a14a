#include "study/time_data.h"

#include "formula/events.h"
#include "interpreter/intervals.h"

static int datum_count(const struct model *model) {
    return 1 + 2 * model->mesh.dimensions + model->region_count;
}

/* The source, the sides and then the regions. NULL for one that does not use t. */
static const struct formula *datum(const struct model *model, int index) {
    const int sides = 2 * model->mesh.dimensions;
    const struct field *field = index == 0       ? &model->source
                                : index <= sides ? side_data(&model->sides[index - 1])
                                                 : &model->regions[index - 1 - sides].value;
    return field_uses_time(field) ? field->formula : NULL;
}

double data_next_event(const struct model *model, double from, double to) {
    double middle[3], first = HUGE_VAL;
    for (int axis = 0; axis < 3; axis++)
        middle[axis] = model->mesh.lower[axis] / 2 + model->mesh.upper[axis] / 2;
    for (int i = 0; i < datum_count(model); i++)
        if (datum(model, i))
            first = fmin(first, formula_next_event(datum(model, i), middle, from, fmin(first, to)));
    return first;
}

static double swing(const struct formula *formula, const struct mesh *mesh, double until) {
    const double low[] = {mesh->lower[0], mesh->lower[1], mesh->lower[2], 0};
    const double high[] = {mesh->upper[0], mesh->upper[1], mesh->upper[2], until};
    const struct enclosure values = program_enclosure(formula_program(formula), low, high);
    return values.high - values.low;
}

bool data_have_barely_begun(const struct model *model, double now, double later, double share) {
    for (int i = 0; i < datum_count(model); i++) {
        const struct formula *formula = datum(model, i);
        const double whole = formula ? swing(formula, &model->mesh, later) : 0;
        if (formula && !(isfinite(whole) && swing(formula, &model->mesh, now) <= share * whole))
            return false;
    }
    return model_depends_on_time(model);
}
