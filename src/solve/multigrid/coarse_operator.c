#include "solve/multigrid/coarse_operator.h"

#include <string.h>

#include "mesh/halo.h"
#include "operations/hierarchy.h"

static struct array in_cycle_precision(struct builder *builder, const poisson_layout *layout,
                                       struct array array) {
    if (!array.origin || array.precision == builder->precision)
        return array;
    const struct change_precision_args args = {
        *layout, array, pool_array(builder->kept, layout, builder->precision)};
    poisson_box box = layout_box(layout);
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= layout->halo[axis];
        box.hi[axis] += layout->halo[axis];
    }
    if (args.to.origin)
        run_change_precision(builder->kept->backend, box, &args);
    return args.to;
}

/* Makes the tier's matrix and steps from the latest network. */
static bool finish_tier(struct builder *builder, struct tier *tier, struct error *error) {
    const struct network *network = &builder->network;
    const poisson_layout *layout = &tier->partition->layout;
    struct prepare_smoother_args args = {.network = *network};
    tier->matrix = network->matrix;
    if (!tier->shape.variable)
        return true;
    args.step = tier->step = pool_array(builder->kept, layout, builder->precision);
    if (network->sink[0].origin)
        args.shift = tier->matrix.shift = pool_array(builder->kept, layout, builder->precision);
    if (!pool_agree(builder->kept, tier->partition->comm, error))
        return false;
    run_prepare_smoother(builder->kept->backend, layout_box(layout), &args);
    halo_fill(tier->partition, args.step);
    halo_fill(tier->partition, args.shift);
    return true;
}

/* A periodic axis of one point ties each point to itself. That leaves the operator as it is, but
 * swells the diagonal and so stalls the smoother. A row of constants needs some weight there. */
static void loosen_self_ties(struct builder *builder, const struct shape *shape, int axis) {
    struct matrix *matrix = &builder->network.matrix;
    double strongest = 0;
    for (int other = 0; other < shape->dimensions; other++)
        if (shape->unknowns[other] > 1)
            strongest = fmax(strongest, shape->axis[other].inner);
    if (shape->variable)
        matrix->face[axis] = pool_array(builder->kept, &matrix->layout, builder->precision);
    else if (strongest > 0)
        matrix->axis[axis].inner = fmin(matrix->axis[axis].inner, strongest / 64);
}

bool build_finest(struct builder *builder, struct tier *tier, const struct matrix *matrix,
                  struct error *error) {
    struct matrix *copy = &builder->network.matrix;
    builder->network = (struct network){.matrix = *matrix};
    for (int axis = 0; axis < 3; axis++)
        copy->face[axis] = in_cycle_precision(builder, &matrix->layout, matrix->face[axis]);
    copy->shift = in_cycle_precision(builder, &matrix->layout, matrix->shift);
    for (int axis = 0; axis < 3; axis++)
        if (tier->shape.periodic[axis] && tier->shape.unknowns[axis] == 1)
            loosen_self_ties(builder, &tier->shape, axis);
    return finish_tier(builder, tier, error);
}

/* One axis of the way from a tier to the next. */
struct stage {
    struct builder *builder;
    struct tier *fine;
    const struct tier *coarse;
    int axis;
    bool last; /* It ends on the coarse tier; the others end on slabs like the fine tier's. */
    struct shape from_shape, to_shape;
    const struct partition *from, *to;
};

static struct matrix matrix_without_arrays(const struct shape *shape,
                                           const poisson_layout *layout) {
    struct matrix matrix = {.layout = *layout, .shift_per_volume = shape->shift_per_volume};
    memcpy(matrix.axis, shape->axis, sizeof matrix.axis);
    return matrix;
}

static void allocate_stage(const struct stage *stage, struct coarsen_args *args) {
    const struct builder *builder = stage->builder;
    const poisson_precision precision = builder->precision;
    struct network *fine = &args->halving.fine, *coarse = &args->coarse;
    const poisson_layout *layout = &stage->to->layout;
    struct pool *pool = stage->last ? builder->kept : builder->scratch;
    const bool has_regions = fine->matrix.region != NULL;

    args->halving.share = pool_array(builder->kept, &stage->from->layout, precision);
    if (has_regions && args->halving.cut && !fine->sink[stage->axis].origin)
        fine->sink[stage->axis] = pool_array(builder->scratch, &stage->from->layout, precision);

    coarse->matrix = matrix_without_arrays(&stage->to_shape, layout);
    for (int axis = 0; axis < layout->dimensions; axis++) {
        coarse->matrix.face[axis] = pool_array(pool, layout, precision);
        if (has_regions)
            coarse->sink[axis] = pool_array(builder->scratch, layout, precision);
    }
    if (matrix_is_variable(&fine->matrix) ? fine->matrix.shift.origin != NULL
                                          : fine->matrix.shift_per_volume > 0)
        coarse->matrix.shift = pool_array(has_regions ? builder->scratch : pool, layout, precision);
    if (has_regions)
        coarse->matrix.region = args->region = pool_elements(pool, layout, sizeof *args->region);
}

