/* Cuts the region of a sweep into patches, so that its SIMD loops have nothing to decide.
 *
 * It cuts where the kind of row changes, where a ring wraps, and by the map of a variable stencil.
 * Rows with the same map make a band, and a band is cut where its groups start or cease to repeat:
 *
 *     ..........######..........    band of 1 row, 3 patches     . coefficients kept in registers
 *     ........###....###........    band of 2 rows, 5 patches    # coefficients read
 *     ........###....###........
 */
#include <string.h>

#include "cpu/wavefront/stage.h"
#include "scramble.h"

enum { GROUP = POISSON_ROW_ALIGNMENT };

/* The loops of one sweep. Without a map, the second is NULL. */
struct sweep_loops {
    patch_loop *general, *repeated;
};

static bool kinds_matter(const poisson_pass *pass) {
    return pass->stencil.rows_differ || !pass->source_inside;
}

/* How many indices from `index` on, short of `end`, have the same kind of row. */
static int alike(const struct wave *wave, int axis, int index, int end) {
    if (!kinds_matter(wave->pass))
        return end - index;
    if (poisson_place(&wave->layout, axis, index) != 1)
        return 1;
    return min_int(end, wave->layout.last[axis]) - index;
}

/* How many of `count` slices follow each other in a view from this slot on. */
static int unbroken(const struct slice_view *view, int slot, int count) {
    return view->slots ? min_int(count, view->slots - slot) : count;
}

static struct strided_rows rows_of(const struct wave *wave, const struct slice_view *view, int row,
                                   int slot) {
    const poisson_stencil *stencil = &wave->pass->stencil;
    const int64_t bytes = (int64_t)precision_bytes(stencil->precision);
    return (struct strided_rows){(char *)view->values + view_offset(view, row, slot) * bytes,
                                 stencil->layout.dimensions == 3 ? view->row_stride
                                                                 : view->slice_stride};
}

static struct strided_rows level_rows(const struct wave *wave, const void *array,
                                      const struct row_patch *patch) {
    const int64_t bytes = (int64_t)precision_bytes(wave->pass->stencil.precision);
    return array ? (struct strided_rows){(char *)array + patch->at * bytes, patch->stride}
                 : (struct strided_rows){(void *)wave->zeros, 0};
}

static void skip_rows(struct strided_rows *rows, int64_t count, int64_t bytes) {
    rows->first = (char *)rows->first + count * rows->stride * bytes;
}

/* Moves a patch on to the rows that follow it. */
static void next_band(struct row_patch *patch, int64_t bytes) {
    skip_rows(&patch->from, patch->count, bytes);
    skip_rows(&patch->to, patch->count, bytes);
    skip_rows(&patch->defects, patch->count, bytes);
    skip_rows(&patch->source, patch->count, bytes);
    skip_rows(&patch->shift, patch->count, bytes);
    patch->at += patch->count * patch->stride;
}

/* A patch has a single plane, so the bit of z does not matter. */
static bool repeats(unsigned char group) {
    return (group & POISSON_ALIKE_X) && (group & POISSON_ALIKE_Y);
}

bool mostly_repeats(const poisson_pass *pass) {
    enum { SAMPLES = 64 };
    const poisson_stencil *stencil = &pass->stencil;
    int repeating = 0;
    for (int sample = 0; stencil->alike && sample < SAMPLES; sample++) {
        int at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = pass->box.lo[axis] + (int)(random_bits(3 * sample + axis) %
                                                  (pass->box.hi[axis] - pass->box.lo[axis]));
        repeating +=
            repeats(poisson_alike(stencil, poisson_offset(&stencil->layout, at[0], at[1], at[2])));
    }
    return 4 * repeating >= 3 * SAMPLES;
}

/* The first group after `group`, up to `groups`, that needs the other loop. */
static int end_of_run(const unsigned char *map, int group, int groups) {
    int end = group + 1;
    while (end < groups && repeats(map[end]) == repeats(map[group]))
        end++;
    return end;
}

static void sweep_by_map(const struct sweep_loops *loops, const struct wave_stage *stage,
                         const struct row_patch *whole) {
    const poisson_stencil *stencil = &stage->wave->pass->stencil;
    const int start = whole->lo & -GROUP, groups = (int)divide_up(whole->hi - start, GROUP);
    const int64_t stride = whole->stride / GROUP;
    struct row_patch patch = *whole;
    for (int left = whole->count; left > 0; left -= patch.count) {
        const unsigned char *map = stencil->alike + (patch.at + start) / GROUP;
        patch.count = 1;
        while (patch.count < left && memcmp(map, map + patch.count * stride, (size_t)groups) == 0)
            patch.count++;
        for (int group = 0, end; group < groups; group = end) {
            end = end_of_run(map, group, groups);
            patch.lo = max_int(whole->lo, start + group * GROUP);
            patch.hi = min_int(whole->hi, start + end * GROUP);
            (repeats(map[group]) ? loops->repeated : loops->general)(stage, &patch);
        }
        next_band(&patch, (int64_t)precision_bytes(stencil->precision));
    }
}

