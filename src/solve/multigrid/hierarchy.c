#include "solve/multigrid/hierarchy.h"

#include <stdlib.h>

#include "solve/multigrid/coarse_operator.h"
#include "solve/multigrid/coarsest.h"
#include "solve/multigrid/transfer.h"

/* A level this small is sooner smoothed whole by every rank than its halos are exchanged. */
enum { MOST_GATHERED_POINTS = 16384 };

static struct mg_shape next_shape(const struct mg_shape *shape) {
    bool halved[3];
    shape_choose_axes(shape, halved);
    return shape_coarsen(shape, halved);
}

/* Whether some rank has no slice of a level whose slices lie `apart` fine ones apart. */
static bool leaves_a_rank_out(const struct partition *partition, int64_t apart) {
    for (int rank = 0; rank < partition->comm->count; rank++) {
        const poisson_box slab = partition_slab(partition, rank);
        if (slab.lo[partition->axis] / apart == slab.hi[partition->axis] / apart)
            return true;
    }
    return false;
}

size_t hierarchy_bytes(const struct partition *partition, struct mg_shape shape,
                       poisson_precision precision) {
    const int axis = partition->axis;
    double values = (double)layout_length(&partition->layout); /* The zeros. */
    double values_per_point = values / (double)shape_points(&shape);
    int64_t apart = 1;
    for (int depth = 0;; depth++) {
        /* Three for sweeps; and faces, shift, step and up to two of shares. */
        const int arrays = 3 + (shape.variable ? shape.dimensions + 4 : 0);
        const int64_t points = shape_points(&shape);
        values += arrays * values_per_point * (double)points;
        if (shape_is_coarsest(&shape, depth))
            return (size_t)values * precision_bytes(precision) +
                   (size_t)(points * points) * sizeof(double);
        const struct mg_shape next = next_shape(&shape);
        values += next.variable && !shape.variable ? 2 * values_per_point * (double)points : 0;
        apart *= next.unknowns[axis] < shape.unknowns[axis] ? 2 : 1;
        if (leaves_a_rank_out(partition, apart))
            values_per_point = fmax(values_per_point, 1);
        shape = next;
    }
}

static bool choose_plan(const struct hierarchy *hierarchy, struct mg_level *level,
                        const struct smoother *smoother, struct error *error) {
    /* The finest level's halos are the caller's choice. */
    const int most = level == hierarchy->levels ? level->partition->depth : POISSON_MAX_DEPTH;
    const bool chosen =
        mg_level_plan(level, hierarchy->pool.backend, hierarchy->precision, smoother, most, error);
    return comm_agree(hierarchy->levels->partition->comm, chosen, error);
}

/* Each rank keeps the coarse slices that lie on its own, until the level is small or one has none.
 */
static void cut_into_slabs(const struct mg_level *fine, struct mg_level *coarse) {
    const struct mg_shape *shape = &coarse->shape;
    const struct comm *comm = fine->partition->comm;
    const int axis = fine->partition->axis, ratio = fine->transfer.halved[axis] ? 2 : 1;
    const int first = fine->partition->owned.lo[axis] / ratio;
    const int end = fine->partition->owned.hi[axis] / ratio;
    const bool whole = comm_any(comm, first == end) || shape_points(shape) <= MOST_GATHERED_POINTS;
    partition_assign(&coarse->own, whole ? &comm_alone : comm, shape->dimensions, shape->unknowns,
                     shape->periodic, whole ? 0 : first, whole ? shape->unknowns[axis] : end);
    coarse->partition = &coarse->own;
}

static bool add_level(struct hierarchy *hierarchy, struct mg_level *fine,
                      const struct smoother *smoother, struct error *error) {
    struct mg_level *coarse = fine + 1;
    shape_choose_axes(&fine->shape, fine->transfer.halved);
    fine->smoothing = smoothing_for_halving(&fine->shape, fine->transfer.halved);
    coarse->shape = shape_coarsen(&fine->shape, fine->transfer.halved);
    cut_into_slabs(fine, coarse);
    const bool smoothed = coarse < hierarchy->levels + hierarchy->count - 1;
    if ((smoothed && !choose_plan(hierarchy, coarse, smoother, error)) ||
        !partition_open(&coarse->own, hierarchy->pool.backend,
                        smoothed ? coarse->plan.offer.depth : 1, error))
        return false;
    transfer_place(fine, coarse);
    if (coarse->own.comm->count < fine->partition->comm->count)
        fine->transfer.gathering =
            pool_pinned(&hierarchy->pool, layout_length(&coarse->own.layout) * sizeof(double));
    return true;
}

