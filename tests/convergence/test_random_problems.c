/* Seeded problems of every kind, against a matrix that is assembled and solved here. */
#include <math.h>
#include <stdlib.h>

#include "direct.h"

typedef void trial(poisson_simulation *simulation, const struct direct *direct, uint64_t seed);

static void for_seeds(uint64_t first, uint64_t count, trial *run) {
    for (uint64_t seed = first; seed < first + count; seed++) {
        struct random_problem *problem = random_problem(seed);
        struct direct *direct = direct_assemble(problem);
        poisson_simulation *simulation = simulation_of(problem);
        run(simulation, direct, seed);
        poisson_destroy(simulation);
        free(direct);
        free(problem);
    }
}

static void expect(uint64_t seed, const char *what, double actual, double expected,
                   double tolerance) {
    if (!(fabs(actual - expected) <= tolerance * (1 + fabs(expected))))
        fail_msg("seed %d: %s is %.17g, not %.17g", (int)seed, what, actual, expected);
}

static void expect_field(uint64_t seed, poisson_simulation *simulation, const double *expected,
                         double tolerance) {
    size_t count;
    double *u = field_of(simulation, &count);
    for (size_t i = 0; i < count; i++)
        expect(seed, "a value", u[i], expected[i], tolerance);
    free(u);
}

static void expect_flows(uint64_t seed, poisson_simulation *simulation, const struct direct *direct,
                         const double *u, double mean) {
    const struct random_problem *problem = direct->problem;
    const poisson_diagnostics *found = diagnostics_of(simulation);
    const int sides = 2 * problem->dimensions;
    assert_int_equal(found->inflow_count, sides + problem->region_count);
    for (int side = 0; side < sides; side++)
        if (problem->cells || problem->sides[side].kind != DIRICHLET)
            expect(seed, side_keys[side], found->inflows[side], direct_side_inflow(direct, side, u),
                   1e-7);
    for (int region = 0; region < problem->region_count; region++)
        expect(seed, "a region's inflow", found->inflows[sides + region],
               direct_region_inflow(direct, region, u), 1e-7);
    double source = 0, reaction = 0;
    for (int i = 0; i < problem->points; i++) {
        const double volume = direct->region[i] ? 0 : direct->volume[i];
        source += volume * (problem->source.at[i] - mean);
        reaction += volume * problem->reaction.at[i] * u[i];
    }
    expect(seed, "the source", found->source, source, 1e-12);
    expect(seed, "the reaction", found->reaction, reaction, 1e-7);
    expect(seed, "the imbalance", found->imbalance, 0, 1e-7);
}

static void steady_trial(poisson_simulation *simulation, const struct direct *direct,
                         uint64_t seed) {
    double expected[MAX_POINTS];
    const double mean = direct_solve(direct, expected);
    set_key(simulation, "solver.tolerance", "1e-11");
    for (int method = 0; method < 2; method++) {
        set_key(simulation, "solver.method", method ? "multigrid" : "jacobi");
        expect(seed, "the removed mean", solve(simulation)->removed_mean, mean, 1e-12);
        expect_field(seed, simulation, expected, 1e-8);
        expect_flows(seed, simulation, direct, expected, mean);
    }
}

static void steady_states_match(void **state) {
    (void)state;
    for_seeds(1, 200, steady_trial);
}

/* A fixed count, because no one tolerance is within reach of float32 for all of these. */
static void single_precision_trial(poisson_simulation *simulation, const struct direct *direct,
                                   uint64_t seed) {
    double expected[MAX_POINTS];
    direct_solve(direct, expected);
    set_key(simulation, "solver", "{ method = \"jacobi\"; tolerance = 1e-7; }");
    const int64_t sweeps = solve(simulation)->iterations;
    set_key(simulation, "solver",
            "{ precision = \"float32\"; tolerance = 0; max_iterations = %d; }", (int)sweeps + 1);
    solve(simulation);
    expect_field(seed, simulation, expected, 1e-3);
}

static void steady_states_match_in_single_precision(void **state) {
    (void)state;
    for_seeds(1000, 40, single_precision_trial);
}

static void residual_trial(poisson_simulation *simulation, const struct direct *direct,
                           uint64_t seed) {
    const bool narrow = seed / 2 % 2;
    set_key(simulation, "solver",
            "{ method = \"%s\"; precision = \"%s\"; tolerance = 0; max_iterations = 1; }",
            seed / 4 % 2 ? "multigrid" : "jacobi", narrow ? "float32" : "float64");
    const double reported = solve(simulation)->residual;
    size_t count;
    double *u = field_of(simulation, &count), steady[MAX_POINTS];
    const double mean = direct_solve(direct, steady);
    expect(seed, "the residual", reported, direct_relative_residual(direct, mean, u),
           narrow ? 1e-5 : 1e-12);
    free(u);
}

