/* Solves seeded random problems on all ranks and on each alone, through the public headers. */
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "poisson_mpi.h"

static int rank, ranks;
static uint64_t rounds = 16; /* POISSON_TEST_ROUNDS asks for more. */

struct text {
    char characters[4096];
};

__attribute__((format(printf, 2, 3))) static void append(struct text *text, const char *format,
                                                         ...) {
    const size_t used = strlen(text->characters);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->characters + used, sizeof text->characters - used, format, arguments);
    va_end(arguments);
}

#define PICK(seed, ...)                                                                            \
    ((const char *[]){__VA_ARGS__})[random_integer(                                                \
        seed, 0, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *) - 1)]

static void append_sides(struct text *text, uint64_t *seed, int dimensions, const char *time) {
    append(text, "boundary = {\n");
    for (int axis = 0; axis < dimensions; axis++) {
        const bool periodic = random_integer(seed, 0, 2) == 0;
        for (int end = 0; end < 2; end++) {
            const char *kind =
                PICK(seed, "\"dirichlet\"; value", "\"neumann\"; flux",
                     "\"robin\"; transfer = \"2+x\"; ambient", "\"robin\"; transfer = 3; ambient");
            append(text, "  %c_%s = { type = ", "xyz"[axis], end ? "max" : "min");
            if (periodic)
                append(text, "\"periodic\"; };\n");
            else
                append(text, "%s = \"%d+x-2*y%s\"; };\n", kind, end, time);
        }
    }
    append(text, "};\n");
}

/* In 2D, y is the axis that is cut. */
static void flatten(struct text *text) {
    for (char *at = text->characters; (at = strstr(at, "+z")) != NULL; at++)
        at[1] = 'y';
}

/* `method` is a group or two of the file. The slabs are from 1 to `thickest` slices thick. */
static struct text random_problem(uint64_t *seed, const char *method, int thickest) {
    struct text text = {""};
    const int dimensions = random_integer(seed, 2, 3), across = dimensions == 2 ? 2 * thickest : 9;
    const char *time = strstr(method, "time") ? PICK(seed, "", "+t", "*cos(99*t)") : "";
    append(&text, "grid = { size = [%d", random_integer(seed, 4, across));
    if (dimensions == 3)
        append(&text, ", %d", random_integer(seed, 4, across));
    append(&text, ", %d]; ", 2 + random_integer(seed, ranks + 1, ranks * thickest));
    append(&text, "centering = \"%s\"; };\n", PICK(seed, "node", "cell"));
    append(&text, "equation = { source = \"sin(9*x+7*y+z)%s\"; initial = \"x*y\"; ", time);
    append(&text, "conductivity = %s; ", PICK(seed, "2", "2", "\"1+x+3*y*y+z\""));
    append(&text, "reaction = %s; ", PICK(seed, "0", "0", "3", "\"x+y\""));
    append(&text, "capacity = %s; ", PICK(seed, "1", "\"1+y+z\""));
    append(&text, "exact = \"x\"; remove_mean = true; };\n");
    append_sides(&text, seed, dimensions, time);
    if (random_integer(seed, 0, 2) == 0)
        append(&text,
               "regions = ({ name = \"r\"; where = \"abs(x-0.5)<0.2 && y+z>0.4 && y<0.8\"; "
               "value = \"2+y%s\"; });\n",
               time);
    const char *z = dimensions == 3 ? ", 0.5" : "";
    append(&text, "output = { probes = ([0.3, 0.5%s], [0.9, 0.99%s], [0.0, 0.0%s]); };\n", z,
           dimensions == 3 ? ", 0.99" : "", dimensions == 3 ? ", 0.0" : "");
    append(&text, "kernel = { backend = \"%s\"; threads = 1; strategy = \"%s\"; };\n%s\n",
           test_backend_name(),
           PICK(seed, "per_row", "per_entry", "tiled", "fused", "auto", "auto"), method);
    if (dimensions == 2)
        flatten(&text);
    return text;
}

