#include "solve/dense_inverse.h"

#include <stdlib.h>

/* What is kept for each unknown. */
struct dense_unknown {
    double diagonal, pivot;
    size_t part; /* 1 + the last unknown of its part, if nothing holds that; else 0. */
    double mean; /* Of a row of the inverse, over the part. */
};

bool dense_open(struct dense_matrix *matrix, size_t count, struct error *error) {
    double *room = allocate(count * (count + 1) + 1, sizeof *room, error);
    *matrix = (struct dense_matrix){count, room, room ? room + count * count : NULL};
    return room != NULL;
}

void dense_close(struct dense_matrix *matrix) {
    free(matrix->ties);
    *matrix = (struct dense_matrix){0};
}

static void add_multiple(double *restrict to, const double *restrict from, double factor,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static void sum_diagonals(const struct dense_matrix *matrix, struct dense_unknown *unknowns) {
    const size_t n = matrix->count;
    for (size_t k = 0; k < n; k++)
        for (size_t i = k + 1; i < n; i++) {
            unknowns[k].diagonal += matrix->ties[k * n + i];
            unknowns[i].diagonal += matrix->ties[k * n + i];
        }
}

/* Returns the pivot. */
static double eliminate(const struct dense_matrix *matrix, size_t k) {
    const size_t n = matrix->count;
    const double *ties = matrix->ties + k * n;
    double pivot = matrix->sinks[k];
    size_t end = k + 1;
    for (size_t i = k + 1; i < n; i++) {
        pivot += ties[i];
        end = ties[i] != 0 ? i + 1 : end;
    }
    for (size_t i = k + 1; i < end; i++) {
        if (ties[i] == 0)
            continue;
        const double share = ties[i] / pivot;
        matrix->sinks[i] += share * matrix->sinks[k];
        add_multiple(matrix->ties + i * n + i + 1, ties + i + 1, share, end - i - 1);
    }
    return pivot;
}

/* Replaces row and column k by those of the inverse G, given its later ones. They follow from
 * pivot G_kj = [k = j] + the sum over i > k of tie_ki G_ij. The sinks are no longer needed. */
static void substitute(const struct dense_matrix *matrix, struct dense_unknown *unknowns,
                       size_t k) {
    const size_t n = matrix->count;
    const double pivot = unknowns[k].pivot;
    double *row = matrix->ties + k * n, *sums = matrix->sinks;
    unknowns[k].part = pivot == 0 ? 1 + k : 0;
    for (size_t j = k + 1; j < n; j++)
        sums[j] = 0;
    for (size_t i = k + 1; i < n; i++)
        if (row[i] != 0) {
            add_multiple(sums + k + 1, matrix->ties + i * n + k + 1, row[i] / pivot, n - k - 1);
            unknowns[k].part = unknowns[i].part;
        }
    double own = 1;
    for (size_t j = k + 1; j < n; j++) {
        own += row[j] * sums[j];
        row[j] = matrix->ties[j * n + k] = sums[j];
    }
    row[k] = pivot > 0 ? own / pivot : 0;
}

/* Makes G ignore a net source on a part that nothing holds, and give that part a mean of 0. The
 * means are weighted by the diagonal, so that what rounding leaves goes to the best conductors. */
static void remove_means(const struct dense_matrix *matrix, struct dense_unknown *unknowns,
                         size_t part) {
    const size_t n = matrix->count;
    double total = 0, mean_of_means = 0;
    for (size_t i = 0; i < part; i++)
        total += unknowns[i].part == part ? unknowns[i].diagonal : 0;
    if (total == 0)
        return;
    for (size_t i = 0; i < part; i++) {
        if (unknowns[i].part != part)
            continue;
        for (size_t j = 0; j < part; j++)
            unknowns[i].mean += matrix->ties[i * n + j] * (unknowns[j].diagonal / total);
        mean_of_means += unknowns[i].mean * (unknowns[i].diagonal / total);
    }
    for (size_t i = 0; i < part; i++)
        for (size_t j = 0; j < part && unknowns[i].part == part; j++)
            if (unknowns[j].part == part)
                matrix->ties[i * n + j] += mean_of_means - (unknowns[i].mean + unknowns[j].mean);
}

bool dense_invert(struct dense_matrix *matrix, struct backend *backend, double *inverse,
                  struct error *error) {
    const size_t n = matrix->count;
    struct dense_unknown *unknowns = allocate(n + 1, sizeof *unknowns, error);
    if (!unknowns)
        return false;
    sum_diagonals(matrix, unknowns);
    for (size_t k = 0; k < n; k++)
        unknowns[k].pivot = eliminate(matrix, k);
    for (size_t k = n; k-- > 0;)
        substitute(matrix, unknowns, k);
    for (size_t k = 0; k < n; k++)
        if (unknowns[k].pivot == 0)
            remove_means(matrix, unknowns, 1 + k);
    free(unknowns);
    backend->type->copy(backend, inverse, matrix->ties, n * n * sizeof *inverse);
    return backend_wait(backend, error);
}