static void sweep_patch(const struct sweep_loops *loops, const struct wave_stage *stage,
                        struct row_patch *patch, int kind, int lo, int hi) {
    const poisson_pass *pass = stage->wave->pass;
    const bool has_source = pass->source_inside || kind != POISSON_INNER_ROW;
    patch->source = level_rows(stage->wave, has_source ? pass->source : NULL, patch);
    patch->kind = kind;
    patch->lo = lo;
    patch->hi = hi;
    if (loops->repeated && hi - lo >= GROUP)
        sweep_by_map(loops, stage, patch);
    else
        loops->general(stage, patch);
}

/* The points next to the sides of x are first taken for inner ones, which keeps the vectors
 * aligned, and then done again. */
static void sweep_rows(const struct sweep_loops *loops, const struct wave_stage *stage,
                       struct row_patch *patch, poisson_box region, int row, int slice) {
    const struct wave *wave = stage->wave;
    const poisson_layout *layout = &wave->layout;
    const int across = poisson_place(layout, 1, row), along = poisson_place(layout, 2, slice);
    const int kind = 1 + (layout->dimensions == 3 ? 3 * across + 9 * along : 3 * along + 9);
    const int lo = region.lo[0], hi = region.hi[0];
    patch->at = poisson_offset(layout, 0, row, slice);
    patch->shift = level_rows(wave, wave->pass->stencil.shift, patch);
    sweep_patch(loops, stage, patch, kinds_matter(wave->pass) ? kind : POISSON_INNER_ROW, lo, hi);
    if (kinds_matter(wave->pass) && hi - 1 == layout->last[0])
        sweep_patch(loops, stage, patch, kind + 1, hi - 1, hi);
    if (kinds_matter(wave->pass) && lo == layout->first[0])
        sweep_patch(loops, stage, patch, kind - 1, lo, lo + 1);
}

/* A patch is rows of one slice in 3D, and slices in 2D. */
void sweep_region(const struct stage_loops *loops, const struct wave_stage *stage,
                  poisson_box region) {
    const struct wave *wave = stage->wave;
    const poisson_stencil *stencil = &wave->pass->stencil;
    const bool solid = stencil->layout.dimensions == 3, keeps_defects = stage->defects.values;
    const enum sweep_kind kind = keeps_defects               ? SWEEP_KEEPS_DEFECTS
                                 : wave->pass->weighs_source ? SWEEP_WEIGHS_SOURCE
                                                             : SWEEP_PLAIN;
    const bool mapped = stencil->form == POISSON_FORM_VARIABLE && stencil->alike;
    const struct sweep_loops chosen = {loops->sweep[solid][stencil->form][kind],
                                       mapped ? loops->sweep[solid][FORM_REPEATED][kind] : NULL};
    const struct slice_view *from = &stage->from;
    struct row_patch patch;
    patch.stride = stencil->layout.stride[1];
    for (int slice = region.lo[2], slices; slice < region.hi[2]; slice += slices) {
        const int before = view_slot(from, slice - 1), here = view_next_slot(from, before);
        const int after = view_next_slot(from, here), to = view_slot(&stage->to, slice);
        const int defects = view_slot(&stage->defects, slice);
        slices = solid ? 1 : alike(wave, 2, slice, region.hi[2]);
        slices = unbroken(from, max_int(before, max_int(here, after)), slices);
        slices = unbroken(&stage->to, to, unbroken(&stage->defects, defects, slices));
        patch.before = (before - here) * from->slice_stride;
        patch.after = (after - here) * from->slice_stride;
        for (int row = region.lo[1], rows; row < region.hi[1]; row += rows) {
            rows = alike(wave, 1, row, region.hi[1]);
            patch.count = rows * slices;
            patch.from = rows_of(wave, from, row, here);
            patch.to = rows_of(wave, &stage->to, row, to);
            patch.defects = keeps_defects ? rows_of(wave, &stage->defects, row, defects) : patch.to;
            sweep_rows(&chosen, stage, &patch, region, row, slice);
        }
    }
}
