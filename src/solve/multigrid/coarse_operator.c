#include "solve/multigrid/coarse_operator.h"

#include <string.h>

#include "mesh/halo.h"
#include "operations/hierarchy.h"
#include "solve/multigrid/transfer.h"

static struct array in_cycle_precision(struct coarsening *coarsening, const poisson_layout *layout,
                                       struct array array) {
    if (!array.origin || array.precision == coarsening->precision)
        return array;
    const struct change_precision_args args = {
        *layout, array, pool_array(coarsening->kept, layout, coarsening->precision)};
    poisson_box box = layout_box(layout);
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= layout->halo[axis];
        box.hi[axis] += layout->halo[axis];
    }
    if (args.to.origin)
        run_change_precision(coarsening->kept->backend, box, &args);
    return args.to;
}

/* Makes the level's matrix and steps from the latest operator. */
static bool finish_level(struct coarsening *coarsening, struct mg_level *level,
                         struct error *error) {
    const struct coarse_operator *op = &coarsening->op;
    const poisson_layout *layout = &level->partition->layout;
    struct prepare_smoother_args args = {.op = *op};
    level->matrix = op->matrix;
    if (!level->shape.variable)
        return true;
    args.step = level->step = pool_array(coarsening->kept, layout, coarsening->precision);
    if (op->sink[0].origin)
        args.shift = level->matrix.shift =
            pool_array(coarsening->kept, layout, coarsening->precision);
    if (!pool_agree(coarsening->kept, level->partition->comm, error))
        return false;
    run_prepare_smoother(coarsening->kept->backend, layout_box(layout), &args);
    halo_fill(level->partition, args.step);
    halo_fill(level->partition, args.shift);
    return true;
}

/* A periodic axis of one point ties each point to itself. That leaves the operator as it is, but
 * swells the diagonal and so stalls the smoother. A row of constants needs some weight there. */
static void loosen_self_ties(struct coarsening *coarsening, const struct mg_shape *shape,
                             int axis) {
    struct matrix *matrix = &coarsening->op.matrix;
    double strongest = 0;
    for (int other = 0; other < shape->dimensions; other++)
        if (shape->unknowns[other] > 1)
            strongest = fmax(strongest, shape->axis[other].inner);
    if (shape->variable)
        matrix->face[axis] = pool_array(coarsening->kept, &matrix->layout, coarsening->precision);
    else if (strongest > 0)
        matrix->axis[axis].inner = fmin(matrix->axis[axis].inner, strongest / 64);
}

bool build_finest(struct coarsening *coarsening, struct mg_level *level,
                  const struct matrix *matrix, struct error *error) {
    struct matrix *copy = &coarsening->op.matrix;
    coarsening->op = (struct coarse_operator){.matrix = *matrix};
    for (int axis = 0; axis < 3; axis++)
        copy->face[axis] = in_cycle_precision(coarsening, &matrix->layout, matrix->face[axis]);
    copy->shift = in_cycle_precision(coarsening, &matrix->layout, matrix->shift);
    for (int axis = 0; axis < 3; axis++)
        if (level->shape.periodic[axis] && level->shape.unknowns[axis] == 1)
            loosen_self_ties(coarsening, &level->shape, axis);
    return finish_level(coarsening, level, error);
}

/* One axis of the way from a level to the next. */
struct halving_stage {
    struct coarsening *coarsening;
    struct mg_level *fine;
    const struct mg_level *coarse;
    int axis;
    bool last; /* It ends on the coarse level; the others end on slabs like the fine level's. */
    struct mg_shape from_shape, to_shape;
    const struct partition *from, *to;
};

static struct matrix matrix_without_arrays(const struct mg_shape *shape,
                                           const poisson_layout *layout) {
    struct matrix matrix = {.layout = *layout, .shift_per_volume = shape->shift_per_volume};
    memcpy(matrix.axis, shape->axis, sizeof matrix.axis);
    return matrix;
}