static void reported_residuals_match(void **state) {
    (void)state;
    for_seeds(5000, 400, residual_trial);
}

static bool has_coupling_to_itself(const struct random_problem *problem) {
    for (int axis = 0; axis < problem->dimensions; axis++)
        if (problem->size[axis] == 1 && problem->sides[2 * axis].kind == PERIODIC)
            return true;
    return false;
}

/* Three whole steps and a shortened one. */
static void transient_trial(poisson_simulation *simulation, const struct direct *direct,
                            uint64_t seed) {
    static const char *const schemes[] = {"explicit", "crank_nicolson", "backward_euler"};
    const int scheme = (int)(seed % 3);
    set_key(simulation, "time", "{ scheme = \"%s\"; step = 1e-9; steps = 1; }", schemes[scheme]);
    const poisson_plan *plan;
    assert_ok(simulation, poisson_check(simulation, &plan));
    if (!has_coupling_to_itself(direct->problem))
        expect(seed, "1 / limit", 1 / plan->stable_step, 1 / direct_stable_step(direct), 1e-12);

    const double step = fmin(plan->stable_step, 1) * (scheme ? 7 : 1);
    assert_ok(simulation, poisson_set(simulation, "time.steps", NULL));
    set_key(simulation, "time.step", "%.17g", step);
    set_key(simulation, "time.end", "%.17g", 3.4 * step);
    set_key(simulation, "solver.tolerance", "1e-12");
    set_key(simulation, "solver.method", seed / 6 % 2 ? "multigrid" : "jacobi");
    assert_int_equal(solve(simulation)->iterations, 4);
    double expected[MAX_POINTS];
    direct_initial(direct, expected);
    for (int taken = 0; taken < 4; taken++)
        direct_step(direct, scheme / 2.0, taken < 3 ? step : 0.4 * step, expected);
    expect_field(seed, simulation, expected, scheme ? 1e-9 : 1e-12);
}

static void time_steps_match(void **state) {
    (void)state;
    for_seeds(2000, 120, transient_trial);
}

static void strategies_trial(poisson_simulation *simulation, const struct direct *direct,
                             uint64_t seed) {
    (void)direct;
    static const char *const strategies[] = {"per_row", "per_entry", "tiled", "fused"};
    set_key(simulation, "solver", "{ precision = \"%s\"; tolerance = 0; max_iterations = 23; }",
            seed / 2 % 2 ? "float32" : "float64");
    if (seed % 3 == 0)
        set_key(simulation, "time", "{ scheme = \"explicit\"; steps = 23; }");
    double *first = NULL;
    for (int strategy = 0; strategy < 4; strategy++) {
        set_key(simulation, "kernel.strategy", "%s", strategies[strategy]);
        assert_string_equal(solve(simulation)->strategy, strategies[strategy]);
        size_t count;
        if (first)
            expect_field(seed, simulation, first, 0);
        else
            first = field_of(simulation, &count);
    }
    free(first);
}

static void strategies_give_the_same_bits(void **state) {
    (void)state;
    for_seeds(3000, 60, strategies_trial);
}

/* The CPU is the reference for whichever back end is under test. */
static void back_ends_trial(poisson_simulation *simulation, const struct direct *direct,
                            uint64_t seed) {
    (void)direct;
    set_key(simulation, "solver", "{ precision = \"%s\"; tolerance = 0; max_iterations = 11; }",
            seed / 2 % 2 ? "float32" : "float64");
    solve(simulation);
    size_t count;
    double *first = field_of(simulation, &count);
    set_key(simulation, "kernel", "{ backend = \"cpu\"; strategy = \"per_row\"; threads = 1; }");
    solve(simulation);
    expect_field(seed, simulation, first, 0);
    free(first);
}

static void back_ends_give_the_same_bits(void **state) {
    (void)state;
    for_seeds(4000, 40, back_ends_trial);
}

int main(int argc, char **argv) {
    select_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_states_match),
        cmocka_unit_test(steady_states_match_in_single_precision),
        cmocka_unit_test(reported_residuals_match),
        cmocka_unit_test(time_steps_match),
        cmocka_unit_test(strategies_give_the_same_bits),
        cmocka_unit_test(back_ends_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
