/* A problem's linear system with the arrays and the method that work on it, so that callers need
 * not care whether that is Jacobi's, multigrid, or the bare sweeps of explicit steps.
 *
 * Functions that take an error are collective, and have agreed on their failure.
 */
#ifndef SOLVE_SOLVER_H
#define SOLVE_SOLVER_H

#include "assemble/problem.h"
#include "solve/jacobi/jacobi.h"
#include "solve/multigrid/multigrid.h"

enum solver_kind { SOLVER_JACOBI, SOLVER_MULTIGRID, SOLVER_SWEEPS };

enum solver_kind solver_kind_of(const struct settings *settings);

struct solver {
    /* From solver_choose(). */
    enum solver_kind kind;
    struct problem *problem;
    const struct partition *partition;
    struct smoother wishes;
    struct plan plan;

    /* From solver_open(). Every kind keeps the iterate in `current` and b in `source`. */
    struct level level;
    struct jacobi *jacobi;
    struct multigrid *multigrid;
};

/* Chooses the strategy for a planned problem and a split partition, which must outlive the solver.
 * It allocates nothing and is not collective. */
bool solver_choose(struct solver *solver, struct problem *problem,
                   const struct partition *partition, const poisson_device *device,
                   const struct registry *registry, const struct notes *notes, struct error *error);

/* What solver_open() allocates on the back end, once the partition is open. */
size_t solver_bytes(const struct solver *solver);

/* Needs the problem built. */
bool solver_open(struct solver *solver, struct error *error);
/* Takes a solver that is zeroed, chosen or half open, and leaves it zeroed. */
void solver_close(struct solver *solver);

/* Follows a change of the problem's matrix or steps. */
bool solver_renew(struct solver *solver, struct error *error);

/* Has the back end load the kernels before the clock starts. It changes no iterate. */
bool solver_warm_up(struct solver *solver, enum solver_norm norm, struct error *error);

/* The finest level's strategy, block and depth. */
const struct plan *solver_plan(const struct solver *solver);

/* As jacobi_start() and jacobi_run(). Not for bare sweeps. */
bool solver_start(struct solver *solver, struct run *run, struct error *error);
bool solver_run(struct solver *solver, struct run *run, int64_t until, struct error *error);

#endif
