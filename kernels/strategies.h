/* The strategies that a simulation can name, and the choice of one for a level. */
#ifndef KERNELS_STRATEGIES_H
#define KERNELS_STRATEGIES_H

#include "backend.h"

extern const poisson_strategy cpu_per_row, cpu_per_entry, cpu_tiled, cpu_fused;
extern const poisson_strategy cuda_per_row, cuda_per_entry, cuda_tiled, cuda_fused;

/* The built-ins, and those that were added to one simulation. All zeros is a valid start. */
struct registry {
    struct added_strategy *added;
};

/* Every table in turn, built-ins first, and NULL past the last. `registry` may be NULL. */
const poisson_strategy *registry_at(const struct registry *registry, int index);

/* Refuses a table that is incomplete, or whose name is taken on its back end. */
bool registry_add(struct registry *registry, const poisson_strategy *strategy, struct error *error);
/* Adds all the strategies of a plugin, or none. Loading the same one again changes nothing. */
bool registry_load(struct registry *registry, const char *path, struct error *error);
/* Unloads the plugins, so destroy their plans first. Leaves an empty registry. */
void registry_close(struct registry *registry);

/* Looks up `kernel.strategy`, in any case and with `-` for `_`. For "auto", `*found` is NULL. The
 * error lists the names, and the caller says where the name stood. */
bool registry_find(const struct registry *registry, const char *name, poisson_backend backend,
                   const poisson_strategy **found, struct error *error);

/* A strategy at work on one level. */
struct plan {
    const poisson_strategy *strategy;
    poisson_request request; /* As the strategy saw it: without the options that it ignores. */
    poisson_offer offer;
    void *state; /* What its entries take as `plan`. */
    bool created;
};

/* Asks `named`, or chooses if that is NULL; allocates nothing. Fills in `request.size` itself.
 * Unused options and a reduced depth go to `notes`, which may be NULL. If `named` declines, that
 * is an input error, whose cause is `kernel.block` if the user gave one. */
bool plan_choose(struct plan *plan, const poisson_strategy *named, const poisson_request *request,
                 const struct notes *notes, struct error *error);
bool plan_create(struct plan *plan, struct error *error);
/* Takes a plan that is all zeros, or was only chosen. */
void plan_destroy(struct plan *plan);

/* Sets the members of a pass that plan and back end decide: `size`, `block`, `threads`, `stream`,
 * and `stop` if it is NULL. */
void plan_prepare(const struct plan *plan, const struct backend *backend, poisson_pass *pass);
/* Prepares and enqueues a pass, and returns the number of parts of its measure. A failure sticks
 * in the back end. */
int64_t plan_relax(const struct plan *plan, struct backend *backend, poisson_pass *pass);
/* Whether the strategy's `descend` and `ascend` take passes of this many sweeps. */
bool plan_fuses_transfers(const struct plan *plan, int sweeps);
bool plan_takes_long_passes(const struct plan *plan);
/* The most sweeps in a pass that weighs its source; 0 if the strategy takes none. */
int plan_source_weight_depth(const struct plan *plan);

#endif
