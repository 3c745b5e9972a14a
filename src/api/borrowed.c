#include "api/borrowed.h"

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
    array.data = (char *)array.data + offset * (int64_t)given_bytes(array.precision);
    array.size[axis] = 1;
    return array;
}

static void add_layer(struct array_fingerprint *fingerprint, const struct field *field, int side,
                      int dimensions) {
    if (field->kind != FIELD_ARRAY)
        return;
    const poisson_array layer = layer_of(field->array, side, dimensions);
    fingerprint_add(fingerprint, &layer);
}

uint64_t operator_fingerprint(const struct problem *problem, poisson_backend memory, int slice,
                              int slices) {
    const struct model *model = problem->model;
    struct array_fingerprint fingerprint = {problem->backend, memory, problem->threads,
                                            .slice = slice, .slices = slices};
    for (int i = 0; i < model_conductivities(model); i++)
        add_field(&fingerprint, &model->conductivity[i]);
    add_field(&fingerprint, &model->reaction);
    if (model->transient)
        add_field(&fingerprint, &model->capacity);
    for (int side = 0; side < 2 * model->mesh.dimensions; side++) {
        add_layer(&fingerprint, &model->sides[side].transfer, side, model->mesh.dimensions);
        add_layer(&fingerprint, &model->sides[side].emissivity, side, model->mesh.dimensions);
    }
    for (int index = 0; index < model->region_count; index++) {
        const struct region *region = &model->regions[index];
        for (int i = 0; i < REGION_FIELDS; i++) {
            const struct field *field = region_field(region, i);
            if (field != region_data(region) && field != &region->source)
                add_field(&fingerprint, field);
        }
    }
    return fingerprint_finish(&fingerprint);
}

bool data_are_borrowed(const struct model *model) {
    bool borrowed = model->source.kind == FIELD_ARRAY;
    for (int i = 0; i < 2 * model->mesh.dimensions; i++)
        borrowed |= side_data(&model->sides[i])->kind == FIELD_ARRAY;
    for (int i = 0; i < model->region_count; i++)
        borrowed |= region_data(&model->regions[i])->kind == FIELD_ARRAY ||
                    model->regions[i].source.kind == FIELD_ARRAY;
    return borrowed;
}
