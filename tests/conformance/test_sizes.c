/* Whole solves on the smallest, the thinnest and the largest grids.
 *
 *     test_sizes [cpu|cuda [huge]]
 *
 * The largest takes 26 GB, so the CPU tries it only if asked with `huge`.
 */
#include "api/client.h"

#include <stdlib.h>
#include <string.h>

enum { STRATEGIES = 4, SWEEPS = 7 };

static const char *const strategies[STRATEGIES] = {"per_entry", "per_row", "tiled", "fused"};

static double *new_field(const int size[2]) {
    double *field = calloc((size_t)size[0] * (size_t)size[1], sizeof(double));
    assert_non_null(field);
    return field;
}

/* Jacobi's sweeps at unit spacing, from zero. */
static double *plain_sweeps(const int size[2], const double *source) {
    double *u = new_field(size), *next = new_field(size);
    const int row = size[0];
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int y = 1; y < size[1] - 1; y++)
            for (int at = y * row + 1; at < (y + 1) * row - 1; at++)
                next[at] = (u[at - 1] + u[at + 1] + u[at - row] + u[at + row] + source[at]) / 4;
        double *old = u;
        u = next;
        next = old;
    }
    free(next);
    return u;
}

static poisson_simulation *open_strip(const int size[2], double *source) {
    poisson_simulation *strip = open_plate("solver = { tolerance = 0; }; kernel = { depth = 4; };");
    assert_ok(strip, poisson_set_numbers(strip, "grid.size", (double[]){size[0], size[1]}, 2));
    assert_ok(strip, poisson_set_numbers(strip, "grid.x", (double[]){0, size[0] - 1}, 2));
    assert_ok(strip, poisson_set_numbers(strip, "grid.y", (double[]){0, size[1] - 1}, 2));
    assert_ok(strip, poisson_set_number(strip, "solver.max_iterations", SWEEPS));
    const poisson_array array = {source, {size[0], size[1]}, .precision = POISSON_FLOAT64};
    assert_ok(strip, poisson_set_field(strip, "equation.source", &array));
    return strip;
}

/* Small whole numbers keep every sum exact, so the order of the arithmetic cannot matter. */
static void check_size(const int size[2]) {
    static const char *const blocks[] = {"[32, 8]", "[1, 1]", "[7, 13]"};
    const size_t points = (size_t)size[0] * (size_t)size[1];
    double *source = new_field(size), *actual = new_field(size);
    uint64_t seed = points;
    for (size_t at = 0; at < points; at++)
        source[at] = random_integer(&seed, 1, 1000);
    double *expected = plain_sweeps(size, source);
    poisson_simulation *strip = open_strip(size, source);
    const poisson_array array = {actual, {size[0], size[1]}, .precision = POISSON_FLOAT64};
    for (int run = 0; run < 3 * STRATEGIES; run++) {
        assert_ok(strip, poisson_set(strip, "kernel.strategy", strategies[run / 3]));
        assert_ok(strip, poisson_set(strip, "kernel.block", blocks[run % 3]));
        assert_ok(strip, poisson_solve(strip));
        assert_stopped(strip, POISSON_COMPLETED, SWEEPS);
        assert_ok(strip, poisson_get_field(strip, &array));
        assert_true(memcmp(actual, expected, points * sizeof(double)) == 0);
    }
    poisson_destroy(strip);
    free(source);
    free(actual);
    free(expected);
}

