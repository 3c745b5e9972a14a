/* Tells a Jacobi iteration that rounding has stopped from one whose norm is merely flat. */
#ifndef SOLVE_JACOBI_STALL_H
#define SOLVE_JACOBI_STALL_H

#include "mesh/level.h"
#include "solve/norms.h"

struct stall {
    double lowest;     /* The norm after its latest real fall. */
    int64_t fell_at;   /* The iteration of that. */
    int64_t looked_at; /* When the iterate was last compared with its rounding. */
    double sizes[2];   /* The norm of the iterate then, for even and for odd iterations. */
};

struct stall stall_begin(void);

/* Whether a norm lies far enough below an earlier one to count as progress. */
bool has_fallen(double before, double after);

/* The sweeps without progress that raise suspicion, after this many. */
int64_t stall_patience(int64_t iterations);

/* Takes the run's norm, which is exact and of the level's current iterate, and stops the run if it
 * has stagnated. Collective. */
bool stall_watch(struct stall *stall, struct run *run, const struct level *level,
                 const struct norms *norms, struct error *error);

#endif
