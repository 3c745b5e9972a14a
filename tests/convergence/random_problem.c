#include "random_problem.h"

#include <stdio.h>
#include <stdlib.h>

static bool chance(uint64_t *state, double probability) {
    return random_real(state, 0, 1) < probability;
}

static void draw(uint64_t *state, struct samples *samples, double varies, double low, double high) {
    samples->uniform = !chance(state, varies);
    for (int i = 0; i < MAX_POINTS; i++)
        samples->at[i] = i && samples->uniform ? samples->at[0] : random_real(state, low, high);
}

static void draw_grid(uint64_t *state, struct random_problem *problem) {
    problem->dimensions = random_integer(state, 2, 3);
    problem->cells = chance(state, 0.5);
    problem->points = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int most = problem->dimensions == 2 ? 12 : axis ? 5 : 6;
        problem->size[axis] =
            axis < problem->dimensions ? random_integer(state, problem->cells ? 1 : 3, most) : 1;
        problem->points *= problem->size[axis];
        problem->lower[axis] = random_real(state, -2, 2);
        problem->upper[axis] = problem->lower[axis] + random_real(state, 0.6, 1.8);
    }
}

static void draw_sides(uint64_t *state, struct random_problem *problem, bool closed,
                       double varies) {
    for (int side = 0; side < 2 * problem->dimensions; side++) {
        const bool periodic = side % 2 ? problem->sides[side - 1].kind == PERIODIC
                                       : chance(state, closed ? 0.5 : 0.2);
        problem->sides[side].kind = periodic ? PERIODIC
                                    : closed ? NEUMANN
                                             : (enum side_kind)random_integer(state, 0, 2);
        draw(state, &problem->sides[side].data, 0.5, -2, 2);
        draw(state, &problem->sides[side].transfer, varies, 0.5, 5);
    }
}

/* Regions may overlap, but each has a point to itself. */
static void draw_regions(uint64_t *state, struct random_problem *problem) {
    problem->region_count = problem->points < 4 ? 0 : random_integer(state, 1, MAX_REGIONS);
    const int own = random_integer(state, 0, problem->points - 1);
    for (int region = 0; region < problem->region_count; region++) {
        double *where = problem->regions[region].where.at;
        for (int i = 0; i < problem->points; i++)
            where[i] = chance(state, 0.1);
        for (int other = 0; other < problem->region_count; other++)
            where[(own + other) % problem->points] = other == region;
        draw(state, &problem->regions[region].value, 0.5, -2, 2);
    }
}

struct random_problem *random_problem(uint64_t seed) {
    struct random_problem *problem = calloc(1, sizeof *problem);
    assert_non_null(problem);
    /* Half have constant coefficients, and a fifth are singular: both take paths of their own. */
    const double varies = seed % 2 ? 0.6 : 0;
    const bool closed = seed % 5 == 0;
    uint64_t state = seed;
    draw_grid(&state, problem);
    draw_sides(&state, problem, closed, varies);
    draw(&state, &problem->source, 0.7, -5, 5);
    if (chance(&state, 0.2))
        problem->source = (struct samples){.uniform = true};
    draw(&state, &problem->conductivity, varies, 0.3, 4);
    draw(&state, &problem->capacity, 0.5, 0.5, 2);
    draw(&state, &problem->initial, 0.6, -1, 1);
    problem->reaction.uniform = true;
    if (!closed && chance(&state, 0.5))
        draw(&state, &problem->reaction, varies, 1, 6);
    if (!closed && chance(&state, varies))
        draw_regions(&state, problem);
    return problem;
}

static void give(poisson_simulation *simulation, const struct random_problem *problem,
                 const char *group, const char *name, struct samples *samples) {
    char key[64];
    snprintf(key, sizeof key, "%s.%s", group, name);
    const poisson_array array = {.data = samples->at,
                                 .size = {problem->size[0], problem->size[1], problem->size[2]}};
    assert_ok(simulation, samples->uniform ? poisson_set_number(simulation, key, samples->at[0])
                                           : poisson_set_field(simulation, key, &array));
}

static void give_side(poisson_simulation *simulation, struct random_problem *problem, int side) {
    static const char *const types[] = {"dirichlet", "neumann", "robin", "periodic"};
    static const char *const data[] = {"value", "flux", "ambient"};
    const enum side_kind kind = problem->sides[side].kind;
    char key[32];
    snprintf(key, sizeof key, "%s.type", side_keys[side]);
    set_key(simulation, key, "%s", types[kind]);
    if (kind != PERIODIC)
        give(simulation, problem, side_keys[side], data[kind], &problem->sides[side].data);
    if (kind == ROBIN)
        give(simulation, problem, side_keys[side], "transfer", &problem->sides[side].transfer);
}

poisson_simulation *simulation_of(struct random_problem *problem) {
    static const char *const axes[] = {"grid.x", "grid.y", "grid.z"};
    static const char *const regions[] = {"regions.first", "regions.second"};
    poisson_simulation *simulation =
        problem_from("grid = { centering = \"%s\"; }; equation = { remove_mean = true; };",
                     problem->cells ? "cell" : "node");
    const double size[3] = {problem->size[0], problem->size[1], problem->size[2]};
    assert_ok(simulation, poisson_set_numbers(simulation, "grid.size", size, problem->dimensions));
    for (int axis = 0; axis < 3 && axis < problem->dimensions; axis++)
        set_key(simulation, axes[axis], "[%.17g, %.17g]", problem->lower[axis],
                problem->upper[axis]);
    give(simulation, problem, "equation", "source", &problem->source);
    give(simulation, problem, "equation", "conductivity", &problem->conductivity);
    give(simulation, problem, "equation", "reaction", &problem->reaction);
    give(simulation, problem, "equation", "capacity", &problem->capacity);
    give(simulation, problem, "equation", "initial", &problem->initial);
    for (int side = 0; side < 2 * problem->dimensions; side++)
        give_side(simulation, problem, side);
    for (int i = 0; i < MAX_REGIONS && i < problem->region_count; i++) {
        give(simulation, problem, regions[i], "where", &problem->regions[i].where);
        give(simulation, problem, regions[i], "value", &problem->regions[i].value);
    }
    return simulation;
}
