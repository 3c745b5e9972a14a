#include "assemble/shapes.h"

#include <inttypes.h>
#include <stdio.h>

struct shape shape_of_grid(const struct mesh *mesh) {
    return (struct shape){mesh->dimensions, {mesh->points[0], mesh->points[1], mesh->points[2]}};
}

bool shapes_match(const struct shape *a, const struct shape *b) {
    return a->size[0] == b->size[0] && a->size[1] == b->size[1] && a->size[2] == b->size[2];
}

/* The shape without the axis `dropped`, nor any of one point. */
static struct shape squeezed(const struct shape *shape, int dropped) {
    struct shape rest = {0, {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++)
        if (axis != dropped && shape->size[axis] != 1)
            rest.size[rest.dimensions++] = shape->size[axis];
    return rest;
}

bool shape_fits_side(const struct shape *shape, const struct shape *grid, int side) {
    const struct shape given = squeezed(shape, -1), wanted = squeezed(grid, side / 2);
    return shapes_match(&given, &wanted);
}

static bool is_transpose(const struct shape *a, const struct shape *b) {
    for (int axis = 0; axis < a->dimensions; axis++)
        if (a->size[axis] != b->size[a->dimensions - 1 - axis])
            return false;
    return a->dimensions == b->dimensions;
}

struct shape_text {
    char text[80];
};

static struct shape_text spell(const struct shape *shape) {
    struct shape_text spelt;
    const int64_t *size = shape->size;
    if (shape->dimensions == 3)
        snprintf(spelt.text, sizeof spelt.text, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")", size[2],
                 size[1], size[0]);
    else if (shape->dimensions == 2)
        snprintf(spelt.text, sizeof spelt.text, "(%" PRId64 ", %" PRId64 ")", size[1], size[0]);
    else
        snprintf(spelt.text, sizeof spelt.text, "(%" PRId64 ",)", size[0]);
    return spelt;
}

bool refuse_shape(const char *name, const struct shape *shape, const struct shape *grid, int side,
                  struct error *error) {
    char alone[128] = "";
    bool transposed = is_transpose(shape, grid);
    if (side != NO_SIDE) {
        const struct shape plane = squeezed(grid, side / 2);
        snprintf(alone, sizeof alone, ", or %s for this side alone", spell(&plane).text);
        transposed |= is_transpose(shape, &plane);
    }
    return FAIL_INPUT(error, "%s has shape %s, but the grid needs %s = %s%s; %s", name,
                      spell(shape).text, grid->dimensions == 3 ? "(nz, ny, nx)" : "(ny, nx)",
                      spell(grid).text, alone,
                      transposed ? "it is the transpose, so transpose it or reverse grid.size"
                                 : "give a value for every point, fixed ones included, or change "
                                   "grid.size");
}

static bool find_memory(const struct backend *backend, const poisson_array *array, bool *in_place,
                        struct error *error) {
    const bool on_device = array->memory == POISSON_CUDA;
    if (backend->device.backend == POISSON_CPU) {
        *in_place = true;
        return !on_device || FAIL_INPUT(error, "the array is in device memory, but the back end is "
                                               "cpu; give a host array, or use cuda");
    }
    const int device = cuda_device_of(array->data);
    *in_place = device >= 0;
    if (on_device && device < 0)
        return FAIL_INPUT(error, "the array is marked as device memory, but is not; give a device "
                                 "array, or mark it as POISSON_CPU");
    if (device >= 0 && device != backend->device.index)
        return FAIL_INPUT(error,
                          "the array is on device %d, but the solver is on device %d; move it, or "
                          "set kernel.device",
                          device, backend->device.index);
    return true;
}

bool view_of_array(const struct problem *problem, const poisson_array *array, int side,
                   struct view *view, bool *in_place, struct error *error) {
    struct shape given = {0}, part = {.dimensions = problem->mesh.dimensions};
    const bool dense = !array->stride[0] && !array->stride[1] && !array->stride[2];
    int64_t stride[3];
    for (int axis = 0; axis < 3; axis++) {
        given.size[axis] = array->size[axis] ? array->size[axis] : 1;
        part.size[axis] = problem->mine.hi[axis] - problem->mine.lo[axis];
    }
    given.dimensions = given.size[2] != 1 ? 3 : part.dimensions;
    const bool whole = shapes_match(&given, &part);
    if (!whole && (side == NO_SIDE || !shape_fits_side(&given, &part, side)))
        return refuse_shape("the array", &given, &part, side, error);
    if (!array->data)
        return FAIL_INPUT(error, "the array's data are NULL; point them at its first value");

    /* Pair the axes that have several points, in order. */
    int from = 0;
    int64_t length = 1;
    for (int axis = 0; axis < 3; axis++) {
        stride[axis] = 0;
        if (part.size[axis] == 1 || (!whole && axis == side / 2))
            continue;
        while (from < 2 && given.size[from] == 1)
            from++;
        stride[axis] = dense ? length : array->stride[from];
        length *= part.size[axis];
        from++;
    }
    *view = view_strided((struct array){array->data, array->precision}, problem->mine, stride);
    return find_memory(problem->backend, array, in_place, error);
}
