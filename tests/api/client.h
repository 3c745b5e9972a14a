/* What the tests of the C API share. */
#ifndef TESTS_API_CLIENT_H
#define TESTS_API_CLIENT_H

#include "support/support.h"

#define assert_ok(simulation, call)                                                                \
    do {                                                                                           \
        if ((call) != POISSON_OK)                                                                  \
            fail_msg("%s: %s", #call, poisson_message(simulation));                                \
    } while (0)

#define assert_refused(simulation, call, words)                                                    \
    do {                                                                                           \
        assert_int_equal(call, POISSON_ERROR_INPUT);                                               \
        assert_contains(poisson_message(simulation), words);                                       \
    } while (0)

enum { NX = 17, NY = 13, POINTS = NX * NY };

/* A field of the grid that open_plate() gives. */
struct plane {
    double at[NY][NX];
};

static inline poisson_array plane_array(struct plane *plane) {
    return (poisson_array){.data = plane, .size = {NX, NY}};
}

/* A simulation of NX x NY nodes on the back end under test, with these settings on top. */
static inline poisson_simulation *open_plate(const char *settings) {
    poisson_simulation *simulation = poisson_create();
    assert_ok(simulation, poisson_set_numbers(simulation, "grid.size", (double[]){NX, NY}, 2));
    assert_ok(simulation, poisson_set(simulation, "kernel.backend", test_backend_name()));
    assert_ok(simulation, poisson_read_text(simulation, settings));
    return simulation;
}

static inline struct plane field_of(poisson_simulation *simulation) {
    struct plane plane;
    const poisson_array array = plane_array(&plane);
    assert_ok(simulation, poisson_get_field(simulation, &array));
    return plane;
}

static inline void assert_same_field(poisson_simulation *one, poisson_simulation *other) {
    const struct plane first = field_of(one), second = field_of(other);
    assert_memory_equal(&first, &second, sizeof first);
}

static inline void assert_stopped(const poisson_simulation *simulation, poisson_status status,
                                  int64_t iterations) {
    const poisson_report *report = poisson_get_report(simulation);
    assert_non_null(report);
    assert_string_equal(poisson_status_name(report->status), poisson_status_name(status));
    assert_int_equal(report->iterations, iterations);
}

static inline struct plane random_plane(uint64_t seed) {
    struct plane plane;
    for (int j = 0; j < NY; j++)
        for (int i = 0; i < NX; i++)
            plane.at[j][i] = (float)random_real(&seed, -1, 1);
    return plane;
}

#endif
