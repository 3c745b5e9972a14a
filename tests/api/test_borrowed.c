/* Arrays that the caller changes in place: the fingerprint, and the set-up that it causes. */
#include <stdlib.h>

#include "api/client.h"
#include "fingerprint.h"

/* Memory on the host, and its copy in the back end's. */
struct buffer {
    struct backend *backend;
    char *host, *copy;
    size_t bytes;
};

static uint64_t fingerprint_of(const struct buffer *buffer, poisson_array array, int64_t origin) {
    struct backend *backend = buffer->backend;
    const int64_t skipped = origin * (int64_t)precision_bytes(array.precision);
    backend->type->copy(backend, buffer->copy, buffer->host, buffer->bytes);
    array.data = buffer->copy + skipped;
    array.memory = backend->device.backend;
    uint64_t found[2] = {0, 0};
    for (int i = 0; i < 2; i++) {
        const int slices = i && array.memory == POISSON_CPU ? 5 : 1;
        for (int slice = 0; slice < slices; slice++) {
            struct array_fingerprint part = {backend, array.memory, 1 + 2 * i, .slice = slice,
                                             .slices = slices};
            fingerprint_add(&part, &array);
            found[i] += fingerprint_finish(&part);
        }
    }
    assert_int_equal(found[0], found[1]);
    return found[0];
}

/* Sizes, then strides, then the offset of the first value. */
static const int64_t layouts[][7] = {{7, 5, 0, 0, 0, 0, 0},     {1, 1, 1, 0, 0, 0, 3},
                                     {7, 5, 3, 1, 9, 50, 2},    {7, 5, 3, 15, 3, 1, 0},
                                     {7, 5, 3, -1, 7, -35, 76}, {7, 5, 3, 2, 0, 20, 1},
                                     {1, 9, 1, 4, -3, 4, 30},   {7, 5, 3, 1, 7, 40, 0},
                                     {301, 67, 1, 0, 0, 0, 0},  {263, 9, 8, 1, 270, -2500, 17500}};
enum { LAYOUTS = sizeof layouts / sizeof *layouts, ROOM = 301 * 67 + 9, FIRST_VALUES = 160 };

static void mark_values(const int64_t *layout, bool *belongs) {
    const bool dense = !layout[3] && !layout[4] && !layout[5];
    int64_t count = 0;
    for (int64_t z = 0; z < (layout[2] ? layout[2] : 1); z++)
        for (int64_t y = 0; y < layout[1]; y++)
            for (int64_t x = 0; x < layout[0]; x++)
                belongs[layout[6] +
                        (dense ? count++ : x * layout[3] + y * layout[4] + z * layout[5])] = true;
}

static void check_layout(const struct buffer *buffer, const int64_t *layout,
                         poisson_precision precision) {
    const poisson_array array = {.size = {layout[0], layout[1], layout[2]},
                                 .stride = {layout[3], layout[4], layout[5]},
                                 .precision = precision};
    const size_t width = precision_bytes(precision);
    bool belongs[ROOM] = {false};
    mark_values(layout, belongs);
    const uint64_t before = fingerprint_of(buffer, array, layout[6]);
    for (size_t at = 0; at < ROOM; at += at < FIRST_VALUES || at > ROOM - 120 ? 1 : 97) {
        char *byte = buffer->host + at * width + at % width;
        *byte ^= 1;
        assert_int_equal(fingerprint_of(buffer, array, layout[6]) != before, belongs[at]);
        *byte ^= 1;
    }
}

static void a_bit_shows_if_and_only_if_it_is_the_arrays(void **state) {
    (void)state;
    struct error error;
    struct backend *backend = open_test_backend();
    const size_t bytes = ROOM * sizeof(double);
    const struct buffer buffer = {backend, calloc(bytes, 1),
                                  backend_allocate(backend, bytes, &error), bytes};
    assert_true(buffer.host && buffer.copy);
    for (int i = 0; i < LAYOUTS; i++) {
        check_layout(&buffer, layouts[i], POISSON_FLOAT64);
        check_layout(&buffer, layouts[i], POISSON_FLOAT32);
    }
    assert_true(backend_wait(backend, &error));
    free(buffer.host);
    backend->type->release(backend, buffer.copy);
    backend->type->close(backend);
}

