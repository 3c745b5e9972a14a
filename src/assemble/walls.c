/* The data of the sides. */
#include "assemble/field_check.h"

const struct field *side_data(const struct side *side) {
    return side->type == SIDE_NEUMANN ? &side->flux
           : side->type == SIDE_ROBIN ? &side->ambient
                                      : &side->value;
}

/* The points that take a wall's data: where Dirichlet nodes meet, they are the later axis's. */
static poisson_box points_that_take(const struct problem_data *data, int side) {
    poisson_box box = data->walls[side].box;
    if (data->model.wall[side].kind != WALL_DIRICHLET)
        return box;
    for (int axis = side / 2 + 1; axis < 3; axis++) {
        box.lo[axis] = 0;
        box.hi[axis] = data->model.layout.size[axis];
    }
    return box;
}

static struct intake wall_intake(const struct problem *problem, int side, const struct field *field,
                                 enum demand demand, double *memory) {
    const poisson_box box = problem->data->walls[side].box;
    return (struct intake){.sampling = {.field = field, .box = box, .side = side},
                           .demand = demand,
                           .kept = points_that_take(problem->data, side),
                           .to = view_packed(memory, box)};
}

static bool load(const struct problem *problem, const struct intake *intake, struct view *view,
                 struct extremes *extremes, struct error *error) {
    double number;
    if (!intake_is_number(problem, intake, &number)) {
        *view = intake->to;
        return intake_run(problem, intake, extremes, error);
    }
    *view = view_constant(number);
    if (extremes && problem->data->walls[intake->sampling.side].exposed)
        extremes_join(extremes, (struct extremes){number, number});
    return true;
}

/* Regions may cover all of a wall, whose data must then not count. */
static bool find_exposure(const struct problem *problem, int side, struct error *error) {
    struct wall_data *wall = &problem->data->walls[side];
    wall->exposed = box_points(wall->box) > 0;
    if (!problem->data->region_count)
        return true;
    const struct field zero = {.kind = FIELD_NUMBER};
    const struct intake intake = wall_intake(problem, side, &zero, DEMAND_FINITE, NULL);
    struct extremes found = no_extremes;
    const bool ok = intake_run(problem, &intake, &found, error);
    wall->exposed = found.least == 0;
    return ok;
}

bool walls_prepare(struct problem *problem, struct extremes *transfers, struct error *error) {
    struct problem_data *data = problem->data;
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct wall *wall = &data->model.wall[side];
        if (!find_exposure(problem, side, error))
            return false;
        if (wall->kind != WALL_ROBIN)
            continue;
        const struct intake intake =
            wall_intake(problem, side, &problem->settings->sides[side].transfer,
                        DEMAND_NOT_NEGATIVE, data->walls[side].transfer);
        if (!load(problem, &intake, &wall->transfer, transfers, error))
            return false;
    }
    return true;
}

bool walls_load(struct problem *problem, double time, bool all, struct extremes *values,
                struct error *error) {
    struct problem_data *data = problem->data;
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct wall *wall = &data->model.wall[side];
        const struct field *field = side_data(&problem->settings->sides[side]);
        if (wall->kind == WALL_NONE || !(all || field_uses_time(field)))
            continue;
        const bool is_flux = wall->kind == WALL_NEUMANN;
        struct intake intake =
            wall_intake(problem, side, field, is_flux ? DEMAND_FINITE : DEMAND_STORABLE,
                        data->walls[side].data);
        intake.sampling.time = time;
        if (!load(problem, &intake, &wall->data, is_flux ? NULL : values, error))
            return false;
    }
    return true;
}
