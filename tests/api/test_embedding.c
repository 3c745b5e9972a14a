/* A host program's arrays, threads and floating-point mode. */
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>

#include "api/client.h"

static poisson_simulation *solved_with(const char *settings, const poisson_array *source) {
    poisson_simulation *plate = open_plate(settings);
    assert_ok(plate, poisson_set_field(plate, "equation.source", source));
    assert_ok(plate, poisson_solve(plate));
    assert_int_equal(poisson_get_report(plate)->status, POISSON_CONVERGED);
    return plate;
}

enum { PADDED = NY + 3, UNTOUCHED = 77 };

/* Single precision, transposed, padded, and with x running backwards. */
struct awkward {
    float at[NX][PADDED];
};

static poisson_array awkward_array(struct awkward *values) {
    return (poisson_array){.data = (float *)values + (NX - 1) * PADDED,
                           .size = {NX, NY},
                           .stride = {-PADDED, 1},
                           .precision = POISSON_FLOAT32,
                           .memory = test_backend()};
}

static struct awkward made_awkward(const struct plane *plane) {
    struct awkward values;
    for (int i = 0; i < NX; i++)
        for (int j = 0; j < PADDED; j++)
            values.at[NX - 1 - i][j] = j < NY ? (float)plane->at[j][i] : UNTOUCHED;
    return values;
}

static void layout_precision_and_memory_of_an_array_do_not_matter(void **state) {
    (void)state;
    struct plane source = random_plane(1);
    struct awkward values = made_awkward(&source);
    struct error error;
    struct backend *backend = open_test_backend();
    struct awkward *memory = backend_allocate(backend, sizeof values, &error);
    assert_true(memory && backend_fetch(backend, memory, &values, sizeof values, &error));

    const poisson_array dense = plane_array(&source), strided = awkward_array(memory);
    const char *sides = "boundary = { all = \"x - y\"; };";
    poisson_simulation *plain = solved_with(sides, &dense), *other = solved_with(sides, &strided);
    assert_same_field(plain, other);

    assert_ok(other, poisson_set_stream(other, backend->stream));
    assert_ok(other, poisson_get_field(other, &strided));
    assert_true(backend_fetch(backend, &values, memory, sizeof values, &error));
    const struct plane answer = field_of(plain);
    const struct awkward expected = made_awkward(&answer);
    assert_memory_equal(&values, &expected, sizeof values);

    backend->type->release(backend, memory);
    backend->type->close(backend);
    poisson_destroy(plain);
    poisson_destroy(other);
}

static void arrays_that_change_in_place_are_read_anew(void **state) {
    (void)state;
    static const char *const methods[] = {"solver = { method = \"jacobi\"; };",
                                          "solver = { method = \"multigrid\"; };"};
    for (int i = 0; i < 2; i++) {
        struct plane source = random_plane(2);
        const poisson_array array = plane_array(&source);
        poisson_simulation *reused = solved_with(methods[i], &array);
        source = random_plane(3);
        assert_ok(reused, poisson_solve(reused));
        poisson_simulation *fresh = solved_with(methods[i], &array);
        assert_stopped(reused, POISSON_CONVERGED, poisson_get_report(fresh)->iterations);
        assert_same_field(reused, fresh);
        poisson_destroy(reused);
        poisson_destroy(fresh);
    }
}

/* Five points are exact for u = slope * y, so every figure is known. */
static void boundary_arrays_and_diagnostics_follow_each_solve(void **state) {
    (void)state;
    poisson_simulation *plate =
        open_plate("boundary = { all = { type = \"neumann\"; flux = 0; }; y_min = 0; y_max = 0; };"
                   "solver = { tolerance = 1e-12; }; equation = { exact = \"y\"; };"
                   "output = { probes = ([0.3, 0.25]); };");
    double top[NX];
    const poisson_array side = {.data = top, .size = {NX, 1}};
    assert_ok(plate, poisson_set_field(plate, "boundary.y_max.value", &side));
    for (int slope = 1; slope <= 3; slope++) {
        const poisson_diagnostics *found = NULL;
        for (int i = 0; i < NX; i++)
            top[i] = slope;
        assert_ok(plate, poisson_solve_again(plate));
        assert_ok(plate, poisson_get_diagnostics(plate, &found));
        assert_int_equal(found->inflow_count, 4);
        assert_string_equal(found->inflow_names[3], "y_max");
        assert_near(found->inflows[3], slope, 1e-9);
        assert_near(found->imbalance, 0, 1e-9);
        assert_near(found->probes[0], slope * found->probe_points[0][1], 1e-9);
        assert_near(found->error_max, slope - 1, 1e-9);
    }
    poisson_destroy(plate);
}

