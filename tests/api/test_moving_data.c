/* Explicit steps with data that use t: many at a time give what single steps do. */
#include <stdio.h>
#include <string.h>

#include "api/client.h"
#include "strategies.h"

enum { PROBLEMS = 120, MOST_POINTS = 1 << 17 };

/* What the strategy `spy`, which is otherwise `fused`, was asked for. */
static struct { int fused, weighed, stopped; } seen;

static const poisson_strategy *fused(void) {
    const poisson_strategy *found = NULL;
    struct error error;
    assert_true(registry_find(NULL, "fused", test_backend(), &found, &error));
    return found;
}

static const char *spy(void *plan, const poisson_pass *pass, int64_t *partials) {
    seen.fused += pass->sweeps > 1;
    seen.weighed += pass->weighs_source;
    seen.stopped += test_backend() == POISSON_CPU && *pass->stop;
    return fused()->relax(plan, pass, partials);
}

static poisson_simulation *started(const char *settings, const char *strategy) {
    static poisson_strategy spying;
    spying = *fused();
    spying.name = "spy";
    spying.relax = spy;
    poisson_simulation *simulation = open_plate(settings);
    assert_ok(simulation, poisson_register_strategy(simulation, &spying));
    assert_ok(simulation, poisson_set(simulation, "kernel.strategy", strategy));
    if (poisson_initialise(simulation) != POISSON_OK)
        fail_msg("%s in %s", poisson_message(simulation), settings);
    memset(&seen, 0, sizeof seen);
    return simulation;
}

static poisson_code step_singly(poisson_simulation *simulation, int steps) {
    poisson_code code = POISSON_OK;
    for (int step = 0; step < steps && code == POISSON_OK; step++)
        code = poisson_advance(simulation, 1);
    return code;
}

static int64_t fetch(poisson_simulation *simulation, double *values) {
    assert_ok(simulation, poisson_advance(simulation, 0));
    const int64_t *size = poisson_get_report(simulation)->size;
    const int64_t points = size[0] * size[1] * (size[2] ? size[2] : 1);
    assert_in_range(points, 1, MOST_POINTS);
    const poisson_array array = {.data = values, .size = {size[0], size[1], size[2]}};
    assert_ok(simulation, poisson_get_field(simulation, &array));
    return points;
}

/* A tolerance of 0 asks for the same bits. Voids are NaN. */
static bool is_alike(double a, double b, double tolerance) {
    if (isnan(a) && isnan(b))
        return true;
    return tolerance > 0 ? fabs(a - b) <= tolerance : a == b && !signbit(a) == !signbit(b);
}

/* Destroys both. */
static void assert_alike(poisson_simulation *one, poisson_simulation *other, double tolerance,
                         const char *settings) {
    static double first[MOST_POINTS], second[MOST_POINTS];
    const int64_t points = fetch(one, first);
    assert_int_equal(fetch(other, second), points);
    assert_int_equal(poisson_get_report(one)->iterations, poisson_get_report(other)->iterations);
    for (int64_t at = 0; at < points; at++)
        if (!is_alike(first[at], second[at], tolerance))
            fail_msg("point %lld is %.17g and %.17g in %s", (long long)at, first[at], second[at],
                     settings);
    const poisson_diagnostics *a, *b;
    assert_ok(one, poisson_get_diagnostics(one, &a));
    assert_ok(other, poisson_get_diagnostics(other, &b));
    assert_near(a->source, b->source, tolerance * fabs(a->source));
    for (int i = 0; i < a->inflow_count; i++)
        assert_near(a->inflows[i], b->inflows[i], 1e-9 * (1 + fabs(a->inflows[i])));
    poisson_destroy(one);
    poisson_destroy(other);
}

#define ONE_OF(seed, ...)                                                                          \
    ((const char *[]){__VA_ARGS__})[random_integer(                                                \
        seed, 0, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *) - 1)]

