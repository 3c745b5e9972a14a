/* The limit of explicit time steps. */
#include "assemble/data.h"
#include "operations/lowering.h"

/* At the limit itself the checkerboard mode would never decay. */
static const double share_of_limit = 0.9;

/* A step that was worked out by hand may exceed ours by rounding. */
static const double slack = 1 + 1e-12;

/* With constant coefficients the first two and the last two unknowns of each axis stand for all. */
static int telling_index(const poisson_layout *layout, int axis, int which) {
    if (layout->last[axis] == POISSON_ENDLESS)
        return 0;
    const int inward = which / 2 && layout->last[axis] > layout->first[axis];
    return which % 2 ? layout->last[axis] - inward : layout->first[axis] + inward;
}

static double constant_stiffness(const struct model *model) {
    const poisson_layout *layout = &model->layout;
    double stiffness = 0;
    for (int kind = 0; kind < 4 * 4 * 4; kind++) {
        const struct point p =
            point_at(telling_index(layout, 0, kind % 4), telling_index(layout, 1, kind / 4 % 4),
                     telling_index(layout, 2, kind / 16));
        stiffness = fmax(stiffness, model_stiffness(model, p));
    }
    return stiffness;
}

static bool find_limit(struct problem *problem, struct error *error) {
    const struct problem_data *data = problem->data;
    if (problem->form < POISSON_FORM_SCALED) {
        problem->stable_step = 2 / constant_stiffness(&data->model);
        return true;
    }
    run_stiffness(data->backend, layout_box(&data->model.layout),
                  &(struct stiffness_args){data->model}, data->results);
    if (!data_max(problem, 1, error))
        return false;
    problem->stable_step = data->fetched[0] > 0 ? 2 / data->fetched[0] : INFINITY;
    return true;
}

/* To the six digits of %g, so that a user who copies it is not refused again. */
static double rounded_down(double limit) {
    const double grain = pow(10, floor(log10(limit)) - 5);
    return grain * floor(limit * sqrt(slack) / grain);
}

bool stability_choose_step(struct problem *problem, struct error *error) {
    const struct settings *settings = problem->settings;
    if (!settings->time.transient)
        return true;
    if (!find_limit(problem, error))
        return false;
    const double limit = problem->stable_step;
    if (!has_explicit_steps(settings))
        return true;
    if (!(limit > 0))
        return FAIL_SETTING(error, &settings->origins[KEY_TIME],
                            "the stability limit is too small for float64; use other units");
    if (problem->time_step > limit * slack)
        return FAIL_SETTING(error, &settings->origins[KEY_TIME_STEP],
                            "an explicit step of %.10g is unstable: the stability limit is %g; use "
                            "at most %g, leave the step out, or use scheme = \"backward_euler\"",
                            problem->time_step, limit, rounded_down(limit));
    if (problem->time_step == 0)
        problem->time_step = isfinite(limit) ? share_of_limit * limit : 1;
    return true;
}