static void small_and_thin_grids_give_the_plain_bits(void **state) {
    (void)state;
    static const int sizes[][2] = {{3, 3}, {17, 33}, {3, 70000}, {70000, 3}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        check_size(sizes[i]);
}

/* A GPU's pipeline of this depth is 372 wide, and tiles take many more blocks than it does. */
static void a_tall_grid_just_narrower_than_a_strip_runs_at_its_depth(void **state) {
    (void)state;
    poisson_simulation *strip =
        open_plate("grid = { size = [368, 116000]; x = [0, 367]; y = [0, 115999]; };"
                   "equation = { source = 1; }; solver = { tolerance = 0; max_iterations = 24; };"
                   "kernel = { depth = 24; }; output = { probes = ([184, 100000]); };");
    assert_ok(strip, poisson_solve(strip));
    const poisson_diagnostics *diagnostics;
    assert_ok(strip, poisson_get_diagnostics(strip, &diagnostics));
    /* Far from the sides, each sweep adds a quarter. */
    assert_near(diagnostics->probes[0], 6, 1e-12);
    poisson_destroy(strip);
}

static void solve_into(poisson_simulation *plate, const char *strategy, const int size[2],
                       double *field) {
    const poisson_array array = {field, {size[0], size[1]}, .precision = POISSON_FLOAT64};
    assert_ok(plate, poisson_set(plate, "kernel.strategy", strategy));
    assert_ok(plate, poisson_solve(plate));
    assert_ok(plate, poisson_get_field(plate, &array));
}

/* Large enough for a GPU's pipelines, with each kind of side. */
static void steps_with_a_capacity_field_give_the_same_bits_at_each_depth(void **state) {
    (void)state;
    static const int size[2] = {3101, 2900};
    static const char *const depths[] = {"8", "12", "16"};
    poisson_simulation *plate =
        open_plate("grid = { size = [3101, 2900]; };"
                   "equation = { source = \"x - y\"; initial = \"sin(40*x) * cos(9*y)\";"
                   "             capacity = \"2 + sin(300*x + 700*y)\"; };"
                   "time = { scheme = \"explicit\"; steps = 53; };");
    static const char *const sides[][2] = {
        {"dirichlet", "neumann"}, {"periodic", "periodic"}, {"neumann", "dirichlet"}};
    double *expected = new_field(size), *actual = new_field(size);
    for (size_t kind = 0; kind < sizeof sides / sizeof *sides; kind++) {
        assert_ok(plate, poisson_set(plate, "boundary.x_min.type", sides[kind][0]));
        assert_ok(plate, poisson_set(plate, "boundary.x_max.type", sides[kind][0]));
        assert_ok(plate, poisson_set(plate, "boundary.y_min.type", sides[kind][1]));
        assert_ok(plate, poisson_set(plate, "boundary.y_max.type", sides[kind][1]));
        solve_into(plate, "per_entry", size, expected);
        for (size_t i = 0; i < sizeof depths / sizeof *depths; i++) {
            assert_ok(plate, poisson_set(plate, "kernel.depth", depths[i]));
            solve_into(plate, "fused", size, actual);
            assert_true(memcmp(actual, expected, sizeof(double) * size[0] * size[1]) == 0);
        }
    }
    poisson_destroy(plate);
    free(expected);
    free(actual);
}

static void assert_probes(poisson_simulation *plate, double next_row, double row_after) {
    const poisson_diagnostics *diagnostics;
    assert_ok(plate, poisson_get_diagnostics(plate, &diagnostics));
    const double expected[] = {next_row, next_row, row_after, 0};
    for (int probe = 0; probe < 4; probe++)
        assert_near(diagnostics->probes[probe], expected[probe], 1e-6);
}

/* The rows next to the hot side lie beyond offset 2^31. */
static void a_grid_of_over_two_billion_points_is_right(void **state) {
    (void)state;
    poisson_simulation *plate = open_plate(
        "grid = { size = [46400, 46400]; x = [0, 46399]; y = [0, 46399]; };"
        "boundary = { y_max = 1; };"
        "solver = { precision = \"float32\"; tolerance = 0; max_iterations = 1; };"
        "output = { probes = ([9, 46398], [46390, 46398], [23200, 46397], [23200, 100]); };");
    for (int i = 0; i < STRATEGIES; i++) {
        assert_ok(plate, poisson_set(plate, "kernel.strategy", strategies[i]));
        if (poisson_solve(plate) != POISSON_OK) {
            assert_contains(poisson_message(plate), "memory");
            print_message("%s\n", poisson_message(plate));
            poisson_destroy(plate);
            skip();
            return;
        }
        assert_probes(plate, 0.25, 0);
        /* By hand: the two rows hold 3/8 and 1/16 after the second sweep. */
        assert_ok(plate, poisson_advance(plate, 2));
        assert_probes(plate, (1 + 2 * 0.375 + 0.0625) / 4, (0.375 + 2 * 0.0625) / 4);
    }
    poisson_destroy(plate);
}

int main(int argc, char **argv) {
    select_backend(argc > 2 ? 2 : argc, argv);
    const struct CMUnitTest small[] = {cmocka_unit_test(small_and_thin_grids_give_the_plain_bits)};
    const struct CMUnitTest large[] = {
        cmocka_unit_test(a_tall_grid_just_narrower_than_a_strip_runs_at_its_depth),
        cmocka_unit_test(steps_with_a_capacity_field_give_the_same_bits_at_each_depth)};
    const struct CMUnitTest huge[] = {cmocka_unit_test(a_grid_of_over_two_billion_points_is_right)};
    int failures = cmocka_run_group_tests(small, NULL, NULL);
    if (test_backend() == POISSON_CUDA)
        failures += cmocka_run_group_tests(large, NULL, NULL);
    if (test_backend() == POISSON_CUDA || (argc > 2 && strcmp(argv[2], "huge") == 0))
        failures += cmocka_run_group_tests(huge, NULL, NULL);
    return failures;
}
