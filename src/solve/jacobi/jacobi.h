/* Jacobi's method: sweeps a level up to the first iterate that meets the tolerance. */
#ifndef SOLVE_JACOBI_JACOBI_H
#define SOLVE_JACOBI_JACOBI_H

#include "matrix.h"
#include "mesh/level.h"
#include "solve/method.h"

struct jacobi;

/* What jacobi_create() allocates on the back end: a third grid, but only for small ones. */
size_t jacobi_bytes(const struct partition *partition, poisson_precision precision);

/* `level` has its arrays, stencil and weight, and its stencil is that of `matrix`. Both must
 * outlive the method, and may change before each jacobi_start(). Not collective. NULL after a
 * failure. */
struct jacobi *jacobi_create(struct level *level, const struct matrix *matrix, struct error *error);
void jacobi_destroy(struct jacobi *jacobi); /* Takes NULL. */

/* Optional, as the last step of set-up: has the back end load the kernels and record the launches
 * that a run with this norm will use. It changes no iterate. Collective, as are the next two. */
bool jacobi_prepare(struct jacobi *jacobi, enum solver_norm norm, struct error *error);

/* Begins a run from the level's `current`, whose halo is filled, as is the source's. The caller has
 * set `run->stopping` and `run->progress`. It allocates nothing. */
bool jacobi_start(struct jacobi *jacobi, struct run *run, struct error *error);

/* Sweeps until the run stops or has `until` iterations, and leaves that iterate in the level's
 * `current`. With `until` equal to `run->iterations` it only judges the iterate that is there. */
bool jacobi_run(struct jacobi *jacobi, struct run *run, int64_t until, struct error *error);

/* Roughly the sweeps that reduce the smoothest error by `tolerance`, from the grid alone. `held`
 * counts the sides of each axis that are not insulated or periodic. */
double jacobi_expected_sweeps(int dimensions, const int unknowns[3], const double spacing[3],
                              const int held[3], double weight, double tolerance);

#endif