struct result {
    poisson_simulation *simulation;
    const poisson_report *report;
    const poisson_diagnostics *diagnostics;
    const poisson_grid *grid;
    double *field;
};

static void check(const poisson_simulation *simulation, poisson_code code,
                  const struct text *text) {
    if (code != POISSON_OK)
        fail_msg("%s\n%s", poisson_message(simulation), text->characters);
}

static struct result solve(const struct text *text, MPI_Comm communicator) {
    struct result result = {.simulation = poisson_create()};
    poisson_simulation *simulation = result.simulation;
    check(simulation, poisson_use_communicator(simulation, communicator), text);
    check(simulation, poisson_read_text(simulation, text->characters), text);
    check(simulation, poisson_solve(simulation), text);
    check(simulation, poisson_get_diagnostics(simulation, &result.diagnostics), text);
    check(simulation, poisson_get_grid(simulation, &result.grid), text);
    const int64_t *size = result.grid->part_size;
    result.report = poisson_get_report(simulation);
    result.field = calloc(size[0] * size[1] * size[2], sizeof(double));
    const poisson_array array = {.data = result.field, .size = {size[0], size[1], size[2]}};
    check(simulation, poisson_get_field(simulation, &array), text);
    return result;
}

static void release(const struct result *result) {
    poisson_destroy(result->simulation);
    free(result->field);
}

static bool all_near(const double *actual, const double *expected, int64_t count,
                     double tolerance) {
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(actual[i] - expected[i]) <= tolerance * (1 + fabs(expected[i]))))
            return false;
    return true;
}

/* What differs by more than `tolerance`, or NULL. Sums may also differ by their order. */
static const char *difference(const struct result *shared, const struct result *alone,
                              double tolerance) {
    const int64_t *start = shared->grid->part_start, *size = shared->grid->part_size;
    const int64_t offset = (start[2] * alone->grid->size[1] + start[1]) * size[0];
    const poisson_diagnostics *ours = shared->diagnostics, *theirs = alone->diagnostics;
    const double loose = 100 * tolerance + 1e-11;
    if (shared->report->status != alone->report->status || shared->report->ranks != ranks)
        return "status";
    if (shared->report->iterations > alone->report->iterations + (tolerance > 0) ||
        (tolerance == 0 && shared->report->iterations < alone->report->iterations))
        return "iterations";
    if (!all_near(shared->field, alone->field + offset, size[0] * size[1] * size[2], tolerance))
        return "field";
    if (!all_near(ours->probes, theirs->probes, theirs->probe_count, loose))
        return "probes";
    if (!all_near(ours->inflows, theirs->inflows, theirs->inflow_count, loose))
        return "inflows";
    const double sums[] = {ours->source, ours->reaction, ours->error_l2, ours->error_max};
    const double expected[] = {theirs->source, theirs->reaction, theirs->error_l2,
                               theirs->error_max};
    return all_near(sums, expected, 4, loose) ? NULL : "integrals";
}

/* All ranks fail together, or the others would wait for ever. */
static void compare(uint64_t *seed, const char *method, int thickest, double tolerance) {
    const struct text text = random_problem(seed, method, thickest);
    const struct result shared = solve(&text, MPI_COMM_WORLD), alone = solve(&text, MPI_COMM_SELF);
    const char *what = difference(&shared, &alone, tolerance);
    char message[200];
    snprintf(message, sizeof message, "%s on rank %d, after %lld iterations against %lld",
             what ? what : "", rank, (long long)shared.report->iterations,
             (long long)alone.report->iterations);
    release(&shared);
    release(&alone);
    if (poisson_ranks_agree(what ? POISSON_ERROR_MACHINE : POISSON_OK, message, sizeof message))
        fail_msg("%s\n%s", message, text.characters);
}