static void allocate_stage(const struct halving_stage *stage, struct coarsen_args *args) {
    const struct coarsening *coarsening = stage->coarsening;
    const poisson_precision precision = coarsening->precision;
    struct coarse_operator *fine = &args->halving.fine, *coarse = &args->coarse;
    const poisson_layout *layout = &stage->to->layout;
    struct memory_pool *pool = stage->last ? coarsening->kept : coarsening->scratch;
    const bool has_regions = fine->matrix.region != NULL;

    args->halving.share = pool_array(coarsening->kept, &stage->from->layout, precision);
    if (has_regions && args->halving.cut && !fine->sink[stage->axis].origin)
        fine->sink[stage->axis] = pool_array(coarsening->scratch, &stage->from->layout, precision);

    coarse->matrix = matrix_without_arrays(&stage->to_shape, layout);
    for (int axis = 0; axis < layout->dimensions; axis++) {
        coarse->matrix.face[axis] = pool_array(pool, layout, precision);
        if (has_regions)
            coarse->sink[axis] = pool_array(coarsening->scratch, layout, precision);
    }
    if (matrix_is_variable(&fine->matrix) ? fine->matrix.shift.origin != NULL
                                          : fine->matrix.shift_per_volume > 0)
        coarse->matrix.shift =
            pool_array(has_regions ? coarsening->scratch : pool, layout, precision);
    if (has_regions)
        coarse->matrix.region = args->region = pool_elements(pool, layout, sizeof *args->region);
}

static void share_out(const struct halving_stage *stage, const struct halving *halving) {
    struct backend *backend = stage->from->backend;
    struct transfer_map *map = &stage->fine->transfer.map;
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

static void complete(const struct halving_stage *stage, void *origin, size_t element_bytes) {
    if (stage->last)
        transfer_complete(stage->fine, stage->coarse, origin, element_bytes);
    else if (origin)
        halo_fill_elements(stage->to, origin, element_bytes, 1);
}

static bool run_stage(const struct halving_stage *stage, struct error *error) {
    struct coarsening *coarsening = stage->coarsening;
    const struct mg_transfer *transfer = &stage->fine->transfer;
    const int axis = stage->axis;
    struct coarsen_args args = {.halving = {.fine = coarsening->op,
                                            .axis = axis,
                                            .start = stage->from->owned.lo[axis],
                                            .count = stage->from_shape.unknowns[axis],
                                            .cut = shape_is_cut(&stage->from_shape, axis)}};
    allocate_stage(stage, &args);
    if (!pool_agree(coarsening->kept, stage->from->comm, error) ||
        !pool_agree(coarsening->scratch, stage->from->comm, error))
        return false;
    share_out(stage, &args.halving);

    for (int each = 0; each < 3; each++) {
        args.offset[each] = stage->last ? transfer->offset[each] : 0;
        args.closed[each] = stage->from_shape.periodic[each] && !stage->to_shape.periodic[each];
    }
    run_coarsen(stage->from->backend,
                stage->last ? transfer->coarse_box : layout_box(&stage->to->layout), &args);
    const size_t bytes = precision_bytes(coarsening->precision);
    for (int each = 0; each < 3; each++) {
        complete(stage, args.coarse.matrix.face[each].origin, bytes);
        complete(stage, args.coarse.sink[each].origin, bytes);
    }
    complete(stage, args.coarse.matrix.shift.origin, bytes);
    complete(stage, args.region, sizeof *args.region);
    coarsening->op = args.coarse;
    return true;
}

static bool open_between(struct partition *between, const struct halving_stage *stage,
                         struct error *error) {
    const struct partition *fine = stage->fine->partition;
    const struct mg_shape *shape = &stage->to_shape;
    partition_assign(between, fine->comm, shape->dimensions, shape->unknowns, shape->periodic,
                     fine->owned.lo[fine->axis], fine->owned.hi[fine->axis]);
    return partition_open(between, fine->backend, 1, error);
}

/* The axis that ranks cut comes last, so only the last stage changes the slabs. */
static bool run_stages(struct halving_stage stage, struct error *error) {
    const bool *halved = stage.fine->transfer.halved;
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

bool build_coarser(struct coarsening *coarsening, struct mg_level *fine, struct mg_level *coarse,
                   struct error *error) {
    const struct halving_stage start = {coarsening, fine, coarse, .to_shape = fine->shape,
                                        .to = fine->partition};
    if (!coarse->shape.variable)
        coarsening->op.matrix = matrix_without_arrays(&coarse->shape, &coarse->partition->layout);
    else if (!run_stages(start, error))
        return false;
    /* On a gathered level each rank works alone. */
    return comm_agree(fine->partition->comm, finish_level(coarsening, coarse, error), error);
}
