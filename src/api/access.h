/* What `poisson bench` and `poisson verify` need of a simulation beyond the public API. */
#ifndef API_ACCESS_H
#define API_ACCESS_H

#include "mesh/level.h"

const struct registry *simulation_registry(const poisson_simulation *simulation);

/* Makes `error` the simulation's message, and returns its code. */
poisson_code simulation_fail(poisson_simulation *simulation, const struct error *error);

/* Opens a back end of the caller's own on the processor that the `kernel` group selects, or refuses
 * several ranks. `keys` takes the keys that the user chose it by, as .cfg text. */
struct backend *simulation_open_backend(poisson_simulation *simulation, char *keys, size_t size,
                                        struct error *error);

/* A simulation that is set up and entered. Its arrays may be overwritten. */
struct borrowed_run {
    poisson_simulation *simulation;
    const struct level *sweeps; /* The level that the method sweeps; NULL if it does more. */
    poisson_request request;    /* What its strategy was asked. */
    bool single_sweeps;         /* Data are renewed after every sweep, so none can be fused. */
    double bytes_per_update;
    const struct partition *partition;
    const uint16_t *region; /* Not 0 at fixed points; or NULL. */
    struct array source;
    bool has_source;   /* An implicit step has no right-hand side before it is taken. */
    bool lacks_memory; /* That is why the set-up failed. */
};

/* Sets up on that kind of back end, with halos for the deepest pass, and calls `work`. Afterwards
 * the simulation has no run, and its settings are as they were. */
bool simulation_borrow(struct borrowed_run *run, poisson_backend backend,
                       bool (*work)(void *context), void *context, struct error *error);

/* Makes the next restart set up for this kernel. The name must last as long as the run is borrowed.
 */
void borrowed_use_kernel(struct borrowed_run *run, const char *strategy, const int block[3],
                         int depth);
/* Goes back to `equation.initial`, and renews the members of `run`. */
bool borrowed_restart(struct borrowed_run *run, struct error *error);

/* Solves, or takes an implicit problem's first step, and writes no outputs. Of the report it fills
 * in the status, `iterations`, `residual`, `block`, `depth` and `seconds_solve`. The status is
 * "converged" only if the residual meets the tolerance, and "completed" if another norm does. */
bool borrowed_solve(struct borrowed_run *borrowed, poisson_report *report, struct error *error);

#endif
