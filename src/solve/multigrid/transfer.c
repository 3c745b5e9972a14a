#include "mesh/halo.h"
#include "solve/multigrid/mg_level.h"

void link_place(struct tier *fine, const struct tier *coarse) {
    struct link *link = &fine->link;
    const poisson_box *slab = &fine->partition->owned;
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = link->halved[axis] ? 2 : 1, origin = coarse->partition->owned.lo[axis];
        link->offset[axis] = ratio * origin - slab->lo[axis];
        link->coarse_box.lo[axis] = link->cells.lo[axis] = slab->lo[axis] / ratio - origin;
        link->coarse_box.hi[axis] = slab->hi[axis] / ratio - origin;
        link->cells.hi[axis] = (int)divide_up(slab->hi[axis], ratio) - origin;
    }
}

static void gather(const struct tier *fine, const struct tier *coarse, char *origin,
                   size_t element_bytes) {
    const struct link *link = &fine->link;
    const poisson_layout *layout = &coarse->partition->layout;
    struct backend *backend = coarse->partition->backend;
    const int axis = coarse->partition->axis, slices = layout->size[axis];
    const int first = link->coarse_box.lo[axis], end = link->coarse_box.hi[axis];
    /* The faces after the last slice lie in one more. */
    const int mine = end - first + (first < end && end == slices);
    const size_t slice_bytes = (size_t)layout->stride[axis] * element_bytes;
    const size_t before = (size_t)first * slice_bytes;
    char *start = origin - (axis == 2 ? layout->halo[1] * layout->stride[1] * element_bytes : 0);
    if (mine > 0)
        backend->type->copy(backend, link->gathering + before, start + before, mine * slice_bytes);
    backend->type->finish(backend);
    comm_share(fine->partition->comm, link->gathering, slice_bytes, first, mine);
    backend->type->copy(backend, start, link->gathering, (size_t)(slices + 1) * slice_bytes);
}

void link_complete(const struct tier *fine, const struct tier *coarse, void *origin,
                   size_t element_bytes) {
    if (!origin)
        return;
    if (fine->link.gathering)
        gather(fine, coarse, origin, element_bytes);
    halo_fill_elements(coarse->partition, origin, element_bytes, coarse->partition->depth);
}

static int transfer_variant(const struct tier *fine, const struct tier *coarse) {
    const bool *halved = fine->link.halved;
    const int variant = variant_of(fine->level.source.precision, halved[2], coarse->shape.variable);
    return halved[0] && halved[1] ? variant : (variant & ~VARIANT_SOLID) | VARIANT_SOME_AXES;
}

static struct transfer_map map_between(const struct tier *fine, const struct tier *coarse,
                                       struct array on_fine, struct array on_coarse) {
    struct transfer_map map = fine->link.map;
    map.fine = on_fine.origin;
    map.coarse = on_coarse.origin;
    for (int axis = 0; axis < 3; axis++) {
        map.fine_stride[axis] = fine->partition->layout.stride[axis];
        map.coarse_stride[axis] = coarse->partition->layout.stride[axis];
        map.halved[axis] = fine->link.halved[axis];
        map.offset[axis] = fine->link.offset[axis];
        for (int place = 0; place < 3; place++)
            map.shares[axis][place][0] = map.shares[axis][place][1] = 0.5;
    }
    return map;
}

void link_restrict(const struct tier *fine, const struct tier *coarse) {
    const struct array source = coarse->level.source;
    struct restriction_args args = {places_of(&coarse->partition->layout),
                                    transfer_variant(fine, coarse),
                                    map_between(fine, coarse, fine->level.spare, source)};
    for (int axis = 0; axis < fine->shape.dimensions; axis++) {
        const struct end_shares ends = shape_end_shares(&fine->shape, axis);
        const int last_place = coarse->shape.unknowns[axis] == 1 ? 0 : 2;
        args.map.shares[axis][0][0] = ends.low;
        args.map.shares[axis][last_place][1] = fine->shape.unknowns[axis] % 2 ? ends.high : 0;
    }
    run_restriction(fine->partition->backend, fine->link.coarse_box, &args, NULL);
    link_complete(fine, coarse, source.origin, precision_bytes(source.precision));
}

void link_prolong(const struct tier *fine, const struct tier *coarse) {
    struct prolongation_args args = {
        places_of(&coarse->partition->layout), transfer_variant(fine, coarse),
        map_between(fine, coarse, fine->level.current, coarse->level.current)};
    for (int axis = 0; axis < fine->shape.dimensions; axis++) {
        const struct end_shares ends = shape_end_shares(&fine->shape, axis);
        args.map.shares[axis][0][1] = ends.low;
        args.map.shares[axis][2][0] = ends.high;
        /* The last fine point, if it is dropped, is alone in a cell beyond the last coarse one. */
        args.places.last[axis]++;
    }
    run_prolongation(fine->partition->backend, fine->link.cells, &args, NULL);
    halo_fill(fine->partition, fine->level.current);
}

bool link_is_fused(const struct tier *fine, const struct tier *coarse) {
    return !coarse->shape.variable && partition_is_enclosed(fine->partition) &&
           fine->level.depth >= fine->smoothing.sweeps &&
           plan_fuses_transfers(&fine->plan, fine->smoothing.sweeps);
}

poisson_transfer link_transfer(const struct tier *fine, const struct tier *coarse,
                               struct array values) {
    poisson_transfer transfer = {.layout = coarse->partition->layout, .values = values.origin};
    for (int axis = 0; axis < fine->shape.dimensions; axis++) {
        const struct end_shares ends = shape_end_shares(&fine->shape, axis);
        transfer.halved[axis] = fine->link.halved[axis];
        transfer.low[axis] = ends.low;
        transfer.high[axis] = ends.high;
    }
    return transfer;
}