static void test_jacobi_gives_the_same_bits_and_count(void **state) {
    (void)state;
    for (uint64_t seed = ranks, round = 0; round < rounds; round++)
        compare(
            &seed,
            PICK(&seed,
                 "solver = { tolerance = 0; max_iterations = 43; precision = \"float32\"; };",
                 "solver = { method = \"jacobi\"; tolerance = 0.3; max_iterations = 150; };",
                 "solver = { tolerance = 0.1; max_iterations = 150; norm = \"change\"; };",
                 "solver = { tolerance = 0.01; max_iterations = 150; norm = \"max_change\"; };"),
            round % 2 ? 3 : 24, 0);
}

static void test_explicit_steps_give_the_same_bits(void **state) {
    (void)state;
    for (uint64_t seed = 10 + ranks, round = 0; round < rounds / 2; round++)
        compare(&seed, "time = { scheme = \"explicit\"; steps = 21; };", round % 2 ? 3 : 24, 0);
}

static void test_multigrid_needs_at_most_one_more_cycle(void **state) {
    (void)state;
    for (uint64_t seed = 20 + ranks, round = 0; round < rounds / 2; round++)
        compare(&seed, "solver = { method = \"multigrid\"; tolerance = 1e-11; };",
                round % 2 ? 4 : 60, 1e-7);
}

static void test_implicit_steps_agree(void **state) {
    (void)state;
    for (uint64_t seed = 30 + ranks, round = 0; round < rounds / 4; round++) {
        struct text method = {""};
        append(&method, "time = { scheme = \"%s\"; step = 1e-4; end = 2.5e-4; };\n",
               PICK(&seed, "backward_euler", "crank_nicolson", "tr_bdf2"));
        append(&method, "solver = { method = \"%s\"; tolerance = 1e-11; };",
               round % 2 ? "jacobi" : "multigrid");
        compare(&seed, method.characters, 6, 1e-9);
    }
}

static poisson_simulation *open_shared(const struct text *text, const poisson_grid **grid) {
    poisson_simulation *simulation = poisson_create();
    check(simulation, poisson_use_communicator(simulation, MPI_COMM_WORLD), text);
    check(simulation, poisson_read_text(simulation, text->characters), text);
    check(simulation, poisson_set(simulation, "kernel.backend", test_backend_name()), text);
    check(simulation, poisson_get_grid(simulation, grid), text);
    return simulation;
}

static double error_of_solve(poisson_simulation *simulation, const struct text *text) {
    const poisson_diagnostics *diagnostics = NULL;
    check(simulation, poisson_solve(simulation), text);
    check(simulation, poisson_get_diagnostics(simulation, &diagnostics), text);
    return diagnostics->error_max;
}

/* Each rank gives its part of the source: that of -u'' = 6 y, whose solution is exact on nodes. */
static void test_ranks_give_their_own_arrays(void **state) {
    (void)state;
    const struct text text = {"grid = { size = [4, 13]; }; solver = { tolerance = 1e-13; };"
                              "boundary = { all = \"-y^3\"; }; equation = { exact = \"-y^3\"; };"};
    const poisson_grid *grid = NULL;
    poisson_simulation *simulation = open_shared(&text, &grid);
    double source[4 * 13];
    for (int64_t i = 0; i < 4 * grid->part_size[1]; i++) {
        const int64_t row = grid->part_start[1] + i / 4;
        source[i] = 6 * (double)row * grid->spacing[1];
    }
    const poisson_array array = {.data = source, .size = {4, grid->part_size[1]}};
    check(simulation, poisson_set_field(simulation, "equation.source", &array), &text);

    const double last = source[5];
    source[5] = rank == ranks - 1 ? NAN : last;
    assert_int_equal(poisson_solve(simulation), POISSON_ERROR_INPUT);
    assert_contains(poisson_message(simulation), "equation.source");

    source[5] = last;
    assert_near(error_of_solve(simulation, &text), 0, 1e-11);
    poisson_destroy(simulation);
}

