/* A back end gives a formula the very bits that the host gives it point by point. */
#include "assemble/boxes.h"
#include "assemble/programs.h"
#include "formula/formulas.h"
#include "interpreter/sample.h"

enum { MOST_POINTS = 1 << 17, LONGEST_AXIS = 1024 };
#define UNTOUCHED 12345.0

struct workbench {
    struct backend *backend;
    struct program_store *store;
    struct field field;
    double positions[3][LONGEST_AXIS], values[MOST_POINTS];
    double *memory; /* For both of those, on the back end. */
};

static int set_up(void **state) {
    struct error error;
    struct workbench *bench = *state = calloc(1, sizeof *bench);
    assert_non_null(bench);
    bench->backend = open_test_backend();
    bench->backend->type->enter(bench->backend, NULL);
    bench->store = program_store_create(bench->backend, &error);
    bench->memory =
        backend_allocate(bench->backend, sizeof bench->positions + sizeof bench->values, &error);
    return !bench->store || !bench->memory;
}

static int tear_down(void **state) {
    struct workbench *bench = *state;
    program_store_destroy(bench->store);
    bench->backend->type->release(bench->backend, bench->memory);
    bench->backend->type->leave(bench->backend, NULL);
    bench->backend->type->close(bench->backend);
    free(bench);
    return 0;
}

/* Samples a box into an array that is wider by one point on each side, and frees the formula. */
static void check_box(struct workbench *bench, struct formula *formula, poisson_box box) {
    struct error error;
    struct backend *backend = bench->backend;
    poisson_box wider = box;
    wider.lo[0]--;
    wider.hi[0]++;
    const size_t bytes = (size_t)box_points(wider) * sizeof(double);
    double *values = bench->memory + 3 * LONGEST_AXIS;
    assert_true(box_points(wider) <= MOST_POINTS);
    for (int64_t i = 0; i < box_points(wider); i++)
        bench->values[i] = UNTOUCHED;
    backend->type->copy(backend, values, bench->values, bytes);
    backend->type->copy(backend, bench->memory, bench->positions, sizeof bench->positions);

    struct sample_formula_args args = {.time = 0.375, .to = view_packed(values, wider)};
    for (int axis = 0; axis < 3; axis++) {
        args.position[axis].values =
            (struct array){bench->memory + axis * LONGEST_AXIS, POISSON_FLOAT64};
        args.position[axis].stride[axis] = 1;
    }
    bench->field.formula = formula;
    assert_true(program_store_get(bench->store, &bench->field, &args.program, &error));
    run_sample_formula(backend, box, &args);
    if (!backend_fetch(backend, bench->values, values, bytes, &error))
        fail_msg("%s", error.message);

    const double *value = bench->values;
    for (int z = box.lo[2]; z < box.hi[2]; z++)
        for (int y = box.lo[1]; y < box.hi[1]; y++)
            for (int x = wider.lo[0]; x < wider.hi[0]; x++, value++) {
                const double at[] = {bench->positions[0][x], bench->positions[1][y],
                                     bench->positions[2][z], args.time};
                const double wanted =
                    box_contains(&box, x, y, z) ? formula_value(formula, at) : UNTOUCHED;
                if (!same_bits(*value, wanted))
                    fail_msg("%s at (%a, %a, %a) is %a, not %a", formula_text(formula), at[0],
                             at[1], at[2], *value, wanted);
            }
    formula_free(formula);
}

/* With `extreme`, they are of every size. */
static void place_points(struct workbench *bench, uint64_t *seed, bool extreme) {
    static const double special[] = {0, -0.0, 1, -1, 0.5, 2, 1e-310, INFINITY, -INFINITY, NAN};
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < LONGEST_AXIS; i++) {
            const double usual = random_real(seed, -3, 3);
            const double choices[] = {RANDOM_ITEM(seed, special),
                                      ldexp(usual, random_integer(seed, -1070, 1020)),
                                      ldexp(usual, random_integer(seed, -8, 8)), usual};
            bench->positions[axis][i] = extreme ? RANDOM_ITEM(seed, choices) : usual;
        }
}

static void every_function_agrees_on_arguments_of_every_size(void **state) {
    uint64_t seed = 1;
    for (int extreme = 0; extreme < 2; extreme++)
        for (const struct lexeme *word = formula_words; word->text; word++) {
            if (word->kind != TOKEN_FUNCTION)
                continue;
            char text[32];
            snprintf(text, sizeof text, word->arguments == 1 ? "%s(x*y)" : "%s(x, y)", word->text);
            place_points(*state, &seed, extreme);
            check_box(*state, compile(text), (poisson_box){{1, 0, 0}, {201, 40, 1}});
        }
}

static void random_formulas_agree_on_boxes_of_every_shape(void **state) {
    static const int sizes[][3] = {{1, 1, 1}, {1, 150, 2}, {7, 5, 3},  {8, 1, 1},
                                   {9, 3, 5}, {129, 2, 1}, {30, 1, 7}, {0, 4, 4}};
    uint64_t seed = 2;
    for (int trial = 0; trial < 1000; trial++) {
        const int *size = RANDOM_ITEM(&seed, sizes);
        if (trial % 50 == 0)
            place_points(*state, &seed, trial % 100);
        check_box(*state, random_formula(NULL, &seed, 1 + trial % 6),
                  (poisson_box){{3, 2, 1}, {3 + size[0], 2 + size[1], 1 + size[2]}});
    }
}

static void tiles_of_many_rows_agree(void **state) {
    uint64_t seed = 3;
    place_points(*state, &seed, false);
    check_box(*state, compile("exp(-100*((x - 0.5 - t)^2 + (y - 0.5)^2)) + z"),
              (poisson_box){{1, 0, 0}, {301, 143, 3}});
    check_box(*state, compile("x*sin(y) + x*z"), (poisson_box){{1, 0, 0}, {9, 131, 100}});
}

/* The first factors are more terms than are lifted, and each of the second is read twice. */
static void formulas_that_fill_the_registers_agree(void **state) {
    uint64_t seed = 4;
    place_points(*state, &seed, false);
    for (int count = 2; count < 24; count++) {
        struct error error;
        struct draft draft;
        assert_true(draft_open(&draft, &error));
        for (int i = 0; i < 2 * count; i++)
            fprintf(draft.stream, "sin(%d*%c)*cos(x*y + %d) + ", i + 2, "xy"[i % 2], i % count);
        fputs("t", draft.stream);
        check_box(*state, compile_draft(&draft), (poisson_box){{1, 0, 0}, {131, 6, 1}});
    }
}

int main(int argc, char **argv) {
    select_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_agrees_on_arguments_of_every_size),
        cmocka_unit_test(random_formulas_agree_on_boxes_of_every_shape),
        cmocka_unit_test(tiles_of_many_rows_agree),
        cmocka_unit_test(formulas_that_fill_the_registers_agree),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