static int compare(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Sums that are linear in the position confuse shapes with the same area and centre. */
static void all_pairs_of_small_masks_differ(void **state) {
    (void)state;
    enum { CELLS = 8, PAIRS = 1 << 2 * CELLS };
    static uint64_t found[PAIRS];
    struct backend *backend = open_test_backend();
    for (int pair = 0; pair < PAIRS; pair++) {
        double masks[2][CELLS];
        struct array_fingerprint fingerprint = {backend, POISSON_CPU, .threads = 1, .slices = 1};
        for (int mask = 0; mask < 2; mask++) {
            for (int cell = 0; cell < CELLS; cell++)
                masks[mask][cell] = pair >> (mask * CELLS + cell) & 1;
            fingerprint_add(&fingerprint, &(poisson_array){.data = masks[mask], .size = {CELLS}});
        }
        found[pair] = fingerprint_finish(&fingerprint);
    }
    qsort(found, PAIRS, sizeof *found, compare);
    for (int pair = 1; pair < PAIRS; pair++)
        assert_true(found[pair] != found[pair - 1]);
    backend->type->close(backend);
}

static const char *const keys[] = {"equation.conductivity",   "equation.reaction",
                                   "equation.capacity",       "boundary.x_min.transfer",
                                   "boundary.x_max.transfer", "boundary.y_max.transfer",
                                   "regions.wire.where"};
enum { KEYS = sizeof keys / sizeof *keys };

static poisson_simulation *open_with(const char *key, struct plane *values) {
    const poisson_array array = plane_array(values);
    poisson_simulation *plate =
        open_plate("equation = { source = 1; }; time = { step = 1e-5; steps = 4; };"
                   "boundary = { all = { type = \"robin\"; transfer = 1; ambient = 2; }; };"
                   "regions = ({ name = \"wire\"; where = \"x == 0.5\"; value = 1; });");
    assert_ok(plate, poisson_set_field(plate, key, &array));
    return plate;
}

/* Positive, but for a region's shape, which is one column. */
static struct plane values_for(int key, int column) {
    struct plane plane = random_plane((uint64_t)column);
    for (int j = 0; j < NY; j++)
        for (int i = 0; i < NX; i++)
            plane.at[j][i] = key == KEYS - 1 ? i == column : 2 + plane.at[j][i];
    return plane;
}

static void a_change_in_place_acts_as_setting_the_key(void **state) {
    (void)state;
    for (int key = 0; key < KEYS; key++) {
        struct plane changing = values_for(key, 3), second = values_for(key, 5),
                     third = values_for(key, 9);
        const poisson_array last = plane_array(&third);
        poisson_simulation *plate = open_with(keys[key], &changing);
        poisson_simulation *told = open_with(keys[key], &second);
        assert_ok(plate, poisson_solve(plate));
        changing = second;
        assert_ok(plate, poisson_solve(plate));
        assert_ok(told, poisson_solve(told));
        assert_same_field(plate, told);

        changing = third;
        assert_ok(told, poisson_set_field(told, keys[key], &last));
        assert_ok(plate, poisson_advance(plate, 3));
        assert_ok(told, poisson_advance(told, 3));
        assert_stopped(plate, POISSON_COMPLETED, 7);
        assert_same_field(plate, told);
        poisson_destroy(plate);
        poisson_destroy(told);
    }
}

static int cancel_once(void *calls, const poisson_progress *progress) {
    (void)progress;
    return ++*(int *)calls == 1;
}

/* By then a GPU begins a solve on trust. */
static void a_change_after_many_solves_is_seen(void **state) {
    (void)state;
    enum { WIDTH = 700, HEIGHT = 400 };
    static double k[HEIGHT][WIDTH];
    const poisson_array array = {.data = k, .size = {WIDTH, HEIGHT}};
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        k[i / WIDTH][i % WIDTH] = 1;
    poisson_simulation *plate = open_plate(
        "grid = { size = [700, 400]; centering = \"cell\"; }; solver = { method = \"multigrid\"; };"
        "boundary = { all = { flux = 0; }; y_min = 0; y_max = 1; };");
    assert_ok(plate, poisson_set_field(plate, "equation.conductivity", &array));
    double resistance = 1;
    for (int row = 0; row < HEIGHT; row += 133) {
        for (int solve = 0; solve < 3; solve++)
            assert_ok(plate, poisson_solve(plate));
        for (int i = 0; i < WIDTH; i++)
            k[row][i] = 0.5;
        resistance += 1.0 / HEIGHT;
        const poisson_diagnostics *found = NULL;
        assert_ok(plate, poisson_solve(plate));
        assert_ok(plate, poisson_get_diagnostics(plate, &found));
        assert_true(fabs(found->inflows[3] * resistance - 1) < 1e-5);
    }
    for (int solve = 0; solve < 3; solve++)
        assert_ok(plate, poisson_solve(plate));
    int calls = 0;
    k[0][0] = 2;
    assert_ok(plate, poisson_on_progress(plate, cancel_once, &calls, 0));
    assert_ok(plate, poisson_solve(plate));
    assert_int_equal(poisson_get_report(plate)->status, POISSON_INTERRUPTED);
    assert_ok(plate, poisson_solve(plate));
    k[HEIGHT - 1][WIDTH - 1] = -1;
    assert_refused(plate, poisson_solve(plate), "equation.conductivity");
    poisson_destroy(plate);
}

static void a_bad_value_is_refused_and_the_run_kept(void **state) {
    (void)state;
    struct plane conductivity = values_for(0, 1), good = conductivity;
    poisson_simulation *plate = open_with(keys[0], &conductivity);
    poisson_simulation *unbroken = open_with(keys[0], &good);
    assert_ok(plate, poisson_initialise(plate));
    assert_ok(plate, poisson_advance(plate, 2));
    conductivity.at[4][4] = -1;
    assert_refused(plate, poisson_finish(plate), "equation.conductivity");
    conductivity = good;
    assert_ok(plate, poisson_finish(plate));
    assert_ok(unbroken, poisson_solve(unbroken));
    assert_same_field(plate, unbroken);
    poisson_destroy(plate);
    poisson_destroy(unbroken);
}

int main(int argc, char **argv) {
    select_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bit_shows_if_and_only_if_it_is_the_arrays),
        cmocka_unit_test(all_pairs_of_small_masks_differ),
        cmocka_unit_test(a_change_in_place_acts_as_setting_the_key),
        cmocka_unit_test(a_change_after_many_solves_is_seen),
        cmocka_unit_test(a_bad_value_is_refused_and_the_run_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
