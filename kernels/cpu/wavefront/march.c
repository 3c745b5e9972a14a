#include "cpu/wavefront/march.h"

#include <string.h>

enum { ALIGNMENT = POISSON_ROW_ALIGNMENT };

/* A tile under way. */
struct wavefront {
    const struct march *march;
    struct wave wave;
    poisson_box tile;
    int stages;
    int64_t bytes;              /* Of a value. */
    struct slice_view rings[2]; /* Even stages write one, and odd stages the other. */
    struct slice_view spare;    /* One batch of slices, for values that only this stage needs. */
    double part;
};

/* With room to align both ends. An odd multiple spreads the rows over the cache's sets. */
static int64_t row_length(int width) {
    return ((divide_up(width, ALIGNMENT) + 2) | 1) * ALIGNMENT;
}

size_t march_workspace(const struct tile_shape *shape, poisson_precision precision) {
    const int around = 2 * (shape->stages - 1);
    const int64_t rows = shape->dimensions == 3 ? shape->size[1] + around : 1;
    const int64_t slices = 2 * (shape->stages + shape->batch) + shape->batch;
    return (size_t)(row_length(shape->size[0] + around) * (rows * slices + SCRATCH_ROWS)) *
           precision_bytes(precision);
}

/* The points within `reach` of the tile, and at most `beyond` past a side. */
static poisson_box around_tile(const struct wavefront *front, int reach, int beyond) {
    const poisson_layout *layout = &front->wave.layout;
    poisson_box box = front->tile;
    for (int axis = 0; axis < 3; axis += layout->dimensions == 3 ? 1 : 2) {
        box.lo[axis] = max_int(box.lo[axis] - reach, layout->first[axis] - beyond);
        box.hi[axis] = min_int(box.hi[axis] + reach, layout->last[axis] + 1 + beyond);
    }
    return box;
}

/* No stage writes beyond the sides, so the zeros that a ring starts with stay there. */
static void lay_out_rings(struct wavefront *front, char *workspace) {
    const poisson_box extent = around_tile(front, front->stages - 1, 1);
    const int batch = front->march->batch;
    const int64_t row = row_length(extent.hi[0] - extent.lo[0]);
    struct slice_view view = {.start = -(extent.lo[0] & -ALIGNMENT) - extent.lo[1] * row,
                              .row_stride = row,
                              .slice_stride = row * (extent.hi[1] - extent.lo[1])};
    for (int ring = 0; ring < min_int(2, front->stages - 1); ring++) {
        view.values = workspace;
        view.slots = front->stages + batch - (front->stages + ring) % 2;
        front->rings[ring] = view;
        const int64_t bytes = view.slots * view.slice_stride * front->bytes;
        memset(workspace, 0, (size_t)bytes);
        workspace += bytes;
    }
    view.values = workspace;
    view.slots = batch;
    front->spare = view;
    front->wave.scratch = (struct slice_view){workspace + batch * view.slice_stride * front->bytes,
                                              .row_stride = row};
}

static struct slice_view array_view(const struct wavefront *front, const void *values) {
    const int64_t *stride = front->wave.layout.stride;
    return (struct slice_view){(void *)values, .row_stride = stride[1], .slice_stride = stride[2]};
}

static char *address(const struct wavefront *front, const struct slice_view *view, int x, int row,
                     int slot) {
    return (char *)view->values + (view_offset(view, row, slot) + x) * front->bytes;
}

static void clear_slice(const struct wavefront *front, const struct slice_view *ring, int slice) {
    const int64_t bytes = ring->slice_stride * front->bytes;
    memset((char *)ring->values + view_slot(ring, slice) * bytes, 0, (size_t)bytes);
}

static void copy_to_out(const struct wavefront *front, const struct slice_view *ring,
                        poisson_box region) {
    const struct slice_view out = array_view(front, front->wave.pass->out);
    const poisson_box tile = front->tile;
    const int end = min_int(region.hi[2], tile.hi[2]);
    for (int slice = max_int(region.lo[2], tile.lo[2]); slice < end; slice++) {
        const int slot = view_slot(ring, slice);
        for (int row = tile.lo[1]; row < tile.hi[1]; row++)
            memcpy(address(front, &out, tile.lo[0], row, slice),
                   address(front, ring, tile.lo[0], row, slot),
                   (size_t)((tile.hi[0] - tile.lo[0]) * front->bytes));
    }
}

static void fold(struct wavefront *front, enum fold fold, const struct slice_view *a,
                 const struct slice_view *b, poisson_box region) {
    front->part = poisson_combine(fold_measure(fold), front->part,
                                  front->march->loops->fold(fold, a, b, region));
}

static void relax_stage(struct wavefront *front, struct wave_stage *stage, int number,
                        poisson_box region) {
    const poisson_measure measure =
        number == front->stages - 1 ? front->wave.pass->measure : POISSON_MEASURE_NONE;
    if (measure == POISSON_MEASURE_RESIDUAL) {
        stage->defects = front->spare;
        stage->scales_defects = true;
    }
    sweep_region(front->march->loops, stage, region);
    if (measure == POISSON_MEASURE_RESIDUAL)
        fold(front, FOLD_PRODUCT, &front->spare, &front->spare, region);
    else if (measure != POISSON_MEASURE_NONE)
        fold(front, measure == POISSON_MEASURE_CHANGE ? FOLD_SQUARED_CHANGE : FOLD_LARGEST_CHANGE,
             &stage->to, &stage->from, region);
}

