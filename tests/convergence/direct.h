/* The manual's finite volumes as a dense matrix in physical units, solved by elimination. It shares
 * no code with the library. */
#ifndef TESTS_CONVERGENCE_DIRECT_H
#define TESTS_CONVERGENCE_DIRECT_H

#include "random_problem.h"

/* At a free point i, capacity_i volume_i du_i/dt = load_i - sum over j of matrix_ij u_j. */
struct direct {
    const struct random_problem *problem;
    double matrix[MAX_POINTS][MAX_POINTS];
    double load[MAX_POINTS], volume[MAX_POINTS];
    bool fixed[MAX_POINTS];
    double value[MAX_POINTS]; /* Of a fixed point. */
    int region[MAX_POINTS];   /* From 1; else 0. */
    /* What enters point i through a side is feed - loss u_i, except at Dirichlet nodes. */
    double feed[6][MAX_POINTS], loss[6][MAX_POINTS];
    bool singular;
};

/* Free it with free(). */
struct direct *direct_assemble(const struct random_problem *problem);

/* The steady state; of zero mean if it is singular. Returns the mean taken off the source. */
double direct_solve(const struct direct *direct, double *u);

/* The residual of u over the divisor that doc/numerics.md defines, with `mean` off the source. */
double direct_relative_residual(const struct direct *direct, double mean, const double *u);

void direct_initial(const struct direct *direct, double *u);
/* One step: `theta` is 0 for explicit, 1/2 for Crank-Nicolson and 1 for backward Euler. */
void direct_step(const struct direct *direct, double theta, double step, double *u);
double direct_stable_step(const struct direct *direct);

double direct_side_inflow(const struct direct *direct, int side, const double *u);
double direct_region_inflow(const struct direct *direct, int region, const double *u);

#endif