/* Steps are near 1e-5, so each of these changes from one to the next. */
static const char *random_datum(uint64_t *seed, int moves_in) {
    if (random_integer(seed, 1, moves_in) > 1)
        return ONE_OF(seed, "0", "0", "0", "1.5", "x - y");
    return ONE_OF(seed, "sin(9e3*t)", "2 - 1e3*t", "cos(5*x + 7*y - 2e4*t)");
}

static void write_sides(FILE *text, uint64_t *seed, int dimensions) {
    const int moves_in = random_integer(seed, 1, 2 * dimensions);
    fputs("boundary = {", text);
    for (int side = 0, periodic = 0; side < 2 * dimensions; side++) {
        if (side % 2 == 0)
            periodic = random_integer(seed, 0, 3) == 0;
        const char *kind = ONE_OF(seed, "\"dirichlet\"; value", "\"neumann\"; flux",
                                  "\"robin\"; transfer = 3; ambient");
        fprintf(text, " %c_%s = { type = ", "xyz"[side / 2], side % 2 ? "max" : "min");
        if (periodic)
            fputs("\"periodic\"; };", text);
        else
            fprintf(text, "%s = \"%s\"; };", kind, random_datum(seed, moves_in));
    }
    fputs("};\n", text);
}

static void write_regions(FILE *text, uint64_t *seed) {
    fputs("regions = (", text);
    for (int region = 0, count = random_integer(seed, 1, 2); region < count; region++) {
        const char *x = ONE_OF(seed, "0.01", "0.06", "0.5", "0.97");
        fprintf(text, "%s{ name = \"r%d\"; where = \"hypot(x - %s, y - %g) < 0.045\";",
                region ? ", " : "", region, x, 0.5 + 0.06 * region);
        fprintf(text, "value = \"%s\"; }", random_datum(seed, 2));
    }
    fputs(");\n", text);
}

static void write_problem(FILE *text, uint64_t *seed) {
    const int dimensions = random_integer(seed, 0, 3) ? 2 : 3;
    const int long_axis = random_integer(seed, 0, 2); /* So that a 3D grid has room for a band. */
    fputs("grid = { size = [", text);
    for (int axis = 0; axis < dimensions; axis++) {
        const bool is_long = dimensions == 2 || axis == long_axis;
        fprintf(text, "%s%d", axis ? ", " : "",
                is_long ? random_integer(seed, 90, 260) : random_integer(seed, 17, 22));
    }
    fprintf(text, "]; centering = \"%s\"; };\n", ONE_OF(seed, "node", "cell"));
    fprintf(text, "solver = { precision = \"%s\"; };\n", ONE_OF(seed, "float64", "float32"));
    fprintf(text, "kernel = { %s };\n",
            ONE_OF(seed, "", "depth = 3;", "depth = 7;", "depth = 32;"));
    fprintf(text, "equation = { initial = \"sin(9*x + 4*y)\"; source = \"%s\"; ",
            ONE_OF(seed, "0", "1e3*x*y", "(1e3*cos(6*x) + y) * sin(2e4*t)", "1e3*cos(2e4*t)",
                   "1e3*exp(-100*((x - 0.5 - 1e3*t)^2 + (y - 0.5)^2))"));
    fprintf(text, "%s };\n",
            ONE_OF(seed, "", "", "reaction = 50;", "capacity = \"1 + x\";",
                   "conductivity = \"1 + y\";", "conductivity = \"hypot(x - 0.3, y) > 0.2\";"));
    write_sides(text, seed, dimensions);
    if (random_integer(seed, 0, 2) == 0)
        write_regions(text, seed);
    fputs("time = { steps = 1; };\n", text);
}

