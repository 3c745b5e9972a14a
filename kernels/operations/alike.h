/* The map of where a variable stencil repeats itself, which poisson_alike() reads.
 *
 * Away from its surfaces, a problem with a few materials has the same coefficients from point to
 * point. A sweep that knows it keeps them in registers, and moves only the field and the source.
 * Its arithmetic is the same, so the map changes no bit.
 */
#ifndef KERNELS_OPERATIONS_ALIKE_H
#define KERNELS_OPERATIONS_ALIKE_H

#include "array.h"
#include "operation.h"
#include "sharers.h"

struct find_alike_args {
    poisson_layout layout;
    struct array step, shift, face[3]; /* Any may be absent. */
    unsigned char *map;
    struct sharing groups; /* Of a row. On a GPU each point has a thread. */
};

/* Zeros of different signs differ, and a NaN differs from everything. */
POISSON_INLINE bool same_entries(struct array array, int64_t at, int64_t other) {
    if (!array.origin)
        return true;
    const double a = array_get(array, at), b = array_get(array, other);
    return (a == b) & (!signbit(a) == !signbit(b));
}

POISSON_INLINE bool same_faces(const struct find_alike_args *a, int axis, int64_t at,
                               int64_t other) {
    const int64_t upper = a->layout.stride[axis];
    const bool lower_same = same_entries(a->face[axis], at, other);
    return same_entries(a->face[axis], at + upper, other + upper) && lower_same;
}

/* The axis's bit if the unknown, whose index along it is given, allows it; else 0. */
POISSON_INLINE unsigned alike_along(const struct find_alike_args *a, int axis, int index,
                                    int64_t at) {
    const int64_t stride = a->layout.stride[axis], before = at - stride;
    if (index == a->layout.first[axis])
        return (unsigned)same_entries(a->face[axis], at, at + stride) << axis;
    if (!same_entries(a->step, at, before))
        return 0;
    unsigned same = same_entries(a->shift, at, before);
    same &= same_faces(a, 0, at, before);
    same &= same_faces(a, 1, at, before);
    same &= same_faces(a, 2, at, before);
    return same << axis;
}

POISSON_INLINE void find_alike_point(const struct find_alike_args *a, int thread, int y, int z) {
    const poisson_layout *layout = &a->layout;
    const struct sharer me = sharer_at(a->groups, thread);
    const int start = me.item * POISSON_ROW_ALIGNMENT, end = start + POISSON_ROW_ALIGNMENT;
    const bool reaches_halo = end > layout->size[0] && layout->last[0] >= layout->size[0];
    unsigned alike = reaches_halo ? 0 : POISSON_ALIKE_ALL;
    const unsigned flat = layout->dimensions == 2 ? POISSON_ALIKE_Z : 0;
    for (int x = start + me.rank; x < end && x < layout->size[0] && (alike & ~flat);
         x += me.count) {
        const int64_t at = poisson_offset(layout, x, y, z);
        alike &= alike_along(a, 0, x, at) | alike_along(a, 1, y, at) |
                 (flat ? flat : alike_along(a, 2, z, at));
    }
    JOIN_SHARERS(me, alike, &);
    if (me.writes)
        a->map[poisson_offset(layout, start, y, z) / POISSON_ROW_ALIGNMENT] = (unsigned char)alike;
}

FOR_EACH_POINT(find_alike)

/* The size of a map, and how much of it lies before the group of point (0, 0, 0). */
static inline size_t alike_bytes(const poisson_layout *layout) {
    return layout_length(layout) / POISSON_ROW_ALIGNMENT;
}

static inline size_t alike_lead(const poisson_layout *layout) {
    return layout_lead(layout) / POISSON_ROW_ALIGNMENT;
}

/* Enqueues the search, and gives the stencil its map. `memory` is alike_bytes() long, and holds
 * zeros or an earlier map. */
static inline void map_alike(struct backend *backend, poisson_stencil *stencil,
                             unsigned char *memory) {
    const poisson_layout *layout = &stencil->layout;
    const poisson_precision precision = stencil->precision;
    unsigned char *map = memory + alike_lead(layout);
    const int groups = (int)divide_up(layout->size[0], POISSON_ROW_ALIGNMENT);
    const struct find_alike_args args = {
        *layout,
        {(void *)stencil->step, precision},
        {(void *)stencil->shift, precision},
        {{(void *)stencil->face[0], precision},
         {(void *)stencil->face[1], precision},
         {(void *)stencil->face[2], precision}},
        map,
        sharing_of(backend, groups, __builtin_ctz(POISSON_ROW_ALIGNMENT))};
    poisson_box box = layout_box(layout);
    box.hi[0] = sharing_threads(args.groups);
    run_find_alike(backend, box, &args);
    stencil->alike = map;
}

#endif
