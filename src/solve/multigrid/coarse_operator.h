/* Builds the matrices of the tiers whose coefficients vary, on the back end. */
#ifndef SOLVE_MULTIGRID_COARSE_OPERATOR_H
#define SOLVE_MULTIGRID_COARSE_OPERATOR_H

#include "operations/coarsening.h"
#include "solve/multigrid/mg_level.h"
#include "solve/multigrid/pool.h"

/* It goes down the tiers. All its functions are collective. */
struct builder {
    struct pool *kept;
    struct pool *scratch; /* Can be released after the coarsest tier. */
    poisson_precision precision;
    struct network network; /* Of the latest tier. */
};

/* Gives the finest tier the caller's matrix, in the cycle's precision. */
bool build_finest(struct builder *builder, struct tier *tier, const struct matrix *matrix,
                  struct error *error);

/* Gives `coarse` its matrix, and `fine` the shares of its link. */
bool build_coarser(struct builder *builder, struct tier *fine, struct tier *coarse,
                   struct error *error);

#endif
