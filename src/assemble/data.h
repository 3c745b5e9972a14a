/* What the files of this layer share. Boxes are in the level's indices unless they say otherwise.
 */
#ifndef ASSEMBLE_DATA_H
#define ASSEMBLE_DATA_H

#include "assemble/boxes.h"
#include "assemble/problem.h"
#include "mesh/partition.h"
#include "operations/diagnostics.h"

enum { NO_SIDE = -1 };

/* The raw source over a box: what is kept of it, so that b can be written there again. */
struct patch {
    poisson_box box;
    double *memory;
    struct view source;
};

struct wall_data {
    poisson_box box; /* This process's outermost points. It may be empty. */
    double *data, *transfer;
    bool exposed;     /* Some point of this process takes the wall's data. */
    struct patch rim; /* From the outermost points to the first unknowns. */
};

struct region_data {
    struct patch reach; /* Around the region's points and their neighbours. */
    double number;      /* What the model holds for it. */
};

struct problem_data {
    struct partition *partition;
    struct backend *backend;
    int threads;      /* For loops on the host. */
    int zero_at[3];   /* The point, numbered as in files, that has index 0. */
    poisson_box mine; /* The problem's `part`. */
    double *x;        /* The coordinate of each point along x. */

    struct model model;
    struct wall_data walls[SIDE_COUNT];
    struct region_data *regions;
    int region_count;
    double source_integral; /* In full cells, before the removal of a mean. */

    /* In the back end's memory. */
    double *pool; /* Holds the next three, and the walls' data and rims. */
    double *results, *region_numbers;
    double *staged; /* A chunk of a field. On the CPU it is `staging` itself. */
    struct array conductivity, reaction, capacity, region_values;
    uint16_t *labels;

    /* Pinned, in one block. */
    double *fetched, *staging;
    int64_t staging_capacity;
};

/* The least and the greatest of some values; reversed if there are none. */
struct extremes {
    double least, greatest;
};

static const struct extremes no_extremes = {INFINITY, -INFINITY};

static inline void extremes_join(struct extremes *extremes, struct extremes more) {
    extremes->least = fmin(extremes->least, more.least);
    extremes->greatest = fmax(extremes->greatest, more.greatest);
}

static inline bool agree(const struct problem *problem, bool ok, struct error *error) {
    return comm_agree(problem->data->partition->comm, ok, error) && ok;
}

static inline struct whole_field whole_field(const struct problem *problem,
                                             const struct solution *solution) {
    return (struct whole_field){problem->data->model, solution->u, solution->shift};
}

/* data.c. Opening is not collective. */
bool data_open(struct problem *problem, struct partition *partition, struct error *error);
void data_close(struct problem *problem);
size_t data_bytes(const struct problem *problem, const poisson_layout *layout);

/* Waits for the first `count` results, and leaves them in `fetched`. Not collective. */
bool data_fetch(const struct problem *problem, int count, struct error *error);
/* The same, summed or maximised over the ranks. */
bool data_sum(const struct problem *problem, int count, struct error *error);
bool data_max(const struct problem *problem, int count, struct error *error);
void extremes_share(const struct problem *problem, struct extremes *extremes);

/* regions.c */
bool regions_mark(struct problem *problem, struct error *error);
/* Samples every region's value, or only those that use t. */
bool regions_load(struct problem *problem, double time, bool all, struct extremes *values,
                  struct error *error);

/* walls.c. Neither is collective. */
bool walls_prepare(struct problem *problem, struct extremes *transfers, struct error *error);
bool walls_load(struct problem *problem, double time, bool all, struct extremes *values,
                struct error *error);
/* The value, the flux or the ambient. */
const struct field *side_data(const struct side *side);

/* coefficients.c */
bool coefficients_build(struct problem *problem, struct error *error);
bool problem_has_steps(const struct problem *problem);

/* stability.c */
bool stability_choose_step(struct problem *problem, struct error *error);

/* mean.c. `gross` is the integral of the magnitudes of source and fluxes, in full cells. */
bool mean_remove(struct problem *problem, struct array b, double gross, struct error *error);

#endif
