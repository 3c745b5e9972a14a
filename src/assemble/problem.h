/* A model at work on a back end: its samples, its matrix, and the buffers that serve both.
 *
 * In this folder, a function that takes an error is collective and has agreed on its failure,
 * unless it says otherwise. All run between the back end's `enter` and `leave`, and none inside a
 * recording. Boxes are in the level's indices.
 */
#ifndef ASSEMBLE_PROBLEM_H
#define ASSEMBLE_PROBLEM_H

#include "assemble/boxes.h"
#include "assemble/programs.h"
#include "mesh/floating.h"
#include "mesh/layers.h"
#include "mesh/system.h"
#include "model/model.h"
#include "operations/diagnostics.h"
#include "surfaces/outline.h"

enum { NO_SIDE = -1 };

/* The results that can be fetched at once, beside one for each region. */
enum { RESULT_ROOM = 2048 };

/* The times at which a step starts and ends. */
struct span {
    double start, end;
};

/* Memory of the back end that only grows. */
struct scratch {
    void *memory;
    size_t bytes;
};

/* For the points whose volumes a formula's jumps cut. */
struct cut_list {
    struct scratch flags, points;
};

/* The raw source over a box, kept so that b can be written there again. Of a factored source, it is
 * the fixed field. */
struct kept_source {
    poisson_box box;
    double *memory;
    struct view source;
};

struct wall_data {
    poisson_box box; /* This process's outermost points. It may be empty. */
    double *data, *transfer;
    bool exposed;           /* Some point of this process takes the wall's data. */
    struct kept_source rim; /* From the outermost points to the first unknowns. */

    /* If its inflow depends on u. The finite volumes then have its tangent, a Robin wall. */
    struct wall given;
    struct view emissivity;
    double *tangent; /* Room for that one's transfer and data, and then for the emissivity. */
};

struct region_data {
    struct kept_source reach; /* Around the region's points and their neighbours. */
    double number;            /* What the finite volumes hold for it. */
    bool detached;            /* Voids keep it from every conducting point. */
    struct outline outline;   /* With cut cells. */
    double powered_volume;    /* That its power goes into. */
};

/* Arrays are pinned, and follow the numbers among the floating regions, unless it says otherwise.
 */
struct floating_regions {
    struct floating system;
    int *index;      /* Among all regions. */
    int *number;     /* The reverse, in the back end's memory; negative for other kinds. */
    uint32_t *group; /* From 1: the first that gaps join it to; 0 if data anchor those directly. */
    double *supply;  /* c. */
    double *numbers; /* Room for those of all regions. */
};

/* Over all ranks. */
struct point_counts {
    int64_t voids;
    int64_t conducting; /* Outside voids and regions. */
    int64_t active;     /* The unknowns among those. */
    int64_t isolated;   /* The active points that nothing anchors. */
    double volume;      /* Of the conducting points, in mean cells. */
};

/* The sets, from 1, of parts that are one across the ranks. All of it is on the host. */
struct seams {
    int sets;
    uint32_t *set_of;       /* For each part; 0 if it lies within the slab. */
    uint64_t *limbs, *sums; /* Room for those of each part, and of each set. */
    double *peaks;          /* Room for one for each set. */
};

/* The isolated parts of this rank's slab, from 1, in the back end's memory. */
struct parts {
    int count;
    uint32_t *memory, *of; /* The part of each unknown, or 0. NULL on all ranks or on none. */
    uint64_t *limbs;       /* For exact sums. Its block holds the arrays below too. */
    int64_t *first;        /* Each part's first point, as files number them. */
    double *volume, *peak, *mean, *spare;
    size_t bytes;
    struct seams seams;
};

/* What lies beyond the open sides. */
struct exterior {
    struct layers layers;
    struct outer_medium media[2]; /* They differ only at the two ends of a single open axis. */
    double far_value;             /* Of u on the far wall, for a net source of 1. */
    struct extended_point *tables[3];
};