static void share_out(const struct stage *stage, const struct halving *halving) {
    struct backend *backend = stage->from->backend;
    struct transfer_map *map = &stage->fine->link.map;
    const poisson_box box = layout_box(&stage->from->layout);
    if (halving->cut && halving->fine.matrix.region) {
        run_sink_seam(backend, box, &(struct sink_seam_args){*halving});
        halo_fill(stage->from, halving->fine.sink[stage->axis]);
    }
    run_find_shares(backend, box, &(struct find_shares_args){*halving});
    halo_fill(stage->from, halving->share);
    map->share[stage->axis] = halving->share.origin;
    memcpy(map->share_stride[stage->axis], stage->from->layout.stride, sizeof *map->share_stride);
}

static void complete(const struct stage *stage, void *origin, size_t element_bytes) {
    if (stage->last)
        link_complete(stage->fine, stage->coarse, origin, element_bytes);
    else if (origin)
        halo_fill_elements(stage->to, origin, element_bytes, 1);
}

static bool run_stage(const struct stage *stage, struct error *error) {
    struct builder *builder = stage->builder;
    const struct link *link = &stage->fine->link;
    const int axis = stage->axis;
    struct coarsen_args args = {.halving = {.fine = builder->network,
                                            .axis = axis,
                                            .start = stage->from->owned.lo[axis],
                                            .count = stage->from_shape.unknowns[axis],
                                            .cut = shape_is_cut(&stage->from_shape, axis)}};
    allocate_stage(stage, &args);
    if (!pool_agree(builder->kept, stage->from->comm, error) ||
        !pool_agree(builder->scratch, stage->from->comm, error))
        return false;
    share_out(stage, &args.halving);

    for (int each = 0; each < 3; each++) {
        args.offset[each] = stage->last ? link->offset[each] : 0;
        args.closed[each] = stage->from_shape.periodic[each] && !stage->to_shape.periodic[each];
    }
    run_coarsen(stage->from->backend,
                stage->last ? link->coarse_box : layout_box(&stage->to->layout), &args);
    const size_t bytes = precision_bytes(builder->precision);
    for (int each = 0; each < 3; each++) {
        complete(stage, args.coarse.matrix.face[each].origin, bytes);
        complete(stage, args.coarse.sink[each].origin, bytes);
    }
    complete(stage, args.coarse.matrix.shift.origin, bytes);
    complete(stage, args.region, sizeof *args.region);
    builder->network = args.coarse;
    return true;
}

static bool open_between(struct partition *between, const struct stage *stage,
                         struct error *error) {
    const struct partition *fine = stage->fine->partition;
    const struct shape *shape = &stage->to_shape;
    partition_assign(between, fine->comm, shape->dimensions, shape->unknowns, shape->periodic,
                     fine->owned.lo[fine->axis], fine->owned.hi[fine->axis]);
    return partition_open(between, fine->backend, 1, error);
}

/* The axis that ranks cut comes last, so only the last stage changes the slabs. */
static bool run_stages(struct stage stage, struct error *error) {
    const bool *halved = stage.fine->link.halved;
    const int last_axis = halved[2] ? 2 : halved[1] ? 1 : 0;
    struct partition between[2] = {{0}};
    bool ok = true;
    for (stage.axis = 0; ok && stage.axis < 3; stage.axis++) {
        if (!halved[stage.axis])
            continue;
        stage.last = stage.axis >= last_axis;
        stage.from = stage.to;
        stage.from_shape = stage.to_shape;
        stage.to_shape = shape_halve(&stage.from_shape, stage.axis);
        stage.to = stage.last ? stage.coarse->partition : &between[stage.axis];
        ok = (stage.last || open_between(&between[stage.axis], &stage, error)) &&
             run_stage(&stage, error);
    }
    partition_close(&between[0]);
    partition_close(&between[1]);
    return ok;
}

bool build_coarser(struct builder *builder, struct tier *fine, struct tier *coarse,
                   struct error *error) {
    const struct stage start = {builder, fine, coarse, .to_shape = fine->shape,
                                .to = fine->partition};
    if (!coarse->shape.variable)
        builder->network.matrix = matrix_without_arrays(&coarse->shape, &coarse->partition->layout);
    else if (!run_stages(start, error))
        return false;
    /* On a gathered tier each rank works alone. */
    return comm_agree(fine->partition->comm, finish_tier(builder, coarse, error), error);
}
