/* On the CPU, multigrid gives the same bits in every instruction set that this processor has. */
#include "support/support.h"

#include <stdlib.h>

#include "api/simulation.h"
#include "cpu/team.h"

enum { THREADS = 2 };

struct sample {
    int size[3];
    const char *precision, *conductivity;
};

static size_t points_of(const struct sample *sample) {
    return (size_t)sample->size[0] * (size_t)sample->size[1] * (size_t)sample->size[2];
}

/* The field after three cycles, to be freed. */
static double *solve_with(const struct sample *sample, int capability) {
    const int *size = sample->size, dimensions = size[2] > 1 ? 3 : 2;
    struct error error;
    struct backend *backend = cpu_backend_open(THREADS, &error);
    double *field = calloc(points_of(sample), sizeof *field);
    poisson_simulation *simulation = poisson_create();
    assert_true(backend && field && simulation);
    backend->device.capability = capability;
    simulation->backend = backend;
    const poisson_array array = {.data = field, .size = {size[0], size[1], size[2]}};
    if (poisson_read_text(simulation,
                          "equation = { source = \"sin(9*x) + y\"; };"
                          "solver = { method = \"multigrid\"; tolerance = 0; max_iterations = 3; };"
                          "kernel = { backend = \"cpu\"; };") ||
        poisson_set_numbers(simulation, "grid.size", (double[]){size[0], size[1], size[2]},
                            dimensions) ||
        poisson_set(simulation, "solver.precision", sample->precision) ||
        poisson_set(simulation, "equation.conductivity", sample->conductivity) ||
        poisson_set_number(simulation, "kernel.threads", THREADS) || poisson_solve(simulation) ||
        poisson_get_field(simulation, &array))
        fail_msg("%s", poisson_message(simulation));
    assert_int_equal(simulation->backend->device.capability, capability);
    poisson_destroy(simulation);
    return field;
}

static void assert_same_bits(const struct sample *sample) {
    const size_t points = points_of(sample);
    double *portable = solve_with(sample, CPU_PORTABLE);
    assert_true(portable[points / 2] != 0);
    for (int capability = CPU_AVX2; capability <= cpu_capability(); capability += CPU_AVX2) {
        double *field = solve_with(sample, capability);
        assert_memory_equal(field, portable, points * sizeof *field);
        free(field);
    }
    free(portable);
}

static void cycles_give_the_same_bits(void **state) {
    (void)state;
    static const char *const precisions[] = {"float64", "float32"};
    static const char *const materials[] = {"1", "1+x*y", "sin(90*x*y)>0?1e3:1"};
    for (int precision = 0; precision < 2; precision++)
        for (int material = 0; material < 3; material++) {
            /* Long rows have loops of their own. */
            assert_same_bits(
                &(struct sample){{701, 67, 1}, precisions[precision], materials[material]});
            assert_same_bits(
                &(struct sample){{83, 21, 19}, precisions[precision], materials[material]});
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cycles_give_the_same_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
