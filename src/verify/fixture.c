#include "verify/fixture.h"

#include <float.h>
#include <string.h>

#include "cpu/operation.h"
#include "matrix.h"
#include "operations/alike.h"
#include "scramble.h"
#include "verify/materials.h"
#include "verify/reference.h"

enum { GUARD_BYTES = 16384 };

/* Streams of random numbers beside those of the buffers. */
enum { STREAM_FIXED = BUFFERS, STREAM_MATRIX, STREAM_WEIGHTS, STREAM_SHARES, STREAM_MATERIALS };

static uint64_t stream_of(const struct trial *trial, int stream) {
    return random_bits(random_bits(trial->seed) + (uint64_t)stream);
}

static void *origin_of(const struct fixture *fixture, enum buffer_role role, bool on_host) {
    const struct buffer_pair *buffer = &fixture->buffers[role];
    return buffer->expected ? (on_host ? buffer->expected : buffer->actual) + buffer->origin : NULL;
}

static bool allocate_pair(struct fixture *fixture, enum buffer_role role, size_t bytes, size_t lead,
                          bool unwritten, struct error *error) {
    const size_t guard = fixture->trial->guarded ? GUARD_BYTES : 0;
    struct buffer_pair *buffer = &fixture->buffers[role];
    buffer->bytes = bytes + 2 * guard;
    buffer->origin = guard + lead;
    buffer->expected = backend_allocate(fixture->host, buffer->bytes, error);
    buffer->actual =
        buffer->expected ? backend_allocate(fixture->backend, buffer->bytes, error) : NULL;
    if (!buffer->actual)
        return false;
    memset(buffer->expected, UNWRITTEN_BYTE, unwritten ? guard + bytes : guard);
    memset(buffer->expected + guard + bytes, UNWRITTEN_BYTE, guard);
    return true;
}

static double field_value(const struct trial *trial, uint64_t key) {
    const double value = random_between(key, -1, 1);
    if (trial->data != DATA_DENORMAL)
        return value;
    return trunc(9 * value) * (trial->precision == POISSON_FLOAT32 ? FLT_TRUE_MIN : DBL_TRUE_MIN);
}

struct random_field {
    const struct trial *trial;
    const poisson_layout *layout;
    enum buffer_role role;
    struct array array;
    uint64_t stream, fixed_stream;
    struct materials materials;
};

static bool is_middle(poisson_box box, int x, int y, int z) {
    return x == (box.lo[0] + box.hi[0]) / 2 && y == (box.lo[1] + box.hi[1]) / 2 &&
           z == (box.lo[2] + box.hi[2]) / 2;
}

/* These keep every sweep stable. */
static double coefficient(const struct trial *trial, enum buffer_role role, uint64_t key) {
    return role == BUFFER_STEP ? random_between(key, 0.4, 0.8)
                               : random_between(key, 0.1, 1) / (2 * trial->dimensions + 1);
}

static double value_at(const struct random_field *field, int x, int y, int z) {
    const struct trial *trial = field->trial;
    const uint64_t at = (uint64_t)poisson_offset(field->layout, x, y, z);
    const uint64_t key = field->stream + at;
    const struct material material =
        trial->materials ? material_at(&field->materials, (int)field->role - BUFFER_STEP, x, y, z)
                         : (struct material){at, random_bits(field->fixed_stream + at) % 8 == 0};
    const bool fixed = trial->fixed_points && material.fixed;
    if (trial->data == DATA_WITH_NAN && field->role == BUFFER_IN && is_middle(trial->box, x, y, z))
        return NAN;
    switch (field->role) {
    case BUFFER_IN:
    case BUFFER_COARSE:
        return fixed ? 0.0 : field_value(trial, key);
    case BUFFER_SOURCE:
        return trial->source_inside || poisson_row_kind(field->layout, x, y, z) != POISSON_INNER_ROW
                   ? field_value(trial, key)
                   : 0.0;
    default:
        return fixed && field->role == BUFFER_STEP
                   ? 0.0
                   : coefficient(trial, field->role, field->stream + material.key);
    }
}

static void fill_piece(poisson_box piece, const void *args) {
    const struct random_field *field = args;
    FOR_POINTS_OF(piece) {
        array_set(field->array, poisson_offset(field->layout, x, y, z), value_at(field, x, y, z));
    }
}

