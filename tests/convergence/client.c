#include "client.h"

#include <stdio.h>
#include <stdlib.h>

const char *const side_keys[6] = {"boundary.x_min", "boundary.x_max", "boundary.y_min",
                                  "boundary.y_max", "boundary.z_min", "boundary.z_max"};

void check_ok(poisson_simulation *simulation, poisson_code code, const char *file, int line) {
    if (code != POISSON_OK)
        fail_msg("%s:%d: %s", file, line, poisson_message(simulation));
}

static char *formatted(const char *format, va_list arguments) {
    char *text = NULL;
    assert_true(vasprintf(&text, format, arguments) >= 0);
    return text;
}

poisson_simulation *problem_from(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    poisson_simulation *simulation = poisson_create();
    assert_ok(simulation, poisson_read_text(simulation, text));
    assert_ok(simulation, poisson_set(simulation, "kernel.backend", test_backend_name()));
    free(text);
    return simulation;
}

void set_key(poisson_simulation *simulation, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    assert_ok(simulation, poisson_set(simulation, key, text));
    free(text);
}

const poisson_report *solve(poisson_simulation *simulation) {
    assert_ok(simulation, poisson_solve(simulation));
    const poisson_report *report = poisson_get_report(simulation);
    assert_non_null(report);
    if (report->status != POISSON_CONVERGED && report->status != POISSON_COMPLETED)
        fail_msg("%s: %s", poisson_status_name(report->status), report->explanation);
    return report;
}

const poisson_diagnostics *diagnostics_of(poisson_simulation *simulation) {
    const poisson_diagnostics *diagnostics = NULL;
    assert_ok(simulation, poisson_get_diagnostics(simulation, &diagnostics));
    assert_non_null(diagnostics);
    return diagnostics;
}

double *field_of(poisson_simulation *simulation, size_t *count) {
    const poisson_grid *grid = NULL;
    assert_ok(simulation, poisson_get_grid(simulation, &grid));
    assert_non_null(grid);
    *count = (size_t)(grid->size[0] * grid->size[1] * grid->size[2]);
    double *values = calloc(*count, sizeof *values);
    assert_non_null(values);
    const poisson_array array = {.data = values,
                                 .size = {grid->size[0], grid->size[1], grid->size[2]}};
    assert_ok(simulation, poisson_get_field(simulation, &array));
    return values;
}

void assert_same_solution(poisson_simulation *first, poisson_simulation *second) {
    assert_int_equal(solve(first)->iterations, solve(second)->iterations);
    size_t count, other_count;
    double *u = field_of(first, &count), *other = field_of(second, &other_count);
    assert_int_equal(count, other_count);
    assert_memory_equal(u, other, count * sizeof *u);
    free(u);
    free(other);
    poisson_destroy(first);
    poisson_destroy(second);
}
