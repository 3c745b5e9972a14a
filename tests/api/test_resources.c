/* What the library allocates, that it gives all of it back, and that it survives not getting it. */
#include <stdlib.h>
#include <unistd.h>

#include "api/allocations.h"
#include "api/client.h"

static const char *const problems[] = {
    "solver = { tolerance = 0.1; };",
    "solver = { method = \"multigrid\"; precision = \"float32\"; tolerance = 1e-3; };"
    "equation = { conductivity = \"1 + x\"; };"
    "regions = ({ name = \"wire\"; where = \"abs(x - 0.5) < 0.1\"; value = 1; });",
    "solver = { method = \"multigrid\"; }; equation = { remove_mean = true; };"
    "boundary = { all = { type = \"periodic\"; }; };",
    "time = { scheme = \"explicit\"; end = 0.003; };"
    "equation = { capacity = \"1 + y\"; }; boundary = { all = \"t\"; };",
    "time = { scheme = \"crank_nicolson\"; step = 1e-3; steps = 2; };"};
enum { PROBLEMS = sizeof problems / sizeof *problems };

/* Two solves with other data, of every kind that needs no set-up. */
static void solve_again(poisson_simulation *plate, bool has_sides, int round) {
    static struct plane source, guess, answer;
    const poisson_array arrays[] = {plane_array(&source), plane_array(&guess),
                                    plane_array(&answer)};
    source = random_plane(10 + round);
    guess = random_plane(20 + round);
    assert_ok(plate, poisson_set_field(plate, "equation.source", &arrays[0]));
    if (has_sides)
        assert_ok(plate, poisson_set_number(plate, "boundary.all", 2 + round));
    assert_ok(plate, poisson_solve_again(plate));
    assert_true(poisson_get_report(plate)->iterations > 0);
    assert_ok(plate, poisson_get_field(plate, &arrays[2]));
    assert_ok(plate, poisson_set_field(plate, "equation.initial", &arrays[1]));
    assert_ok(plate, poisson_set_number(plate, "solver.tolerance", 0.01 + 0.001 * round));
    assert_ok(plate, poisson_solve(plate));
}

static void solving_again_allocates_nothing(void **state) {
    (void)state;
    for (int i = 0; i < PROBLEMS; i++) {
        struct plane source = random_plane(1), reaction = {{{0}, {0, 1}}};
        const poisson_array array = plane_array(&source), coefficient = plane_array(&reaction);
        poisson_simulation *plate = open_plate(problems[i]);
        assert_ok(plate, poisson_set_field(plate, "equation.source", &array));
        if (i == 1)
            assert_ok(plate, poisson_set_field(plate, "equation.reaction", &coefficient));
        allocations_watch(0);
        assert_ok(plate, poisson_solve(plate));
        assert_true(allocations_unwatch() > 0);
        /* The CUDA runtime is linked into the library, and may allocate at a kernel's first launch.
         */
        if (test_backend() == POISSON_CUDA)
            solve_again(plate, i < 2, 0);
        allocations_watch(0);
        solve_again(plate, i < 2, 1);
        assert_int_equal(allocations_unwatch(), 0);
        poisson_destroy(plate);
    }
}

static void run_rounds(int rounds) {
    for (int round = 0; round < rounds; round++) {
        const char *json = NULL;
        poisson_simulation *plate = open_plate(problems[round % PROBLEMS]);
        assert_ok(plate, poisson_set_number(plate, "equation.source", round + 1));
        assert_ok(plate, poisson_solve(plate));
        assert_ok(plate, poisson_get_json(plate, &json));
        poisson_destroy(plate);
    }
}

/* Other tests may be using the card, so wait for them to give back what they hold. */
static bool memory_returns(struct backend *backend, size_t level) {
    for (int second = 0; second < 120; second++) {
        if (backend->type->available(backend) >= level)
            return true;
        sleep(1);
    }
    return false;
}