static bool add_field(struct fixture *fixture, enum buffer_role role, struct error *error) {
    const struct trial *trial = fixture->trial;
    const poisson_layout *layout =
        role == BUFFER_COARSE ? &fixture->coarse_layout : &fixture->layout;
    const size_t bytes = precision_bytes(trial->precision);
    /* A smoother may read the zeros around what it has written. */
    const bool unwritten =
        (role == BUFFER_OUT && trial->entry == TRIAL_RELAX) || role == BUFFER_SCRATCH;
    if (!allocate_pair(fixture, role, layout_length(layout) * bytes, layout_lead(layout) * bytes,
                       unwritten, error))
        return false;
    poisson_box box = reach_around(layout, layout_box(layout), POISSON_MAX_DEPTH);
    const int axis = (int)role - BUFFER_FACE_X;
    if (axis >= 0 && axis < 3 && box.hi[axis] < layout->size[axis] + layout->halo[axis])
        box.hi[axis]++;
    const struct random_field field = {
        trial,
        layout,
        role,
        {origin_of(fixture, role, true), trial->precision},
        stream_of(trial, role),
        stream_of(trial, STREAM_FIXED),
        materials_draw(stream_of(trial, STREAM_MATERIALS), trial->box)};
    if (!unwritten)
        cpu_for_each(fixture->host, box, fill_piece, &field);
    return true;
}

static bool has_field(const struct trial *trial, enum buffer_role role) {
    const bool variable = trial->form == POISSON_FORM_VARIABLE;
    switch (role) {
    case BUFFER_COARSE:
        return trial->entry != TRIAL_RELAX;
    case BUFFER_STEP:
        return trial->form >= POISSON_FORM_SCALED;
    case BUFFER_FACE_X:
    case BUFFER_FACE_Y:
    case BUFFER_FACE_Z:
        return variable && (int)role - BUFFER_FACE_X < trial->dimensions;
    case BUFFER_SHIFT:
        return variable && trial->shift;
    case BUFFER_SCRATCH:
        return trial->is_long;
    default:
        return true;
    }
}

static void make_layouts(struct fixture *fixture, int depth) {
    const struct trial *trial = fixture->trial;
    fixture->layout =
        layout_make(trial->dimensions, trial->unknowns, trial->periodic, trial->owned, depth);
    poisson_box coarse = {{0}, {0}};
    for (int axis = 0; axis < 3; axis++)
        coarse.hi[axis] = trial->unknowns[axis] / (trial->halved[axis] ? 2 : 1);
    fixture->coarse_layout = layout_make(trial->dimensions, coarse.hi, trial->periodic, coarse, 1);
}

/* Each side makes its own map. The reference reads none, so a wrong one shows in the bits. */
static void map_both_sides(const struct fixture *fixture) {
    const struct buffer_pair *map = &fixture->buffers[BUFFER_ALIKE];
    const size_t start = map->origin - alike_lead(&fixture->layout);
    poisson_pass on_host = fixture_pass(fixture, true), on_backend = fixture_pass(fixture, false);
    map_alike(fixture->host, &on_host.stencil, (unsigned char *)map->expected + start);
    map_alike(fixture->backend, &on_backend.stencil, (unsigned char *)map->actual + start);
}

bool fixture_fill(struct fixture *fixture, const poisson_offer *offer, struct error *error) {
    make_layouts(fixture, offer->depth);
    for (enum buffer_role role = 0; role < BUFFER_PARTIALS; role++)
        if (has_field(fixture->trial, role) && !add_field(fixture, role, error))
            return false;
    if (!allocate_pair(fixture, BUFFER_PARTIALS, (size_t)offer->partials * sizeof(double), 0, true,
                       error) ||
        !allocate_pair(fixture, BUFFER_STOP, sizeof(double), 0, false, error))
        return false;
    if (fixture->trial->materials &&
        !allocate_pair(fixture, BUFFER_ALIKE, alike_bytes(&fixture->layout),
                       alike_lead(&fixture->layout), false, error))
        return false;
    *(int *)origin_of(fixture, BUFFER_STOP, true) = fixture->trial->stopped;
    struct backend *backend = fixture->backend;
    for (const struct buffer_pair *buffer = fixture->buffers; buffer < fixture->buffers + BUFFERS;
         buffer++)
        if (buffer->actual)
            backend->type->copy(backend, buffer->actual, buffer->expected, buffer->bytes);
    if (fixture->trial->materials)
        map_both_sides(fixture);
    return backend_wait(backend, error);
}

void fixture_release(struct fixture *fixture) {
    for (struct buffer_pair *buffer = fixture->buffers; buffer < fixture->buffers + BUFFERS;
         buffer++) {
        if (buffer->expected)
            fixture->host->type->release(fixture->host, buffer->expected);
        if (buffer->actual)
            fixture->backend->type->release(fixture->backend, buffer->actual);
    }
}