/* With insulated sides and a reaction equal to the source, u is 1. */
static void test_a_change_in_place_on_one_rank_reaches_all(void **state) {
    (void)state;
    const struct text text = {"grid = { size = [4, 13]; }; solver = { tolerance = 1e-13; };"
                              "boundary = { all = { type = \"neumann\"; flux = 0; }; };"
                              "equation = { source = 500; exact = 1; };"};
    const poisson_grid *grid = NULL;
    poisson_simulation *simulation = open_shared(&text, &grid);
    double reaction[4 * 13];
    for (int i = 0; i < 4 * 13; i++)
        reaction[i] = 500;
    const poisson_array array = {.data = reaction, .size = {4, grid->part_size[1]}};
    check(simulation, poisson_set_field(simulation, "equation.reaction", &array), &text);

    reaction[1] = rank == ranks - 1 ? 100 : 500;
    assert_true(error_of_solve(simulation, &text) > 0.1);

    reaction[1] = 500;
    assert_near(error_of_solve(simulation, &text), 0, 1e-11);
    poisson_destroy(simulation);
}

/* A change on one rank alone either reaches all or is refused by all; none is left waiting. */
static void test_later_changes_are_compared(void **state) {
    (void)state;
    const struct text text = {"grid = { size = [5, 13]; }; equation = { source = 1; };"};
    const bool odd_one = ranks > 1 && rank == ranks - 1;
    const poisson_code refused = ranks > 1 ? POISSON_ERROR_INPUT : POISSON_OK;
    const poisson_diagnostics *diagnostics = NULL;
    poisson_simulation *simulation = poisson_create();
    check(simulation, poisson_read_text(simulation, text.characters), &text);
    check(simulation, poisson_set(simulation, "kernel.backend", test_backend_name()), &text);
    check(simulation, poisson_set_number(simulation, "equation.source", 1 + odd_one), &text);
    check(simulation, poisson_solve(simulation), &text);
    check(simulation, poisson_use_communicator(simulation, MPI_COMM_WORLD), &text);
    assert_int_equal(poisson_solve(simulation), refused);
    if (refused)
        assert_contains(poisson_message(simulation), "equation.source: rank 0 has 1, but rank");

    if (odd_one)
        check(simulation, poisson_set_number(simulation, "equation.source", 1), &text);
    check(simulation, poisson_initialise(simulation), &text);
    if (odd_one)
        check(simulation, poisson_set_number(simulation, "kernel.threads", 2), &text);
    check(simulation, poisson_advance(simulation, 1), &text);
    if (odd_one)
        check(simulation, poisson_set(simulation, "output.probes", "([0.5, 0.5])"), &text);
    assert_int_equal(poisson_get_diagnostics(simulation, &diagnostics), refused);
    assert_int_equal(poisson_finish(simulation), refused);
    if (refused)
        assert_contains(poisson_message(simulation), "output.probes");

    check(simulation, poisson_set(simulation, "output.probes", NULL), &text);
    check(simulation, poisson_finish(simulation), &text);
    assert_int_equal(poisson_get_report(simulation)->status, POISSON_CONVERGED);
    poisson_destroy(simulation);
}

static void test_a_null_communicator_is_refused(void **state) {
    (void)state;
    poisson_simulation *simulation = poisson_create();
    assert_int_equal(poisson_use_communicator(simulation, MPI_COMM_NULL), POISSON_ERROR_INPUT);
    assert_contains(poisson_message(simulation), "null");
    poisson_destroy(simulation);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_jacobi_gives_the_same_bits_and_count),
        cmocka_unit_test(test_explicit_steps_give_the_same_bits),
        cmocka_unit_test(test_multigrid_needs_at_most_one_more_cycle),
        cmocka_unit_test(test_implicit_steps_agree),
        cmocka_unit_test(test_ranks_give_their_own_arrays),
        cmocka_unit_test(test_a_change_in_place_on_one_rank_reaches_all),
        cmocka_unit_test(test_later_changes_are_compared),
        cmocka_unit_test(test_a_null_communicator_is_refused),
    };
    select_backend(argc, argv);
    const char *more = getenv("POISSON_TEST_ROUNDS");
    if (more)
        rounds = strtoul(more, NULL, 10);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