/* The sweeps, one more whose defects are the residual, and the restriction. */
static void descend_stage(struct wavefront *front, struct wave_stage *stage, int number,
                          poisson_box region) {
    const int sweeps = front->wave.pass->sweeps;
    if (number > sweeps) {
        front->march->loops->restrict_to_coarse(stage, region);
        return;
    }
    if (number == 0)
        stage->from = (struct slice_view){.values = (void *)front->wave.zeros};
    if (number == sweeps) {
        stage->defects = stage->to;
        stage->to = front->spare;
        stage->sweep = 0;
    }
    sweep_region(front->march->loops, stage, region);
    if (number == sweeps - 1)
        copy_to_out(front, &stage->to, region);
}

static void ascend_stage(struct wavefront *front, struct wave_stage *stage, int number,
                         poisson_box region) {
    const poisson_pass *pass = front->wave.pass;
    if (number == 0) {
        front->march->loops->add_correction(stage, region);
        return;
    }
    stage->sweep = number - 1;
    sweep_region(front->march->loops, stage, region);
    if (number == pass->sweeps && pass->partials) {
        const struct slice_view source = array_view(front, pass->source);
        fold(front, FOLD_PRODUCT, &source, &stage->to, region);
    }
}

/* Runs a stage on the batch of slices that starts at `slice`, as far as they lie in its region. */
static void advance(struct wavefront *front, int number, poisson_box region, int slice) {
    const poisson_pass *pass = front->wave.pass;
    const bool last = number == front->stages - 1;
    const int end = slice + front->march->batch, beyond = front->wave.layout.last[2] + 1;
    if (!last && slice <= beyond && beyond < end)
        clear_slice(front, &front->rings[number % 2], beyond);
    region.lo[2] = max_int(region.lo[2], slice);
    region.hi[2] = min_int(region.hi[2], end);
    if (region.lo[2] >= region.hi[2])
        return;
    struct wave_stage stage = {.wave = &front->wave,
                               .from = number ? front->rings[(number - 1) % 2]
                                              : array_view(front, pass->in),
                               .to = last ? array_view(front, pass->out) : front->rings[number % 2],
                               .sweep = number};
    if (front->march->kind == MARCH_RELAX)
        relax_stage(front, &stage, number, region);
    else if (front->march->kind == MARCH_DESCEND)
        descend_stage(front, &stage, number, region);
    else
        ascend_stage(front, &stage, number, region);
}

/* Rows of a 2D array that the next batch will need. */
struct row_span {
    const char *first;
    int64_t stride, length; /* In bytes. */
    int rows;
};

static struct row_span next_rows(const struct wavefront *front, const void *array,
                                 poisson_box region, int slice) {
    const struct slice_view view = array_view(front, array);
    const int first = max_int(slice, region.lo[2]);
    const int rows = min_int(slice + front->march->batch, region.hi[2]) - first;
    if (!array || rows <= 0)
        return (struct row_span){0};
    return (struct row_span){address(front, &view, region.lo[0], 0, first),
                             view.slice_stride * front->bytes,
                             (region.hi[0] - region.lo[0]) * front->bytes, rows};
}

/* Only the first and the last stage touch memory. Asking for a share of their next batch during
 * every stage keeps the memory busy all the time. Unless this is inlined, GCC drops its calls. */
POISSON_INLINE void prefetch(const struct row_span *span, int64_t share, int64_t shares) {
    for (int64_t at = share * CACHE_LINE; at < span->length; at += shares * CACHE_LINE)
        for (int row = 0; row < span->rows; row++)
            __builtin_prefetch(span->first + row * span->stride + at, 0, 2);
}

double march_through(const struct march *march, poisson_box tile, void *workspace) {
    const poisson_pass *pass = march->wave.pass;
    struct wavefront front = {.march = march,
                              .wave = march->wave,
                              .tile = tile,
                              .stages = march_stages(march->kind, pass->sweeps),
                              .bytes = (int64_t)precision_bytes(pass->stencil.precision)};
    lay_out_rings(&front, workspace);
    poisson_box regions[POISSON_MAX_DEPTH + TRANSFER_STAGES] = {0};
    const int last = front.stages - 1;
    for (int number = 0; number <= last; number++)
        regions[number] = around_tile(&front, last - number, 0);
    for (int slice = regions[0].lo[2]; slice - last < tile.hi[2]; slice += march->batch) {
        struct row_span in = {0}, source = {0}, out = {0};
        if (march->prefetches) {
            const int next = slice + march->batch;
            in = next_rows(&front, pass->in, regions[0], next + 1);
            source = next_rows(&front, pass->source_inside ? pass->source : NULL, regions[0], next);
            out = next_rows(&front, pass->out, tile, next - last);
        }
        for (int number = 0; number <= last; number++) {
            prefetch(&in, number, front.stages);
            prefetch(&source, number, front.stages);
            prefetch(&out, number, front.stages);
            advance(&front, number, regions[number], slice - number);
        }
    }
    return front.part;
}