/* Its inner diagonal is 1, as the Jacobi form needs. */
static struct matrix make_matrix(const struct fixture *fixture) {
    const struct trial *trial = fixture->trial;
    uint64_t key = stream_of(trial, STREAM_MATRIX);
    struct matrix matrix = {.layout = fixture->layout};
    matrix.shift_per_volume = trial->shift ? random_between(key++, 0.01, 0.2) : 0.0;
    double strength[3], total = 0;
    for (int axis = 0; axis < trial->dimensions; axis++) {
        strength[axis] = trial->equal_spacing ? 1.0 : random_between(key++, 0.2, 1);
        total += 2 * strength[axis];
    }
    for (int axis = 0; axis < trial->dimensions; axis++) {
        const double inner = strength[axis] / total * (1 - matrix.shift_per_volume);
        struct matrix_axis *along = &matrix.axis[axis];
        *along = (struct matrix_axis){inner, inner, inner, 1.0, 1.0};
        if (!trial->rows_differ)
            continue;
        along->low *= random_between(key++, 0.3, 2);
        along->high *= random_between(key++, 0.3, 2);
        along->low_width = random_bits(key++) % 2 ? 0.5 : 1.0;
        along->high_width = random_bits(key++) % 2 ? 0.5 : 1.0;
    }
    return matrix;
}

poisson_pass fixture_pass(const struct fixture *fixture, bool on_host) {
    const struct trial *trial = fixture->trial;
    struct array arrays[BUFFERS];
    for (enum buffer_role role = 0; role < BUFFERS; role++)
        arrays[role] = (struct array){origin_of(fixture, role, on_host), trial->precision};
    struct matrix matrix = make_matrix(fixture);
    memcpy(matrix.face, &arrays[BUFFER_FACE_X], sizeof matrix.face);
    matrix.shift = arrays[BUFFER_SHIFT];
    poisson_pass pass = {
        .stencil = matrix_stencil(&matrix, trial->precision, trial->form, arrays[BUFFER_STEP], 0.0),
        .box = trial->box,
        .in = arrays[BUFFER_IN].origin,
        .out = arrays[BUFFER_OUT].origin,
        .source = arrays[BUFFER_SOURCE].origin,
        .source_inside = trial->source_inside,
        .sweeps = trial->sweeps,
        .measure = trial->entry == TRIAL_RELAX ? trial->measure : POISSON_MEASURE_NONE,
        .weighs_source = trial->weighs_source,
        .partials = trial->measure ? arrays[BUFFER_PARTIALS].origin : NULL,
        .stop = arrays[BUFFER_STOP].origin,
        .scratch = arrays[BUFFER_SCRATCH].origin};
    pass.stencil.alike = arrays[BUFFER_ALIKE].origin;
    /* The materials' background. */
    pass.stencil.usual.step = coefficient(trial, BUFFER_STEP, stream_of(trial, BUFFER_STEP));
    for (enum buffer_role role = BUFFER_FACE_X; role <= BUFFER_FACE_Z; role++)
        pass.stencil.usual.face[role - BUFFER_FACE_X] =
            coefficient(trial, role, stream_of(trial, role));
    const struct array weights = {&pass.weights, trial->precision};
    const uint64_t key = stream_of(trial, STREAM_WEIGHTS);
    for (int sweep = 0; sweep < POISSON_MAX_DEPTH; sweep++)
        array_set(weights, sweep,
                  trial->form == POISSON_FORM_JACOBI
                      ? 1.0
                      : random_between(key + (uint64_t)(trial->weights_alike ? 0 : sweep),
                                       trial->weighs_source ? -1.1 : 0.5, 1.1));
    return pass;
}

poisson_transfer fixture_transfer(const struct fixture *fixture, bool on_host) {
    poisson_transfer transfer = {.layout = fixture->coarse_layout,
                                 .values = origin_of(fixture, BUFFER_COARSE, on_host)};
    uint64_t key = stream_of(fixture->trial, STREAM_SHARES);
    for (int axis = 0; axis < 3; axis++) {
        const bool usual = !fixture->trial->rows_differ && random_bits(key++) % 2;
        transfer.halved[axis] = fixture->trial->halved[axis];
        transfer.low[axis] = usual ? 0.5 : random_between(key++, 0.2, 1);
        transfer.high[axis] = usual ? 0.5 : random_between(key++, 0.2, 1);
    }
    return transfer;
}
