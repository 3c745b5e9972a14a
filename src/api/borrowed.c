#include "api/borrowed.h"

#include <omp.h>

#include "fingerprint.h"

static void add_field(struct array_fingerprint *fingerprint, const struct field *field) {
    if (field->kind == FIELD_ARRAY)
        fingerprint_add(fingerprint, &field->array);
}

/* Of an array of the whole grid, a side uses only the outermost layer. */
static poisson_array layer_of(poisson_array array, int side, int dimensions) {
    const bool dense = !array.stride[0] && !array.stride[1] && !array.stride[2];
    for (int axis = 0; axis < dimensions; axis++)
        if (array.size[axis] <= 1)
            return array;
    if (dense) {
        array.stride[0] = 1;
        array.stride[1] = array.size[0];
        array.stride[2] = array.size[0] * array.size[1];
    }
    const int axis = side / 2;
    const int64_t offset = side % 2 ? (array.size[axis] - 1) * array.stride[axis] : 0;
    array.data = (char *)array.data + offset * (int64_t)precision_bytes(array.precision);
    array.size[axis] = 1;
    return array;
}

static int host_threads(const struct settings *settings, const struct backend *backend) {
    if (backend->device.backend == POISSON_CPU)
        return backend->device.processors;
    return settings->kernel.threads ? settings->kernel.threads : omp_get_max_threads();
}

uint64_t operator_fingerprint(const struct settings *settings, struct backend *backend) {
    struct array_fingerprint fingerprint = {.backend = backend,
                                            .threads = host_threads(settings, backend)};
    add_field(&fingerprint, &settings->equation.conductivity);
    add_field(&fingerprint, &settings->equation.reaction);
    if (settings->time.transient)
        add_field(&fingerprint, &settings->equation.capacity);
    for (int side = 0; side < 2 * settings->grid.dimensions; side++) {
        const struct field *transfer = &settings->sides[side].transfer;
        if (transfer->kind == FIELD_ARRAY) {
            const poisson_array layer = layer_of(transfer->array, side, settings->grid.dimensions);
            fingerprint_add(&fingerprint, &layer);
        }
    }
    for (int region = 0; region < settings->region_count; region++)
        add_field(&fingerprint, &settings->regions[region].where);
    return fingerprint_finish(&fingerprint);
}