/* A source that is a fixed field times a function of t. */
struct factored_source {
    bool active;                   /* If not, the rest is only kept for another time. */
    struct field shape, amplitude; /* That field and that function. */
    struct array profile;          /* The shape's part of b, over `unit`. Halos are filled. */
    double unit;
    double net, gross; /* The integrals of the shape and of its magnitude. */
    double loaded_amplitude;

    /* The formulas of the parts, and the source that they are from. */
    struct formula_parts parts;
    uint64_t revision, fingerprint;
    const double *tables;
};

/* The least and the greatest of some values; reversed if there are none. */
struct extremes {
    double least, greatest;
};

static const struct extremes no_extremes = {INFINITY, -INFINITY};

struct coefficient_ranges {
    struct extremes conductivity, reaction, capacity, transfer;
    double along[3]; /* The greatest conductivity along each axis. */
};

struct problem {
    /* Its data are read anew at each load, but its operator must stay. */
    const struct model *model;
    struct mesh mesh; /* Once the problem is open, its edges are the problem's own. */
    double mass_rate; /* The system's shift holds the capacity times this: 1 / (theta dt), or 0. */

    /* Until the next load, refreshed data that jump within this step take their mean over it. */
    struct span step;

    struct system system;
    struct matrix spatial; /* The system's matrix without the capacity, in the same units. */
    double scale;          /* The factor that A and b share. It stays when the mass rate changes. */
    bool conserves;        /* The spatial matrix is singular: only the data add or take heat. */
    double slowest_mode;   /* About its least eigenvalue above 0, over its diagonal. */

    struct point_counts points;

    /* Data that depend on u; see linearise.h. Until there is a state, they are 1 or surely 0. */
    unsigned nonlinear; /* The model's, in the plan. */
    bool has_state;
    struct array state; /* The field that they are taken at, in float64. Halos are filled. */
    double state_level; /* Its greatest size. */
    struct array slope; /* What they add to the reaction in the system's matrix; may be absent. */
    bool heating_rises; /* With u, somewhere. */

    /* Of the source that was loaded last. */
    bool source_inside;      /* If false, b is +0 at inner points on every rank. */
    double reference;        /* u0, midway between the extremes of the fixed and ambient values. */
    double removed_mean;     /* In the source's units. Of several parts' means, the largest. */
    double removed_integral; /* In mean cells. */
    double source_integral;  /* In mean cells, before the removal of a mean. */
    struct factored_source factored;
    double source_gross; /* The integral of its magnitude, likewise. */

    /* The rest is for this folder alone. */
    const struct partition *partition;
    struct backend *backend;
    int threads;      /* For loops on the host. */
    int zero_at[3];   /* The point, numbered as in files, that has index 0. */
    poisson_box mine; /* This process's points. */
    double *edges[3];
    struct program_store *programs;
    struct cut_list *cuts;

    struct finite_volumes fv;
    struct coefficient_ranges ranges;
    struct wall_data walls[SIDE_COUNT];
    struct exterior exterior;
    struct region_data *regions;
    int region_count;
    struct floating_regions floating;
    bool uncut_pictures;        /* The model's, when the regions were marked. */
    bool averaged;              /* Whether the model's conductivity was, in the plan. */
    bool has_closed_links;      /* A conductivity of 0 lies between some points. */
    bool anchored_by_regions;   /* Some region's value reaches the problem. */
    bool has_shifting_contacts; /* Some contact adds to the shift. */

    /* In the back end's memory. */
    double *pool; /* Holds the next five, and the walls' data and rims. */
    double *results, *region_numbers;
    double *positions[3]; /* The coordinates of this process's points, along each axis. */
    double *tables[3];    /* What the metrics point to. */
    double *staged;       /* A chunk of a field. On the CPU it is the staging itself. */
    struct array conductivity[3], reaction, capacity, region_values, links[3];
    uint16_t *labels;
    struct parts parts;
    struct memory_pool kept;  /* What cut cells need. */
    struct point *cut_points; /* This process's, and then those in its halo. */
    int cut_count, halo_cut_count;

