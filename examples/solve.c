/* Solves -laplacian(u) = 1 on the unit square with zero sides, from and into C arrays.
 *
 *     cc solve.c $(pkg-config --cflags --libs poisson) -o solve && ./solve [cpu | cuda]
 */
#include <poisson.h>
#include <stdio.h>

enum { N = 129 };
static double f[N][N], u[N][N];

int main(int argc, char **argv) {
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++)
            f[j][i] = 1.0;
    const poisson_array source = {.data = f, .size = {N, N}};
    const poisson_array answer = {.data = u, .size = {N, N}};

    poisson_simulation *plate = poisson_create();
    if (poisson_set_numbers(plate, "grid.size", (double[]){N, N}, 2) ||
        poisson_set(plate, "solver.method", "multigrid") ||
        poisson_set(plate, "kernel.backend", argc > 1 ? argv[1] : "auto") ||
        poisson_set_field(plate, "equation.source", &source) || poisson_solve(plate) ||
        poisson_get_field(plate, &answer)) {
        fprintf(stderr, "%s\n", poisson_message(plate));
        poisson_destroy(plate);
        return 1;
    }
    const poisson_report *report = poisson_get_report(plate);
    const int converged = report->status == POISSON_CONVERGED;
    printf("%s after %lld cycles on %s; the centre is at %.5f\n",
           poisson_status_name(report->status), (long long)report->iterations, report->device,
           u[N / 2][N / 2]);
    poisson_destroy(plate);
    return converged ? 0 : 3;
}
