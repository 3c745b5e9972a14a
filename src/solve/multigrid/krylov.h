/* Conjugate gradients around a hierarchy's cycle. Every function that takes an error is collective.
 */
#ifndef SOLVE_MULTIGRID_KRYLOV_H
#define SOLVE_MULTIGRID_KRYLOV_H

#include "operations/krylov.h"
#include "solve/multigrid/hierarchy.h"
#include "solve/norms.h"

struct krylov {
    struct hierarchy *hierarchy;
    const struct norms *norms;

    struct array *solution, source; /* The caller's. */
    struct array previous;          /* The iterate before; it trades places with the solution. */
    struct array directions[2];     /* The latest first. */

    struct krylov_sums *sums, *fetched; /* In the back end's memory, and pinned. */
    struct krylov_turn_args turn;
    struct krylov_advance_args advance;
    bool out_of_range; /* The stored residual needs another scale. */

    double residual; /* Of the solution: the L2 norm of (b - A u) / volume. */
    double gain;     /* The energy norm of the latest step. */
};

/* Hierarchy and norms must outlive it. Its memory lies in the hierarchy's pool, but for `previous`.
 */
bool krylov_open(struct krylov *krylov, struct hierarchy *hierarchy, const struct norms *norms,
                 poisson_precision precision, struct error *error);
/* Takes one that is zeroed or half open. */
void krylov_close(struct krylov *krylov);

/* Finds the first guess's residual. `expected` is a guess at it, which saves a pass if it is right
 * to within a million. */
bool krylov_start(struct krylov *krylov, struct array *solution, struct array source,
                  double expected, struct error *error);
bool krylov_iterate_once(struct krylov *krylov, struct error *error);
/* To be called when the cycle has changed. */
void krylov_forget_direction(struct krylov *krylov);

#endif