/* A leak grows the heap in every batch of rounds. The CUDA driver's caches do not. */
static void a_thousand_rounds_leak_nothing(void **state) {
    (void)state;
    enum { BATCHES = 10, ROUNDS = 100 };
    struct backend *backend = open_test_backend();
    run_rounds(2 * PROBLEMS); /* Kernels are loaded when they are first used. */
    const size_t device = backend->type->available(backend);
    int growing = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        const size_t heap = heap_bytes();
        run_rounds(ROUNDS);
        growing += heap_bytes() >= heap + ROUNDS / PROBLEMS * sizeof(double);
    }
    assert_true(growing < BATCHES);
    assert_true(test_backend() == POISSON_CPU || memory_returns(backend, device));
    backend->type->close(backend);
}

static bool configure(poisson_simulation *plate, const char *problem) {
    return !(poisson_read_text(plate, problem) ||
             poisson_read_text(plate, "equation = { source = \"x - y\"; exact = 0; };"
                                      "output = { probes = ([0.5, 0.5]); };") ||
             poisson_set_numbers(plate, "grid.size", (double[]){NX, NY}, 2) ||
             poisson_set(plate, "kernel.backend", test_backend_name()));
}

static bool solve_and_ask(poisson_simulation *plate) {
    const poisson_plan *plan = NULL;
    const char *text = NULL;
    return !(poisson_check(plate, &plan) || poisson_advance(plate, 1) ||
             poisson_set(plate, "kernel.strategy", "per_row") || poisson_finish(plate) ||
             poisson_set(plate, "kernel.strategy", NULL) || poisson_get_json(plate, &text) ||
             poisson_get(plate, "grid.size", &text));
}

static bool write_and_resume(poisson_simulation *plate) {
    const struct test_path checkpoint = scratch_path("run.h5");
    unlink(checkpoint.text); /* Otherwise each round would leave a backup of it. */
    if (poisson_set(plate, "output.files", scratch_path("u.npy").text) ||
        poisson_set(plate, "output.history", scratch_path("history.csv").text) ||
        poisson_set_number(plate, "output.every", 2))
        return false;
#ifdef HAVE_HDF5
    if (poisson_set(plate, "output.checkpoint", checkpoint.text) || poisson_initialise(plate) ||
        poisson_advance(plate, 1) || poisson_write_outputs(plate) ||
        poisson_resume(plate, checkpoint.text))
        return false;
    return !poisson_finish(plate);
#else
    (void)checkpoint;
    return !poisson_solve(plate);
#endif
}

/* Whatever failed, the same simulation must then give the answer of one that never did. */
static void fail_each_allocation(const char *problem, bool (*use)(poisson_simulation *)) {
    struct plane expected;
    for (long failing = 0, asked = 0; failing <= asked; failing++) {
        allocations_watch(failing);
        poisson_simulation *plate = poisson_create();
        const bool worked = configure(plate, problem) && use(plate);
        const long count = allocations_unwatch();
        if (failing == 0) {
            assert_ok(plate, !worked);
            asked = count;
            expected = field_of(plate);
        } else if (!worked) {
            assert_contains(poisson_message(plate), "memory");
        }
        if (plate && !worked)
            assert_ok(plate, !configure(plate, problem) || !use(plate));
        const struct plane answer = plate ? field_of(plate) : expected;
        assert_memory_equal(&answer, &expected, sizeof answer);
        poisson_destroy(plate);
    }
}

static void each_allocation_can_fail(void **state) {
    (void)state;
    for (int i = 0; i < PROBLEMS; i++)
        fail_each_allocation(problems[i], solve_and_ask);
    fail_each_allocation(problems[PROBLEMS - 1], write_and_resume);
}

int main(int argc, char **argv) {
    /* glibc counts the freed blocks in its thread cache as in use, so start again without that. */
    if (!getenv("GLIBC_TUNABLES") &&
        setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1) == 0)
        execv("/proc/self/exe", argv);
    select_backend(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(solving_again_allocates_nothing),
                                       cmocka_unit_test(a_thousand_rounds_leak_nothing)};
    /* The CUDA runtime's allocations cannot be told from ours, and must not fail. */
    const struct CMUnitTest on_cpu[] = {cmocka_unit_test(each_allocation_can_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (test_backend() == POISSON_CPU ? cmocka_run_group_tests(on_cpu, NULL, NULL) : 0);
}
