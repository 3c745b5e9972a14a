/* Finding, adding and choosing strategies. */
#include "support/support.h"

#include <stdio.h>
#include <string.h>

#include "conformance/plugins/plain.h"
#include "cpu/machine.h"
#include "strategies.h"

static void finds_a_name_however_it_is_spelt(void **state) {
    (void)state;
    const poisson_strategy *found;
    struct error error;
    assert_true(registry_find(NULL, "Per-ROW", POISSON_CPU, &found, &error));
    assert_ptr_equal(found, &cpu_per_row);
    assert_true(registry_find(NULL, "AUTO", POISSON_CPU, &found, &error));
    assert_null(found);
    assert_false(registry_find(NULL, "per_ro", POISSON_CPU, &found, &error));
    assert_int_equal(error.code, POISSON_ERROR_INPUT);
    assert_contains(error.message, "auto, per_row, per_entry, tiled, fused");
}

static void keeps_added_strategies_to_their_back_end(void **state) {
    (void)state;
    struct registry registry = {0};
    poisson_strategy table = PLAIN_TABLE("mine", plain_relax);
    const poisson_strategy *found;
    struct error error;
    table.backend = POISSON_CUDA;
    assert_true(registry_add(&registry, &table, &error));
    assert_false(registry_find(&registry, "mine", POISSON_CPU, &found, &error));
    assert_contains(error.message, "kernel.backend = \"cuda\"");
    table.backend = POISSON_CPU;
    assert_true(registry_add(&registry, &table, &error));
    assert_true(registry_find(&registry, "mine", POISSON_CPU, &found, &error));
    assert_false(registry_add(&registry, &table, &error));
    assert_contains(error.message, "\"mine\" is taken on cpu");
    registry_close(&registry);
    assert_false(registry_find(&registry, "mine", POISSON_CPU, &found, &error));
}

static bool always(void *plan, int sweeps) {
    (void)plan, (void)sweeps;
    return true;
}

static void assert_table_refused(poisson_strategy table, const char *words) {
    struct registry registry = {0};
    struct error error;
    assert_false(registry_add(&registry, &table, &error));
    assert_int_equal(error.code, POISSON_ERROR_INPUT);
    assert_contains(error.message, words);
}

static void refuses_incomplete_tables(void **state) {
    (void)state;
    assert_table_refused((poisson_strategy){.name = "unsized"}, ".size");
    assert_table_refused((poisson_strategy)PLAIN_TABLE(NULL, plain_relax), "needs a name");
    assert_table_refused((poisson_strategy)PLAIN_TABLE("a\"b", plain_relax), "needs a name");
    assert_table_refused((poisson_strategy)PLAIN_TABLE("auto", plain_relax), "is taken");
    assert_table_refused((poisson_strategy)PLAIN_TABLE("idle", NULL), "no `relax`");
    poisson_strategy table = PLAIN_TABLE("boastful", plain_relax);
    table.fuses_transfers = always;
    assert_table_refused(table, "`descend` and `ascend`");
}

static void refuses_a_table_of_another_release(void **state) {
    (void)state;
    poisson_strategy table = PLAIN_TABLE("other", plain_relax);
    table.size = offsetof(poisson_strategy, takes_long_passes);
    assert_table_refused(table, "rebuild it");
    table.size = sizeof table + sizeof(void *);
    assert_table_refused(table, "rebuild it");
}

static void adds_nothing_of_a_refused_plugin(void **state) {
    (void)state;
    struct registry registry = {0};
    struct error error;
    assert_false(registry_load(
        &registry, build_path("tests/conformance/plugins/.libs/taken_name.so").text, &error));
    assert_contains(error.message, "\"Per-Row\" is taken");
    assert_null(registry.added);
}

static void collect(void *context, const char *text) {
    struct error *notes = context;
    const size_t used = strlen(notes->message);
    snprintf(notes->message + used, sizeof notes->message - used, "%s\n", text);
}

static poisson_request request_with(int width, int height, int depth) {
    return (poisson_request){.device = machine_describe(2),
                             .dimensions = 2,
                             .points = {500, 500, 1},
                             .block = {width, height, width > 0},
                             .depth = depth,
                             .max_sweeps = 6};
}

static void notes_what_it_does_not_use(void **state) {
    (void)state;
    struct error heard = {0}, error;
    const struct notes notes = {collect, &heard};
    const poisson_request request = request_with(16, 4, 9);
    struct plan plan;
    assert_true(plan_choose(&plan, &cpu_per_row, &request, &notes, &error));
    assert_int_equal(plan.offer.block[0], 64);
    assert_string_equal(heard.message, "kernel.depth is not used by the strategy per_row\n");
    assert_true(plan_choose(&plan, NULL, &request, &notes, &error));
    assert_ptr_equal(plan.strategy, &cpu_fused);
    assert_contains(heard.message, "kernel.block is not used by the strategy fused");
    assert_contains(heard.message, "kernel.depth is reduced from 9 to 6");
}

static bool offers_nothing(const poisson_request *request, poisson_offer *offer) {
    (void)request, (void)offer;
    return true;
}

static void refuses_a_named_strategy_that_cannot_serve(void **state) {
    (void)state;
    const poisson_request request = request_with(64, 32, 0);
    struct plan plan;
    struct error error;
    assert_false(plan_choose(&plan, &cpu_tiled, &request, NULL, &error));
    assert_contains(error.message, "tiled declines: a block of 2048 threads");
    poisson_strategy table = PLAIN_TABLE("mute", plain_relax);
    table.query = offers_nothing;
    assert_false(plan_choose(&plan, &table, &request, NULL, &error));
    assert_contains(error.message, "offers depth 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_a_name_however_it_is_spelt),
        cmocka_unit_test(keeps_added_strategies_to_their_back_end),
        cmocka_unit_test(refuses_incomplete_tables),
        cmocka_unit_test(refuses_a_table_of_another_release),
        cmocka_unit_test(adds_nothing_of_a_refused_plugin),
        cmocka_unit_test(notes_what_it_does_not_use),
        cmocka_unit_test(refuses_a_named_strategy_that_cannot_serve)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
