/* What a repeated multigrid solve costs beyond `seconds.solve`, as a projection loop would call it:
 * a new source from the back end's memory, the solve, and the answer back into that memory.
 *
 *     tests/bench/repeated [cpu | cuda] [points along a side]
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "support/support.h"

enum { WARM_ROUNDS = 5, ROUNDS = 101 };

static void require(bool condition, const char *message) {
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

static poisson_array random_array(struct backend *backend, int side, uint64_t seed) {
    struct error error = {0};
    const size_t points = (size_t)side * (size_t)side, bytes = points * sizeof(double);
    double *values = allocate(points, sizeof *values, &error);
    void *memory = backend_allocate(backend, bytes, &error);
    require(values && memory, error.message);
    for (size_t i = 0; i < points; i++)
        values[i] = random_real(&seed, -1, 1);
    require(backend_fetch(backend, memory, values, bytes, &error), error.message);
    free(values);
    return (poisson_array){.data = memory, .size = {side, side}, .memory = test_backend()};
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_times(const char *name, double seconds[ROUNDS]) {
    qsort(seconds, ROUNDS, sizeof *seconds, ascending);
    printf("%-20s median %.3f ms, from %.3f to %.3f\n", name, 1e3 * seconds[ROUNDS / 2],
           1e3 * seconds[0], 1e3 * seconds[ROUNDS - 1]);
}

/* `arrays` are two sources that take turns, and the answer. */
static void time_rounds(poisson_simulation *box, struct backend *backend,
                        const poisson_array arrays[3]) {
    double solve[ROUNDS], beyond[ROUNDS];
    for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
        const double start = clock_seconds();
        require(!poisson_set_field(box, "equation.source", &arrays[round & 1]) &&
                    !poisson_solve(box) && !poisson_get_field(box, &arrays[2]),
                poisson_message(box));
        backend->type->finish(backend);
        const double seconds = clock_seconds() - start;
        const poisson_report *report = poisson_get_report(box);
        require(report->status == POISSON_CONVERGED, report->explanation);
        if (round >= 0) {
            solve[round] = report->seconds_solve;
            beyond[round] = seconds - report->seconds_solve;
        }
    }
    print_times("seconds.solve", solve);
    print_times("over seconds.solve", beyond);
}

int main(int argc, char **argv) {
    select_backend(argc > 2 ? 2 : argc, argv);
    const int side = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1025;
    require(side >= 3, "a side needs at least 3 points");
    struct backend *backend = open_test_backend();
    const poisson_array arrays[] = {random_array(backend, side, 1), random_array(backend, side, 2),
                                    random_array(backend, side, 3)};
    poisson_simulation *box = poisson_create();
    require(!poisson_read_text(box, "solver = { method = \"multigrid\"; tolerance = 1e-8; };") &&
                !poisson_set_numbers(box, "grid.size", (double[]){side, side}, 2) &&
                !poisson_set(box, "kernel.backend", test_backend_name()) &&
                !poisson_set_stream(box, backend->stream),
            poisson_message(box));
    printf("%d x %d on %s\n", side, side, backend->device.name);
    time_rounds(box, backend, arrays);
    poisson_destroy(box);
    for (int i = 0; i < 3; i++)
        backend->type->release(backend, arrays[i].data);
    backend->type->close(backend);
    return 0;
}
