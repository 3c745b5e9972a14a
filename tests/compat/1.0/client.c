/* A program of release 1.0. Its problem has the solution `scale * x (1 - x)`. */
#include <math.h>
#include <poisson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NX = 9, NY = 5 };

#define EXPECT(condition) expect(simulation, condition, #condition)
#define CALL(function, ...) EXPECT(poisson_##function(simulation, __VA_ARGS__) == POISSON_OK)

static void expect(poisson_simulation *simulation, int holds, const char *text) {
    if (holds)
        return;
    fprintf(stderr, "not so: %s\n%s\n", text, poisson_message(simulation));
    exit(1);
}

static void describe(poisson_simulation *simulation, const char *backend) {
    const double size[] = {NX, NY};
    const char *method = NULL;
    CALL(read_text, "boundary = { all = 0; y_min = { type = \"periodic\"; };"
                    "y_max = { type = \"periodic\"; }; };");
    CALL(set_numbers, "grid.size", size, 2);
    CALL(set_number, "solver.tolerance", 1e-12);
    CALL(set, "kernel.backend", backend);
    CALL(set, "output.probes", "([0.5, 0.2])");
    CALL(get, "solver.method", &method);
    EXPECT(strcmp(method, "jacobi") == 0);
    EXPECT(poisson_set(simulation, "solver.tolerence", "1") == POISSON_ERROR_INPUT);
}

static void expect_solution(poisson_simulation *simulation, double scale) {
    float transposed[NX][NY] = {{0}};
    const poisson_array field = {transposed, {NX, NY}, {NY, 1}, POISSON_FLOAT32, POISSON_CPU};
    const poisson_grid *grid = NULL;
    const poisson_diagnostics *figures = NULL;
    CALL(get_field, &field);
    CALL(get_grid, &grid);
    CALL(get_diagnostics, &figures);
    for (int i = 0; i < NX; i++) {
        const double x = grid->origin[0] + i * grid->spacing[0];
        EXPECT(fabs(transposed[i][3] - scale * x * (1 - x)) < 1e-6);
    }
    EXPECT(poisson_get_report(simulation)->status == POISSON_CONVERGED);
    EXPECT(figures->probe_count == 1 && fabs(figures->probes[0] - scale / 4) < 1e-9);
    EXPECT(strcmp(figures->inflow_names[0], "x_min") == 0);
    EXPECT(fabs(figures->inflows[0] + scale) < 1e-9);
}

static void fill(double *values, double value) {
    for (int i = 0; i < NX * NY; i++)
        values[i] = value;
}

static int cancel(void *context, const poisson_progress *progress) {
    (void)context;
    return progress->iterations > 0;
}

int main(int argc, char **argv) {
    double values[NX * NY];
    const poisson_array source = {.data = values, .size = {NX, NY}};
    poisson_simulation *simulation = poisson_create();
    describe(simulation, argc > 1 ? argv[1] : "cpu");
    CALL(set_field, "equation.source", &source);

    fill(values, 2);
    EXPECT(poisson_solve(simulation) == POISSON_OK);
    expect_solution(simulation, 1);
    fill(values, 6);
    EXPECT(poisson_solve_again(simulation) == POISSON_OK);
    expect_solution(simulation, 3);

    EXPECT(poisson_initialise(simulation) == POISSON_OK);
    CALL(advance, 7);
    EXPECT(poisson_get_report(simulation)->iterations == 7);
    EXPECT(poisson_finish(simulation) == POISSON_OK);
    expect_solution(simulation, 3);

    CALL(read_text, "solver = { tolerance = 0; max_iterations = 1000000000; };");
    CALL(on_progress, cancel, NULL, 0);
    EXPECT(poisson_solve(simulation) == POISSON_OK);
    EXPECT(strcmp(poisson_status_name(poisson_get_report(simulation)->status), "interrupted") == 0);

    poisson_destroy(simulation);
    puts("all is well");
    return 0;
}
