/* Every built-in strategy against the reference.
 *
 *     test_conformance [cpu|cuda [STRATEGY|all [brief]]]
 *
 * `brief` suits compute-sanitizer: fewer cases, and no guard bands to hide a stray read.
 */
#include "support/support.h"

#include <stdio.h>
#include <string.h>

#include "cpu/team.h"
#include "strategies.h"
#include "verify/conformance.h"

enum { FAILURES_SHOWN = 40, MAX_TESTS = 16 };

static enum trial_effort effort = EFFORT_FULL;

static void show_failure(void *context, const char *text) {
    const struct conformance *check = context;
    if (check->failed <= FAILURES_SHOWN)
        fprintf(stderr, "%s: %s\n", check->strategy->name, text);
}

static void assert_conforms(struct backend *backend, const poisson_strategy *strategy,
                            enum trial_effort how_hard) {
    struct conformance check = {backend, strategy, .failures = {show_failure, &check}};
    struct error error = {0};
    const bool finished = conformance_run(&check, how_hard, &error);
    backend->type->close(backend);
    print_message("%s: %d passed, %d failed, %d declined\n", strategy->name, check.passed,
                  check.failed, check.declined);
    if (!finished)
        fail_msg("%s", error.message);
    assert_int_equal(check.failed, 0);
    assert_true(check.passed > 4 * check.declined);
}

static void gives_the_bits_of_the_reference(void **state) {
    assert_conforms(open_test_backend(), *state, effort);
}

/* A small cache makes many tiles of a small grid, and odd teams make uneven shares. */
static void conforms_on_other_processors(void **state) {
    for (int capability = CPU_PORTABLE; capability <= cpu_capability(); capability += CPU_AVX2) {
        struct error error;
        struct backend *backend = cpu_backend_open(capability == CPU_AVX2 ? 3 : 5, &error);
        assert_non_null(backend);
        backend->device.capability = capability;
        backend->device.shared_per_processor = backend->device.cache = 16384;
        assert_conforms(backend, *state, effort == EFFORT_FULL ? EFFORT_USUAL : effort);
    }
}

int main(int argc, char **argv) {
    select_backend(argc > 2 ? 2 : argc, argv);
    const char *only = argc > 2 && strcmp(argv[2], "all") != 0 ? argv[2] : NULL;
    if (argc > 3 && strcmp(argv[3], "brief") == 0)
        effort = EFFORT_BRIEF;

    struct CMUnitTest tests[MAX_TESTS];
    size_t count = 0;
    const poisson_strategy *strategy;
    for (int index = 0; count + 2 <= MAX_TESTS && (strategy = registry_at(NULL, index)); index++) {
        if (strategy->backend != test_backend() || (only && strcmp(only, strategy->name) != 0))
            continue;
        tests[count++] = (struct CMUnitTest){strategy->name, gives_the_bits_of_the_reference,
                                             .initial_state = (void *)strategy};
        if (strategy->backend == POISSON_CPU && strategy->create)
            tests[count++] = (struct CMUnitTest){strategy->name, conforms_on_other_processors,
                                                 .initial_state = (void *)strategy};
    }
    if (count == 0) {
        fprintf(stderr, "no such strategy on %s\n", test_backend_name());
        return 2;
    }
    return _cmocka_run_group_tests("conformance", tests, count, NULL, NULL);
}
