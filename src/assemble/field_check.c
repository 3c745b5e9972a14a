#include "assemble/field_check.h"

#include <float.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "operations/sampling.h"

static struct extremes allowed(const struct problem *problem, enum demand demand) {
    if (demand == DEMAND_STORABLE && problem->precision == POISSON_FLOAT32)
        return (struct extremes){-FLT_MAX, FLT_MAX};
    if (demand == DEMAND_POSITIVE)
        return (struct extremes){DBL_TRUE_MIN, DBL_MAX};
    return (struct extremes){demand == DEMAND_NOT_NEGATIVE ? 0 : -DBL_MAX, DBL_MAX};
}

bool intake_is_number(const struct problem *problem, const struct intake *intake, double *value) {
    const struct extremes range = allowed(problem, intake->demand);
    return sampling_is_uniform(problem, &intake->sampling, value) && *value >= range.least &&
           *value <= range.greatest;
}

static void take_chunk(const struct problem *problem, const struct chunk *chunk, void *context) {
    struct take_samples_args *args = context;
    args->from = chunk->samples;
    run_take_samples(problem->data->backend, chunk->box, args, problem->data->results);
}

static void fetch_sample(const struct problem *problem, const struct chunk *chunk, void *context) {
    (void)context;
    const struct copy_view_args args = {chunk->samples,
                                        view_packed(problem->data->results, chunk->box)};
    run_copy_view(problem->data->backend, chunk->box, &args);
}

struct place_text {
    char text[256];
};

/* "x = 0.5, y = 0.25 (index 16, 8)". */
static struct place_text spell_place(const struct problem *problem, const struct sampling *one) {
    double at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = sampling_coordinate(problem, one->side, axis, one->box.lo[axis]);
    const poisson_box in_file = box_moved(one->box, problem->data->zero_at, 1);
    const int *index = in_file.lo;
    char time[40] = "";
    if (field_uses_time(one->field))
        c_snprintf(time, sizeof time, " at t = %g", one->time);
    struct place_text place;
    if (problem->geometry.dimensions == 3)
        c_snprintf(place.text, sizeof place.text, "x = %g, y = %g, z = %g (index %d, %d, %d)%s",
                   at[0], at[1], at[2], index[0], index[1], index[2], time);
    else
        c_snprintf(place.text, sizeof place.text, "x = %g, y = %g (index %d, %d)%s", at[0], at[1],
                   index[0], index[1], time);
    return place;
}

static bool refuse_point(const struct problem *problem, const struct intake *intake, int64_t number,
                         struct error *error) {
    struct sampling one = intake->sampling;
    for (int axis = 0; axis < 3; axis++) {
        one.box.lo[axis] =
            (int)(number % problem->geometry.points[axis]) - problem->data->zero_at[axis];
        one.box.hi[axis] = one.box.lo[axis] + 1;
        number /= problem->geometry.points[axis];
    }
    double value;
    if (!feed(problem, &one, &(struct consumer){fetch_sample, NULL, 1, 0}, &value, error))
        return false;
    const struct origin *origin = &one.field->origin;
    const struct place_text place = spell_place(problem, &one);
    if (!isfinite(value))
        return FAIL_SETTING(error, origin, "the value is %s at %s; make it finite at every point",
                            isnan(value) ? "NaN (not a number)" : "infinite", place.text);
    return FAIL_SETTING(error, origin, "the value is %g at %s; %s", value, place.text,
                        intake->demand == DEMAND_POSITIVE ? "it must be above 0 at every point"
                        : intake->demand == DEMAND_NOT_NEGATIVE
                            ? "it must not be negative at any point"
                            : "that is too large for float32, so use other units or float64");
}

bool intake_run(const struct problem *problem, const struct intake *intake,
                struct extremes *extremes, struct error *error) {
    const struct model *model = &problem->data->model;
    const struct extremes range = allowed(problem, intake->demand);
    struct take_samples_args args = {.layout = model->layout,
                                     .region = intake->region == EVERY_POINT ? NULL : model->region,
                                     .wanted = intake->region,
                                     .numbering = point_numbering(problem),
                                     .least = range.least,
                                     .greatest = range.greatest,
                                     .kept = intake->kept,
                                     .to = intake->to};
    double taken[TAKEN_TERMS];
    if (!feed(problem, &intake->sampling, &(struct consumer){take_chunk, &args, 0, TAKEN_TERMS},
              taken, error))
        return false;
    if (isfinite(taken[TAKEN_FIRST_BAD]))
        return refuse_point(problem, intake, (int64_t)-taken[TAKEN_FIRST_BAD], error);
    if (extremes)
        extremes_join(extremes, (struct extremes){-taken[TAKEN_LEAST], taken[TAKEN_GREATEST]});
    return true;
}

bool intake_check(const struct problem *problem, const struct sampling *sampling, int region,
                  struct error *error) {
    const struct intake intake = {.sampling = *sampling, .demand = DEMAND_FINITE, .region = region};
    return intake_run(problem, &intake, NULL, error);
}
