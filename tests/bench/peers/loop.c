/* Jacobi sweeps in 2D as one would first write them. usage: loop NODES SWEEPS */
#include <omp.h>

#include "problem.h"

static void sweep(int64_t n, const double *restrict u, const double *restrict f,
                  double *restrict next) {
#pragma omp parallel for schedule(static)
    for (int64_t y = 1; y < n - 1; y++)
        for (int64_t at = y * n + 1; at < y * n + n - 1; at++)
            next[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + f[at]);
}

int main(int argc, char **argv) {
    const int64_t n = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    double *const memory = n >= 3 ? malloc(3 * (size_t)(n * n) * sizeof(double)) : NULL;
    if (!memory) {
        fputs("usage: loop NODES SWEEPS, for a grid that fits in memory\n", stderr);
        return 2;
    }
    const int64_t sweeps = strtol(argv[2], NULL, 10);
    double *u = memory, *next = u + n * n, *f = next + n * n, seconds[REPEATS];
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        /* Each thread is the first to touch the rows that it will sweep. */
#pragma omp parallel for schedule(static)
        for (int64_t at = 0; at < n * n; at++) {
            u[at] = next[at] = 0;
            f[at] = source_at(at);
        }
        const double start = omp_get_wtime();
        for (int64_t done = 0; done < sweeps; done++) {
            double *old = u;
            sweep(n, old, f, next);
            u = next;
            next = old;
        }
        seconds[repeat] = omp_get_wtime() - start;
    }
    double answer[2] = {0, 0};
    for (int64_t at = 0; at < n * n; at++) {
        answer[0] += u[at] * f[at];
        answer[1] += u[at] * u[at];
    }
    print_result("OpenMP loop", seconds, answer, "-O3 -march=native");
    free(memory);
    return 0;
}
