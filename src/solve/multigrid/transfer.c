#include "solve/multigrid/transfer.h"

#include "mesh/halo.h"

void transfer_place(struct mg_level *fine, const struct mg_level *coarse) {
    struct mg_transfer *transfer = &fine->transfer;
    const poisson_box *slab = &fine->partition->owned;
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = transfer->halved[axis] ? 2 : 1,
                  origin = coarse->partition->owned.lo[axis];
        transfer->offset[axis] = ratio * origin - slab->lo[axis];
        transfer->coarse_box.lo[axis] = transfer->cells.lo[axis] = slab->lo[axis] / ratio - origin;
        transfer->coarse_box.hi[axis] = slab->hi[axis] / ratio - origin;
        transfer->cells.hi[axis] = (int)divide_up(slab->hi[axis], ratio) - origin;
    }
}

static void gather(const struct mg_level *fine, const struct mg_level *coarse, char *origin,
                   size_t element_bytes) {
    const struct mg_transfer *transfer = &fine->transfer;
    const poisson_layout *layout = &coarse->partition->layout;
    struct backend *backend = coarse->partition->backend;
    const int axis = coarse->partition->axis, slices = layout->size[axis];
    const int first = transfer->coarse_box.lo[axis], end = transfer->coarse_box.hi[axis];
    /* The faces after the last slice lie in one more. */
    const int mine = end - first + (first < end && end == slices);
    const size_t slice_bytes = (size_t)layout->stride[axis] * element_bytes;
    const size_t before = (size_t)first * slice_bytes;
    char *start = origin - (axis == 2 ? layout->halo[1] * layout->stride[1] * element_bytes : 0);
    if (mine > 0)
        backend->type->copy(backend, transfer->gathering + before, start + before,
                            mine * slice_bytes);
    backend->type->finish(backend);
    comm_share(fine->partition->comm, transfer->gathering, slice_bytes, first, mine);
    backend->type->copy(backend, start, transfer->gathering, (size_t)(slices + 1) * slice_bytes);
}

void transfer_complete(const struct mg_level *fine, const struct mg_level *coarse, void *origin,
                       size_t element_bytes) {
    if (!origin)
        return;
    if (fine->transfer.gathering)
        gather(fine, coarse, origin, element_bytes);
    halo_fill_elements(coarse->partition, origin, element_bytes, coarse->partition->depth);
}

static int transfer_variant(const struct mg_level *fine, const struct mg_level *coarse) {
    const bool *halved = fine->transfer.halved;
    const int variant =
        variant_of(fine->sweeper.source.precision, halved[2], coarse->shape.variable);
    return halved[0] && halved[1] ? variant : (variant & ~VARIANT_SOLID) | VARIANT_SOME_AXES;
}

static struct transfer_map map_between(const struct mg_level *fine, const struct mg_level *coarse,
                                       struct array on_fine, struct array on_coarse) {
    struct transfer_map map = fine->transfer.map;
    map.fine = on_fine.origin;
    map.coarse = on_coarse.origin;
    for (int axis = 0; axis < 3; axis++) {
        map.fine_stride[axis] = fine->partition->layout.stride[axis];
        map.coarse_stride[axis] = coarse->partition->layout.stride[axis];
        map.halved[axis] = fine->transfer.halved[axis];
        map.offset[axis] = fine->transfer.offset[axis];
        for (int place = 0; place < 3; place++)
            map.shares[axis][place][0] = map.shares[axis][place][1] = 0.5;
    }
    return map;
}

void transfer_restrict(const struct mg_level *fine, const struct mg_level *coarse) {
    const struct array source = coarse->sweeper.source;
    struct restriction_args args = {places_of(&coarse->partition->layout),
                                    transfer_variant(fine, coarse),
                                    map_between(fine, coarse, fine->sweeper.spare, source)};
    for (int axis = 0; axis < fine->shape.dimensions; axis++) {
        const struct end_shares ends = shape_end_shares(&fine->shape, axis);
        const int last_place = coarse->shape.unknowns[axis] == 1 ? 0 : 2;
        args.map.shares[axis][0][0] = ends.low;
        args.map.shares[axis][last_place][1] = fine->shape.unknowns[axis] % 2 ? ends.high : 0;
    }
    run_restriction(fine->partition->backend, fine->transfer.coarse_box, &args, NULL);
    transfer_complete(fine, coarse, source.origin, precision_bytes(source.precision));
}

void transfer_prolong(const struct mg_level *fine, const struct mg_level *coarse) {
    struct prolongation_args args = {
        places_of(&coarse->partition->layout), transfer_variant(fine, coarse),
        map_between(fine, coarse, fine->sweeper.current, coarse->sweeper.current)};
    for (int axis = 0; axis < fine->shape.dimensions; axis++) {
        const struct end_shares ends = shape_end_shares(&fine->shape, axis);
        args.map.shares[axis][0][1] = ends.low;
        args.map.shares[axis][2][0] = ends.high;
        /* The last fine point, if it is dropped, is alone in a cell beyond the last coarse one. */
        args.places.last[axis]++;
    }
    run_prolongation(fine->partition->backend, fine->transfer.cells, &args, NULL);
    halo_fill(fine->partition, fine->sweeper.current);
}

bool transfer_is_fused(const struct mg_level *fine, const struct mg_level *coarse) {
    return !coarse->shape.variable && partition_is_enclosed(fine->partition) &&
           fine->sweeper.depth >= fine->smoothing.sweeps &&
           plan_fuses_transfers(&fine->plan, fine->smoothing.sweeps);
}

poisson_transfer transfer_for_strategy(const struct mg_level *fine, const struct mg_level *coarse,
                                       struct array values) {
    poisson_transfer fused = {.layout = coarse->partition->layout, .values = values.origin};
    for (int axis = 0; axis < fine->shape.dimensions; axis++) {
        const struct end_shares ends = shape_end_shares(&fine->shape, axis);
        fused.halved[axis] = fine->transfer.halved[axis];
        fused.low[axis] = ends.low;
        fused.high[axis] = ends.high;
    }
    return fused;
}
