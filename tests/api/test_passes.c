/* The passes that a run asks of its strategy. */
#include "api/client.h"

#include "conformance/plugins/lengthy.h"

static struct { int passes, measured, long_passes; } seen;

static const char *spy(void *plan, const poisson_pass *pass, int64_t *partials) {
    if (!*pass->stop) {
        seen.passes++;
        seen.measured += pass->measure != POISSON_MEASURE_NONE;
        seen.long_passes += pass->sweeps > 1;
    }
    return lengthy_relax(plan, pass, partials);
}

static const poisson_strategy spying = {.size = sizeof spying,
                                        .name = "spy",
                                        .backend = POISSON_CPU,
                                        .query = plain_query,
                                        .relax = spy,
                                        .takes_long_passes = always_long};

static poisson_simulation *solved(const char *settings, const poisson_strategy *strategy) {
    poisson_simulation *plate = open_plate(settings);
    assert_ok(plate, poisson_set(plate, "equation.source", "sin(9*x+5*y*y)"));
    assert_ok(plate, poisson_set(plate, "solver.method", "jacobi"));
    if (strategy) {
        assert_ok(plate, poisson_register_strategy(plate, strategy));
        assert_ok(plate, poisson_set(plate, "kernel.strategy", strategy->name));
    }
    memset(&seen, 0, sizeof seen);
    assert_ok(plate, poisson_solve(plate));
    return plate;
}

static void assert_solves_alike(const char *settings, const poisson_strategy *strategy) {
    poisson_simulation *usual = solved(settings, NULL), *spied = solved(settings, strategy);
    const poisson_report *expected = poisson_get_report(usual);
    assert_stopped(spied, expected->status, expected->iterations);
    assert_same_field(usual, spied);
    poisson_destroy(usual);
    poisson_destroy(spied);
}

static void long_passes_change_no_result(void **state) {
    (void)state;
    static const char *const runs[] = {
        "solver = { tolerance = 1e-13; };",
        "solver = { tolerance = 1e-13; norm = \"max_change\"; weight = 0.6; };",
        "solver = { tolerance = 0; max_iterations = 1025; };",
        "equation = { capacity = \"1+x\"; }; time = { scheme = \"explicit\"; steps = 1100; };"};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        assert_solves_alike(runs[i], &spying);
        assert_true(seen.long_passes >= 2);
    }
}

static void a_periodic_grid_gets_no_long_pass(void **state) {
    (void)state;
    assert_solves_alike(
        "boundary = { x_min = { type = \"periodic\"; }; x_max = { type = \"periodic\"; }; };",
        &spying);
    assert_true(seen.passes > 100);
    assert_int_equal(seen.long_passes, 0);
}

static void a_table_without_the_entry_gets_no_long_pass(void **state) {
    (void)state;
    poisson_strategy plain = spying;
    plain.takes_long_passes = NULL;
    assert_solves_alike("", &plain);
    assert_true(seen.passes > 100);
    assert_int_equal(seen.long_passes, 0);
}

#define LARGE "grid = { size = [200, 200]; }; "

static void a_distant_tolerance_is_seldom_measured(void **state) {
    (void)state;
    poisson_destroy(solved(LARGE "solver = { max_iterations = 600; };", &spying));
    assert_int_equal(seen.passes, 600);
    assert_in_range(seen.measured, 600 / 32, 600 / 16);
}

static void a_change_is_always_measured(void **state) {
    (void)state;
    poisson_destroy(
        solved(LARGE "solver = { max_iterations = 100; norm = \"change\"; tolerance = 1e-30; };",
               &spying));
    assert_int_equal(seen.measured, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_passes_change_no_result),
        cmocka_unit_test(a_periodic_grid_gets_no_long_pass),
        cmocka_unit_test(a_table_without_the_entry_gets_no_long_pass),
        cmocka_unit_test(a_distant_tolerance_is_seldom_measured),
        cmocka_unit_test(a_change_is_always_measured)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
