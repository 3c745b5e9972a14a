#include "array.h"

static int64_t round_up(int64_t count, int64_t multiple) {
    return divide_up(count, multiple) * multiple;
}

poisson_layout layout_make(int dimensions, const int unknowns[3], const bool periodic[3],
                           poisson_box owned, int depth) {
    poisson_layout layout = {.dimensions = dimensions};
    for (int axis = 0; axis < 3; axis++) {
        const bool flat = axis >= dimensions;
        const bool endless = flat || periodic[axis];
        layout.size[axis] = flat ? 1 : owned.hi[axis] - owned.lo[axis];
        layout.first[axis] = endless ? -POISSON_ENDLESS : -owned.lo[axis];
        layout.last[axis] = endless ? POISSON_ENDLESS : unknowns[axis] - 1 - owned.lo[axis];
        if (!flat)
            layout.halo[axis] = endless || layout.size[axis] < unknowns[axis] ? depth : 1;
    }
    /* A row's low halo lies at the end of the stride before it, so only the sum needs aligning. */
    const int64_t row = round_up(layout.halo[0], 4) + round_up(layout.size[0] + layout.halo[0], 4);
    layout.stride[0] = 1;
    layout.stride[1] = round_up(row, POISSON_ROW_ALIGNMENT);
    layout.stride[2] = layout.stride[1] * (layout.size[1] + 2 * layout.halo[1]);
    return layout;
}

size_t layout_lead(const poisson_layout *layout) {
    return (size_t)(round_up(layout->halo[0], POISSON_ROW_ALIGNMENT) +
                    poisson_offset(layout, 0, layout->halo[1], layout->halo[2]));
}

size_t layout_length(const poisson_layout *layout) {
    return (size_t)(round_up(layout->halo[0], POISSON_ROW_ALIGNMENT) +
                    layout->stride[2] * (layout->size[2] + 2 * layout->halo[2]));
}

static void *array_start(struct array array, const poisson_layout *layout) {
    return (char *)array.origin - layout_lead(layout) * precision_bytes(array.precision);
}

bool array_allocate(struct array *array, struct backend *backend, const poisson_layout *layout,
                    poisson_precision precision, struct error *error) {
    const size_t bytes = precision_bytes(precision);
    char *start = backend_allocate(backend, layout_length(layout) * bytes, error);
    *array = (struct array){start ? start + layout_lead(layout) * bytes : NULL, precision};
    return start != NULL;
}

void array_release(struct array *array, struct backend *backend, const poisson_layout *layout) {
    if (array->origin)
        backend->type->release(backend, array_start(*array, layout));
    array->origin = NULL;
}

void array_zero(struct array array, struct backend *backend, const poisson_layout *layout) {
    backend->type->zero(backend, array_start(array, layout),
                        layout_length(layout) * precision_bytes(array.precision));
}