static bool lay_out(struct hierarchy *hierarchy, const struct partition *partition,
                    const struct mg_shape *finest, const struct smoother *smoother,
                    struct error *error) {
    int count = 1;
    for (struct mg_shape shape = *finest; !shape_is_coarsest(&shape, count - 1); count++)
        shape = next_shape(&shape);
    struct mg_level *levels = hierarchy->levels = allocate((size_t)count, sizeof *levels, error);
    if (!comm_agree(partition->comm, levels != NULL, error) || !levels)
        return false;
    hierarchy->count = count;
    levels[0].shape = *finest;
    levels[0].partition = partition;
    bool ok = choose_plan(hierarchy, levels, smoother, error);
    for (int i = 0; ok && i + 1 < count; i++)
        ok = add_level(hierarchy, &levels[i], smoother, error);
    return ok && pool_agree(&hierarchy->pool, partition->comm, error);
}

static bool build_matrices(struct hierarchy *hierarchy, const struct matrix *matrix,
                           struct error *error) {
    struct mg_level *levels = hierarchy->levels;
    struct coarsening coarsening = {&hierarchy->matrices, &hierarchy->scratch,
                                    .precision = hierarchy->precision};
    bool ok = build_finest(&coarsening, levels, matrix, error);
    for (int i = 0; ok && i + 1 < hierarchy->count; i++)
        ok = build_coarser(&coarsening, &levels[i], &levels[i + 1], error);
    return comm_agree(levels->partition->comm, ok, error);
}

/* A fused descent starts from zeros of its own. */
static bool reads_zeros(const struct mg_level *level) {
    return mg_level_needs_zeros(level) && !transfer_is_fused(level, level + 1);
}

static void share_zeros(struct hierarchy *hierarchy) {
    const size_t bytes = precision_bytes(hierarchy->precision);
    size_t longest = 0;
    for (int i = 0; i + 1 < hierarchy->count; i++) {
        const size_t length = layout_length(&hierarchy->levels[i].partition->layout);
        if (reads_zeros(&hierarchy->levels[i]) && length > longest)
            longest = length;
    }
    char *zeros = longest ? pool_allocate(&hierarchy->pool, longest * bytes) : NULL;
    for (int i = 0; zeros && i + 1 < hierarchy->count; i++) {
        struct mg_level *level = &hierarchy->levels[i];
        if (reads_zeros(level))
            level->zeros = (struct array){zeros + layout_lead(&level->partition->layout) * bytes,
                                          hierarchy->precision};
    }
}

static bool open_levels(struct hierarchy *hierarchy, struct error *error) {
    const struct comm *comm = hierarchy->levels->partition->comm;
    const struct mg_level *coarsest = &hierarchy->levels[hierarchy->count - 1];
    const size_t unknowns = (size_t)shape_points(&coarsest->shape);
    bool ok = true;
    for (int i = 0; ok && i < hierarchy->count; i++)
        ok = mg_level_open(&hierarchy->levels[i], &hierarchy->pool, hierarchy->precision, error);
    share_zeros(hierarchy);
    hierarchy->inverse = pool_allocate(&hierarchy->pool, unknowns * unknowns * sizeof(double));
    if (!comm_agree(comm, ok, error) || !pool_agree(&hierarchy->pool, comm, error))
        return false;
    ok = coarsest_invert(hierarchy->pool.backend, &coarsest->matrix, hierarchy->inverse, error);
    return comm_agree(comm, ok, error);
}

bool hierarchy_build(struct hierarchy *hierarchy, const struct partition *partition,
                     const struct matrix *matrix, const struct spectrum *spectrum,
                     const struct smoother *smoother, struct error *error) {
    const struct mg_shape shape = shape_of(partition, matrix);
    *hierarchy = (struct hierarchy){.pool.backend = partition->backend,
                                    .matrices.backend = partition->backend,
                                    .scratch.backend = partition->backend,
                                    .precision = spectrum->precision};
    if (!lay_out(hierarchy, partition, &shape, smoother, error) ||
        !build_matrices(hierarchy, matrix, error))
        return false;
    pool_release(&hierarchy->scratch); /* Before the vectors come, so the peak is no higher. */
    return open_levels(hierarchy, error);
}

bool hierarchy_refill(struct hierarchy *hierarchy, const struct matrix *matrix,
                      struct error *error) {
    const struct mg_level *coarsest = &hierarchy->levels[hierarchy->count - 1];
    pool_rewind(&hierarchy->matrices);
    pool_rewind(&hierarchy->scratch);
    if (!build_matrices(hierarchy, matrix, error))
        return false;
    for (struct mg_level *level = hierarchy->levels; level < coarsest; level++)
        mg_level_follow(level);
    const bool ok =
        coarsest_invert(hierarchy->pool.backend, &coarsest->matrix, hierarchy->inverse, error);
    return comm_agree(hierarchy->levels->partition->comm, ok, error);
}

void hierarchy_release(struct hierarchy *hierarchy) {
    pool_release(&hierarchy->pool);
    pool_release(&hierarchy->matrices);
    pool_release(&hierarchy->scratch);
    for (int i = 0; i < hierarchy->count; i++)
        mg_level_close(&hierarchy->levels[i]);
    free(hierarchy->levels);
    *hierarchy = (struct hierarchy){0};
}
