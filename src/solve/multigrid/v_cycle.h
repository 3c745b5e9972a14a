/* Geometric multigrid as a preconditioner: one V-cycle over grids that are halved axis by axis. */
#ifndef SOLVE_MULTIGRID_V_CYCLE_H
#define SOLVE_MULTIGRID_V_CYCLE_H

#include "solve/preconditioner.h"

extern const struct preconditioner_type geometric_v_cycle;

#endif
