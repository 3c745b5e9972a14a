/* Multigrid: conjugate gradients, preconditioned by a V-cycle whose smoother is a strategy.
 *
 * One iteration has one cycle, and ends with the true residual of its iterate, taken in float64.
 * Every function that takes an error is collective, and has agreed on its failure.
 */
#ifndef SOLVE_MULTIGRID_MULTIGRID_H
#define SOLVE_MULTIGRID_MULTIGRID_H

#include "solve/method.h"
#include "solve/preconditioner.h"

struct multigrid;

/* Makes `request`, from partition_request(), the one for the finest level. Choose a plan with it to
 * check the user's wishes, and open the partition to that plan's depth. It need not be created. */
void multigrid_request(poisson_request *request, bool variable);

/* About what multigrid_create() allocates on the back end, for a solution of this precision. Of the
 * partition it needs the split and the layout. `coupling` is 1 / spacing^2 along each axis. */
size_t multigrid_bytes(const struct partition *partition, const double coupling[3], bool variable,
                       poisson_precision precision);

/* Builds the hierarchy, which serves any number of runs while the matrix stays as it is. Partition
 * and matrix must outlive it. Even a variable matrix needs `axis[].inner`: its ratios say which
 * axes are strongly coupled. NULL after a failure. */
struct multigrid *multigrid_create(const struct partition *partition, const struct matrix *matrix,
                                   poisson_precision precision, const struct smoother *smoother,
                                   struct error *error);
void multigrid_destroy(struct multigrid *multigrid); /* Takes NULL. */

/* The finest level's strategy, block and depth, for the report. */
const struct plan *multigrid_plan(const struct multigrid *multigrid);

/* Begins a run from the first guess `*solution`, whose halo is filled. The source's need not be.
 * The caller has set `run->stopping` and `run->progress`. It allocates nothing.
 *
 * `*solution` trades places with a spare array of the method's, so it must come from
 * array_allocate(), and its owner releases whichever array is there in the end. */
bool multigrid_start(struct multigrid *multigrid, struct run *run, struct array *solution,
                     struct array source, struct error *error);

/* Iterates until the run stops or has `until` iterations, and leaves that iterate in `*solution`,
 * halo filled. With `until` equal to `run->iterations` it only judges the iterate that is there. */
bool multigrid_run(struct multigrid *multigrid, struct run *run, int64_t until,
                   struct error *error);

#endif