static void random_problems_give_the_bits_of_single_steps(void **state) {
    (void)state;
    int fusing = 0, weighing = 0;
    for (uint64_t problem = 0; problem < PROBLEMS; problem++) {
        char settings[4096];
        uint64_t seed = problem;
        FILE *text = fmemopen(settings, sizeof settings, "w");
        assert_non_null(text);
        write_problem(text, &seed);
        assert_int_equal(fclose(text), 0);
        const int steps = random_integer(&seed, 5, 45);
        poisson_simulation *single = started(settings, "per_entry"),
                           *many = started(settings, "spy");
        assert_ok(single, step_singly(single, steps));
        assert_ok(many, poisson_advance(many, steps));
        fusing += seen.fused > 0 && strstr(settings, "*t");
        weighing += seen.weighed > 0;
        assert_alike(single, many, 0, settings);
    }
    assert_true(fusing >= PROBLEMS / 3);
    assert_true(weighing >= PROBLEMS / 8);
}

#define STRIP "grid = { size = [9, 300]; x = [0, 8]; y = [0, 299]; }; kernel = { depth = 8; };"

/* More steps than one table has, and a short one at the end. */
static void a_long_run_lands_on_its_end(void **state) {
    (void)state;
    static const char settings[] =
        STRIP "time = { step = 0.2; end = 600.1; }; boundary = { y_min = \"sin(t + x)\"; };"
              "equation = { source = \"x * cos(t)\"; };";
    poisson_simulation *single = started(settings, "per_entry"), *many = started(settings, "spy");
    assert_ok(single, step_singly(single, 3001));
    assert_ok(many, poisson_finish(many));
    assert_stopped(many, POISSON_COMPLETED, 3001);
    assert_true(seen.weighed > 0);
    assert_alike(single, many, 0, settings);
}

/* In an insulated box, u is the sum of the source times the step over the steps' starts. */
static void a_product_is_taken_at_the_start_of_each_step(void **state) {
    (void)state;
    static const char *const units[] = {"1", "1e-60", "1e60"};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        char settings[400];
        snprintf(settings, sizeof settings,
                 STRIP "time = { step = 0.125; steps = 1; }; solver = { precision = \"float32\"; };"
                       "boundary = { all = { type = \"neumann\"; flux = 0; }; };"
                       "equation = { source = \"((x < 9) * %s) * (t / %s)\"; };",
                 units[i], units[i]);
        static double field[MOST_POINTS];
        poisson_simulation *box = started(settings, "spy");
        assert_ok(box, poisson_advance(box, 100));
        assert_true(seen.weighed > 0);
        for (int64_t at = fetch(box, field) - 1; at >= 0; at--)
            assert_near(field[at], 0.125 * 0.125 * 99 * 100 / 2, 1e-3);
        poisson_destroy(box);
    }
}

static void a_product_follows_its_parameters_and_tables(void **state) {
    (void)state;
    static double field[MOST_POINTS];
    poisson_simulation *box =
        started(STRIP "time = { step = 0.125; steps = 1; }; parameters = { gain = 1; };"
                      "tables = ({ name = \"power\"; points = ([0, 2], [99, 2]); });"
                      "boundary = { all = { type = \"neumann\"; flux = 0; }; };"
                      "equation = { source = \"gain * power(t)\"; };",
                "spy");
    assert_ok(box, poisson_advance(box, 40));
    assert_ok(box, poisson_set_number(box, "parameters.gain", 3));
    assert_ok(box, poisson_advance(box, 40));
    assert_ok(box, poisson_set(box, "tables.[0].points", "([0, 7], [99, 7])"));
    memset(&seen, 0, sizeof seen);
    assert_ok(box, poisson_advance(box, 40));
    assert_true(seen.weighed > 0);
    for (int64_t at = fetch(box, field) - 1; at >= 0; at--)
        assert_near(field[at], 5 * (2 + 3 * 2 + 3 * 7), 1e-10);
    poisson_destroy(box);
}