static void bad_arrays_are_refused(void **state) {
    (void)state;
    struct plane source = random_plane(4);
    const poisson_array array = plane_array(&source), turned = {.data = &source, .size = {NY, NX}};
    /* The direct method would not show that the field is kept: it ignores the first guess. */
    poisson_simulation *plate = solved_with("solver = { method = \"multigrid\"; };", &array);
    assert_refused(plate, poisson_get_field(plate, &turned), "17");
    assert_refused(plate, poisson_set_field(plate, "equation.source", &(poisson_array){0}), "NULL");
    source.at[4][5] = NAN;
    assert_refused(plate, poisson_solve_again(plate), "equation.source");
    assert_null(poisson_get_report(plate));
    source = random_plane(4);
    assert_ok(plate, poisson_solve_again(plate));
    assert_stopped(plate, POISSON_CONVERGED, 0);
    assert_ok(plate, poisson_set_field(plate, "equation.source", &turned));
    assert_refused(plate, poisson_solve(plate), "transpose");
    poisson_destroy(plate);
}

static void the_grid_is_known_before_set_up(void **state) {
    (void)state;
    poisson_simulation *plate = open_plate("grid = { centering = \"cell\"; x = [1, 18]; };");
    const poisson_grid *grid = NULL;
    const char *value = NULL;
    assert_ok(plate, poisson_get_grid(plate, &grid));
    assert_true(grid->dimensions == 2 && grid->size[2] == 1 && grid->part_size[1] == NY);
    assert_true(grid->origin[0] == 1.5 && grid->spacing[0] == 1);
    assert_ok(plate, poisson_get(plate, "grid.centering", &value));
    assert_contains(value, "cell");
    poisson_destroy(plate);
}

static void the_hosts_rounding_mode_is_kept_and_changes_nothing(void **state) {
    (void)state;
    const char *settings = "equation = { source = \"exp(x / 3) * y\"; conductivity = 0.7; };";
    poisson_simulation *nearest = open_plate(settings), *upward = open_plate("");
    assert_ok(nearest, poisson_solve(nearest));
    fesetround(FE_UPWARD);
    const bool failed = poisson_read_text(upward, settings) || poisson_solve(upward);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_ok(upward, failed);
    assert_int_equal(mode, FE_UPWARD);
    assert_same_field(nearest, upward);
    poisson_destroy(nearest);
    poisson_destroy(upward);
}

struct job {
    int number;
    poisson_code code;
    struct plane answer;
};

static void *do_job(void *context) {
    struct job *job = context;
    const poisson_array answer = plane_array(&job->answer);
    char text[512];
    snprintf(text, sizeof text,
             "grid = { size = [%d, %d]; }; kernel = { backend = \"%s\"; threads = 1; };"
             "equation = { source = \"sin(%d * x) + y\"; }; solver = { method = \"%s\"; };",
             NX, NY, test_backend_name(), job->number, job->number % 2 ? "multigrid" : "jacobi");
    for (int round = 0; round < 4 && job->code == POISSON_OK; round++) {
        poisson_simulation *plate = poisson_create();
        if (poisson_read_text(plate, text) || poisson_solve(plate) ||
            poisson_get_field(plate, &answer))
            job->code = POISSON_ERROR_MACHINE;
        poisson_destroy(plate);
    }
    return NULL;
}

static void separate_simulations_work_on_separate_threads(void **state) {
    (void)state;
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    struct job jobs[THREADS] = {0};
    for (int i = 0; i < THREADS; i++) {
        jobs[i].number = i;
        assert_int_equal(pthread_create(&threads[i], NULL, do_job, &jobs[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++) {
        struct job alone = {.number = i};
        do_job(&alone);
        assert_true(alone.code == POISSON_OK && jobs[i].code == POISSON_OK);
        assert_memory_equal(&alone.answer, &jobs[i].answer, sizeof alone.answer);
    }
}

int main(int argc, char **argv) {
    select_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layout_precision_and_memory_of_an_array_do_not_matter),
        cmocka_unit_test(arrays_that_change_in_place_are_read_anew),
        cmocka_unit_test(boundary_arrays_and_diagnostics_follow_each_solve),
        cmocka_unit_test(bad_arrays_are_refused),
        cmocka_unit_test(the_grid_is_known_before_set_up),
        cmocka_unit_test(the_hosts_rounding_mode_is_kept_and_changes_nothing),
        cmocka_unit_test(separate_simulations_work_on_separate_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