    /* Likewise, but only while the problem is being built. */
    struct memory_pool passing;
    struct array spare;
    struct outline *outlines; /* The regions' own, for kernels. */
    uint64_t contact_room;

    double *fetched; /* Pinned. */
    struct staging *staging;
    int64_t staging_capacity;
};

/* Pinned room for a chunk of a field; or NULL. Pinning takes milliseconds, so it waits for this. */
double *problem_staging(const struct problem *problem, struct error *error);

/* The field that users see: the unknowns plus a constant, with the fixed points put back. */
struct solution {
    struct array u;
    double shift;
    const double *part_means; /* Taken off the isolated parts; or NULL. */
    bool shows_hidden;        /* The unknowns that lie outside have their values, and not NaN. */
};

/* Places the sides on the open partition, and returns the bytes of the buffers on the back end. */
size_t problem_place(struct problem *problem);
/* Allocates those buffers. It is not collective. */
bool problem_open(struct problem *problem, struct error *error);
/* Allocates the labels of regions and voids, all 0, unless they are there. */
bool problem_open_labels(struct problem *problem, struct error *error);
/* The origin of those labels. */
static inline uint16_t *problem_labels(const struct problem *problem) {
    return problem->labels + layout_lead(&problem->fv.layout);
}
/* This process's points, and those of other ranks or periods that they have links to. */
poisson_box problem_with_neighbours(const struct problem *problem);
/* Allocates the spare array, unless it is there, and gives a view of it. */
bool problem_open_spare(struct problem *problem, struct view *view, struct error *error);
/* Fills its halo, and keeps a copy of its values in and beside a box. */
bool problem_keep_spare(struct problem *problem, poisson_box box, poisson_precision precision,
                        struct view *copy, struct error *error);
/* Grows such memory, whose contents are then lost. It is not collective. */
bool scratch_reserve(struct backend *backend, struct scratch *scratch, size_t bytes,
                     struct error *error);
void problem_release_parts(struct problem *problem);
/* Takes a problem in any state, and leaves it zeroed. */
void problem_close(struct problem *problem);

/* Waits for the first `count` results, and leaves them in `fetched`. Not collective. */
bool problem_fetch(const struct problem *problem, int count, struct error *error);
/* The same, summed or maximised over the ranks. */
bool problem_sum(const struct problem *problem, int count, struct error *error);
bool problem_max(const struct problem *problem, int count, struct error *error);

void extremes_join(struct extremes *extremes, struct extremes more);
void extremes_share(const struct problem *problem, struct extremes *extremes);

static inline bool wall_is_nonlinear(const struct problem *problem, int side) {
    return problem->nonlinear & NONLINEAR_FIRST_SIDE << side;
}

/* The points through which a region has its inflow. */
static inline poisson_box problem_contact_box(const struct problem *problem, int region) {
    return region_has_inflow(&problem->model->regions[region]) ? problem->regions[region].reach.box
                                                               : item_box(0);
}

static inline bool agree(const struct problem *problem, bool ok, struct error *error) {
    return comm_agree(problem->partition->comm, ok, error);
}

/* This process's unknowns within the box. */
static inline poisson_box problem_unknowns(const struct problem *problem) {
    return box_intersection(layout_box(&problem->fv.layout), problem->mine);
}

static inline struct whole_field whole_field(const struct problem *problem,
                                             const struct solution *solution) {
    struct whole_field field = {problem->fv,
                                solution->u,
                                .shift = solution->shift,
                                .part = problem->parts.of,
                                .part_means = solution->part_means,
                                .shows_hidden = solution->shows_hidden};
    for (int side = 0; side < SIDE_COUNT; side++)
        if (problem->mesh.layers[side])
            field.fv.wall[side].data =
                view_packed(problem->walls[side].data, problem->walls[side].box);
    return field;
}

#endif