static void a_product_is_the_whole_formula_to_rounding(void **state) {
    (void)state;
#define AROUND(source)                                                                             \
    STRIP "time = { steps = 1; }; equation = { source = \"" source "\"; };"                        \
          "boundary = { all = 0; y_min = 2; x_max = { type = \"neumann\"; flux = 0; }; };"         \
          "regions = ({ name = \"pin\"; where = \"hypot(x - 4, y - 99) < 2\"; value = 3; });"
    poisson_simulation *whole = started(AROUND("sin(x + y) * cos(t) + 1e-99 * sin(x * t)"), "spy");
    assert_ok(whole, poisson_advance(whole, 70));
    assert_int_equal(seen.weighed, 0);
    poisson_simulation *product = started(AROUND("sin(x + y) * cos(t)"), "spy");
    assert_ok(product, poisson_advance(product, 70));
    assert_true(seen.weighed > 0);
    assert_alike(whole, product, 1e-12, "a product");
}

/* Each datum is bad from t = 38 on, which is the end of step 152. */
static void bad_data_end_the_run_at_the_last_good_step(void **state) {
    (void)state;
    static const struct {
        const char *key, *formula;
        bool stops_queue; /* Else the host sees it coming. */
    } cases[] = {
        {"boundary.y_min", "sqrt(37.9 - t)", false},
        {"boundary.y_min", "sqrt(37.9 + (x - 3)^2 - t)", true},
        {"boundary.y_min", "sqrt(37.9 + x - t)", true}, /* In a corner, which no unknown reads. */
        {"boundary.y_min", "t < 37.9 ? t : 1e39", false},
        {"regions.[0].value", "sqrt(37.9 - t)", false},
        {"equation.source", "(1 + x) * sqrt(37.9 - t)", false},
        {"equation.source", "(1 + x) * (t < 37.9 ? t : 1e40)", false},
        {"equation.source", "sqrt(37.9 + (x - 3)^2 + (y - 7)^2 - t)", true},
        {"equation.source", "exp(1e3 * (t - 37.75 - (x - 3)^2 - (y - 7)^2))", true},
        {"equation.source", "sqrt(37.9 + y - t)", true}}; /* On a side's nodes alone. */
    static const char settings[] =
        "grid = { size = [130, 150]; x = [0, 129]; y = [0, 149]; sampling = \"point\"; };"
        "kernel = { depth = 8; };"
        "time = { step = 0.25; steps = 1; }; solver = { precision = \"float32\"; };"
        "equation = { capacity = 2; initial = \"sin(x * y)\"; };"
        "regions = ({ name = \"pin\"; where = \"hypot(x - 4, y - 99) < 2\"; value = 3; });";
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int first = 0; first < 2; first++) { /* Either grid may hold the last good step. */
            poisson_simulation *single = started(settings, "per_entry"),
                               *many = started(settings, "spy");
            assert_ok(single, poisson_set(single, cases[i].key, cases[i].formula));
            assert_ok(many, poisson_set(many, cases[i].key, cases[i].formula));
            assert_int_equal(step_singly(single, 300), POISSON_ERROR_INPUT);
            assert_ok(many, poisson_advance(many, first));
            assert_refused(many, poisson_advance(many, 300), poisson_message(single));
            if (strstr(cases[i].formula, "sqrt"))
                assert_contains(poisson_message(many), ") at t = 38;");
            if (test_backend() == POISSON_CPU)
                assert_int_equal(seen.stopped > 0, cases[i].stops_queue);
            assert_ok(many, poisson_advance(many, 0));
            assert_int_equal(poisson_get_report(many)->iterations, 151);
            assert_alike(single, many, 0, cases[i].formula);
        }
}

int main(int argc, char **argv) {
    select_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_give_the_bits_of_single_steps),
        cmocka_unit_test(a_long_run_lands_on_its_end),
        cmocka_unit_test(a_product_is_taken_at_the_start_of_each_step),
        cmocka_unit_test(a_product_follows_its_parameters_and_tables),
        cmocka_unit_test(a_product_is_the_whole_formula_to_rounding),
        cmocka_unit_test(bad_data_end_the_run_at_the_last_good_step)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
