/* Multigrid by aggregation as a preconditioner. It takes any matrix with variable coefficients. */
#ifndef SOLVE_AGGREGATION_AMLI_CYCLE_H
#define SOLVE_AGGREGATION_AMLI_CYCLE_H

#include "solve/preconditioner.h"

extern const struct preconditioner_type aggregation_cycle;

#endif
