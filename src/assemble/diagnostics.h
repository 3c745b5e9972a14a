/* The error against an exact solution, and the balance of flows. Both need a loaded source. */
#ifndef ASSEMBLE_DIAGNOSTICS_H
#define ASSEMBLE_DIAGNOSTICS_H

#include "assemble/problem.h"

/* `exact` is needed only after the solve, which a fault in it must not waste. */
bool problem_check_exact(const struct problem *problem, double time, struct error *error);

/* Against `exact` at `time`, over all points outside regions and voids. */
bool problem_error(struct problem *problem, const struct solution *solution, double time,
                   double *largest, double *l2, struct error *error);

/* Enqueues this rank's part of one inflow, per full cell's volume: the sides come first. */
void problem_enqueue_inflow(const struct problem *problem, const struct whole_field *field,
                            int index, double *result);

struct balance {
    double source;   /* After the removal of the mean. */
    double reaction; /* The integral of c u. */
    double leftover; /* Source and inflows less reaction. A transient problem stores it. */
};

/* `inflows` takes 2 * dimensions sides, and then the regions. */
bool problem_balance(struct problem *problem, const struct solution *solution,
                     struct balance *balance, double *inflows, struct error *error);

#endif
