#include "mesh/halo.h"

#include "operations/halo.h"

enum { EDGES_READY = BACKEND_MARKS - 1 };

/* An array whose halo is being filled. */
struct filling {
    const struct partition *partition;
    char *origin;
    size_t element_bytes;
    int depth;
};

static bool is_shared(const struct partition *partition) {
    return partition->comm->count > 1;
}

static int slices(const struct partition *partition) {
    return partition->layout.size[partition->axis];
}

static poisson_box slices_between(const struct partition *partition, int first, int end) {
    poisson_box box = layout_box(&partition->layout);
    box.lo[partition->axis] = first;
    box.hi[partition->axis] = end;
    return box;
}

/* Wraps the periodic axes that this rank has whole, for the points of `box`. The layer beyond a
 * side goes with the points next to it, because the last faces are kept there. */
static void wrap(const struct filling *filling, poisson_box box) {
    const struct partition *partition = filling->partition;
    const poisson_layout *layout = &partition->layout;
    struct wrap_halo_args args = {.origin = filling->origin,
                                  .element_bytes = (int)filling->element_bytes,
                                  .stride_y = layout->stride[1],
                                  .stride_z = layout->stride[2]};
    for (int axis = 0; axis < layout->dimensions; axis++) {
        if (partition->periodic[axis] && !(axis == partition->axis && is_shared(partition)))
            args.period[axis] = layout->size[axis];
        box.lo[axis] -= box.lo[axis] == layout->first[axis];
        box.hi[axis] += box.hi[axis] == layout->last[axis] + 1;
    }
    for (int axis = 0; axis < layout->dimensions; axis++) {
        if (!args.period[axis])
            continue;
        args.axis = axis;
        box.lo[axis] = -filling->depth;
        box.hi[axis] = filling->depth;
        run_wrap_halo(partition->backend, box, &args);
        /* Later axes fill the corners. */
        box.hi[axis] += layout->size[axis];
    }
}

/* Slices are contiguous, with the halos of the other axes. */
static char *slice_start(const struct filling *filling, int slice) {
    const poisson_layout *layout = &filling->partition->layout;
    const int64_t at = layout->dimensions == 3
                           ? poisson_offset(layout, -layout->halo[0], -layout->halo[1], slice)
                           : poisson_offset(layout, -layout->halo[0], slice, 0);
    return filling->origin + at * (int64_t)filling->element_bytes;
}

static char *edge_of(const struct filling *filling, int above) {
    return slice_start(filling, above ? slices(filling->partition) - filling->depth : 0);
}

static char *halo_of(const struct filling *filling, int above) {
    return slice_start(filling, above ? slices(filling->partition) : -filling->depth);
}

static size_t halo_bytes(const struct filling *filling) {
    const struct partition *partition = filling->partition;
    return filling->element_bytes * filling->depth * partition->layout.stride[partition->axis];
}

/* The staging's quarters keep their places whatever is sent, so that new edges never land on halos
 * that are still being copied to the device. */
static char *staged(const struct partition *partition, int quarter) {
    return partition->staging +
           sizeof(double) * quarter * partition->depth * partition->layout.stride[partition->axis];
}

/* Enqueues whatever MPI needs before it can read the edges. */
static void offer_edges(const struct filling *filling) {
    const struct partition *partition = filling->partition;
    struct backend *backend = partition->backend;
    for (int above = 0; partition->staging && above < 2; above++)
        if (partition_neighbour(partition, above) != COMM_NOBODY)
            backend->type->copy(backend, staged(partition, above), edge_of(filling, above),
                                halo_bytes(filling));
    backend->type->mark(backend, EDGES_READY);
}

static void send_edges(const struct filling *filling) {
    const struct partition *partition = filling->partition;
    struct comm_neighbour sides[2];
    for (int above = 0; above < 2; above++)
        sides[above] = (struct comm_neighbour){
            .rank = partition_neighbour(partition, above),
            .send = partition->staging ? staged(partition, above) : edge_of(filling, above),
            .receive = partition->staging ? staged(partition, 2 + above) : halo_of(filling, above)};
    const size_t row_bytes = filling->element_bytes * partition->layout.stride[1];
    partition->backend->type->await(partition->backend, EDGES_READY);
    comm_exchange_begin(partition->comm, sides, row_bytes, (int)(halo_bytes(filling) / row_bytes));
}

static void receive_halos(const struct filling *filling) {
    const struct partition *partition = filling->partition;
    struct backend *backend = partition->backend;
    comm_exchange_end(partition->comm);
    for (int above = 0; partition->staging && above < 2; above++)
        if (partition_neighbour(partition, above) != COMM_NOBODY)
            backend->type->copy(backend, halo_of(filling, above), staged(partition, 2 + above),
                                halo_bytes(filling));
}

void halo_fill_elements(const struct partition *partition, void *origin, size_t element_bytes,
                        int depth) {
    const struct filling filling = {partition, origin, element_bytes, depth};
    wrap(&filling, layout_box(&partition->layout));
    if (!is_shared(partition))
        return;
    offer_edges(&filling);
    send_edges(&filling);
    receive_halos(&filling);
}

void halo_fill(const struct partition *partition, struct array array) {
    if (array.origin)
        halo_fill_elements(partition, array.origin, precision_bytes(array.precision),
                           partition->depth);
}

static void write_slices(const struct filling *filling, int first, int end, halo_writer *write,
                         void *context) {
    if (first == end)
        return;
    const poisson_box box = slices_between(filling->partition, first, end);
    write(context, box);
    wrap(filling, box);
}

void halo_overlap(const struct partition *partition, struct array array, halo_writer *write,
                  void *context) {
    const int depth = partition->depth, all = slices(partition);
    if (!is_shared(partition) || all <= 2 * depth) {
        write(context, layout_box(&partition->layout));
        halo_fill(partition, array);
        return;
    }
    const struct filling filling = {partition, array.origin, precision_bytes(array.precision),
                                    depth};
    const int first = partition_neighbour(partition, 0) == COMM_NOBODY ? 0 : depth;
    const int end = partition_neighbour(partition, 1) == COMM_NOBODY ? all : all - depth;
    write_slices(&filling, 0, first, write, context);
    write_slices(&filling, end, all, write, context);
    offer_edges(&filling);
    /* The CPU would not come back before the interior is done; a GPU must not idle meanwhile. */
    const bool queues = partition->backend->device.backend != POISSON_CPU;
    if (!queues)
        send_edges(&filling);
    write_slices(&filling, first, end, write, context);
    if (queues)
        send_edges(&filling);
    receive_halos(&filling);
}
