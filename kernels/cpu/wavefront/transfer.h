/* The stages that join a level to the coarser one: u += P e with linear interpolation P, and the
 * restriction P^T r (Trottenberg, Oosterlee and Schueller, Multigrid, 2001, chapter 2). Both
 * combine whole rows first, which vectorises well, and change the spacing along x last. */
#ifndef KERNELS_CPU_WAVEFRONT_TRANSFER_H
#define KERNELS_CPU_WAVEFRONT_TRANSFER_H

#include "cpu/wavefront/simd.h"

/* The points that a transfer combines along one axis. A tap that is not needed repeats another,
 * with no weight. */
struct taps {
    int index[3];
    double weight[3];
};

/* The two coarse points that a fine one is interpolated from. */
POISSON_INLINE struct taps coarse_taps(const poisson_transfer *coarse, int axis, int fine) {
    const int last = coarse->layout.size[axis] - 1, half = fine / 2;
    if (!coarse->halved[axis])
        return (struct taps){{fine, fine}, {1.0, 0.0}};
    if (fine % 2)
        return (struct taps){{half, half}, {1.0, 0.0}};
    if (fine == 0)
        return (struct taps){{0, 0}, {coarse->low[axis], 0.0}};
    if (half > last)
        return (struct taps){{last, last}, {coarse->high[axis], 0.0}};
    return (struct taps){{half - 1, half}, {0.5, 0.5}};
}

/* The three fine points that a coarse one gathers. The third may be the zero beyond a side. */
POISSON_INLINE struct taps fine_taps(const poisson_transfer *coarse, int axis, int index) {
    if (!coarse->halved[axis])
        return (struct taps){{index, index, index}, {0.0, 1.0, 0.0}};
    return (struct taps){{2 * index, 2 * index + 1, 2 * index + 2},
                         {index == 0 ? coarse->low[axis] : 0.5, 1.0,
                          index == coarse->layout.size[axis] - 1 ? coarse->high[axis] : 0.5}};
}

/* The coarse points that lie on the fine points of a box. */
POISSON_INLINE poisson_box coarse_box(const poisson_transfer *coarse, poisson_box box) {
    for (int axis = 0; axis < 3; axis++)
        if (coarse->halved[axis]) {
            box.lo[axis] /= 2;
            box.hi[axis] /= 2;
        }
    return box;
}

POISSON_INLINE REAL *coarse_row(const poisson_transfer *coarse, int row, int slice) {
    return (REAL *)coarse->values + poisson_offset(&coarse->layout, 0, row, slice);
}

/* A scratch row, by an index that starts a little before `from`. */
POISSON_INLINE REAL *scratch_row(const struct wave *wave, int row, int from) {
    return row_of(&wave->scratch, row, 0) - (from & -LANES) + LANES;
}

INSTRUCTIONS static void blend_four(REAL *to, const poisson_transfer *coarse,
                                    const struct taps *across, const struct taps *along, int lo,
                                    int hi) {
    const REAL *a = coarse_row(coarse, across->index[0], along->index[0]);
    const REAL *b = coarse_row(coarse, across->index[1], along->index[0]);
    const REAL *c = coarse_row(coarse, across->index[0], along->index[1]);
    const REAL *d = coarse_row(coarse, across->index[1], along->index[1]);
    /* A second tap has a weight only if the first has the same. */
    const REAL weight = (REAL)(across->weight[0] * along->weight[0] *
                               (across->weight[1] ? 1.0 : 0.5) * (along->weight[1] ? 1.0 : 0.5));
    ACROSS(x, lo, hi, to[x] = weight * ((a[x] + b[x]) + (c[x] + d[x])));
}

/* Interpolates the correction to the fine points `lo` to `hi - 1` of a row, in scratch. */
POISSON_INLINE const REAL *interpolate(const struct wave *wave, int row, int slice, int lo,
                                       int hi) {
    const poisson_transfer *coarse = &wave->coarse;
    const struct taps across = coarse_taps(coarse, 1, row), along = coarse_taps(coarse, 2, slice);
    REAL *fine = scratch_row(wave, 0, lo);
    if (!coarse->halved[0]) {
        blend_four(fine, coarse, &across, &along, lo, hi);
        return fine;
    }
    const int first = lo / 2, end = (hi + 1) / 2, size = coarse->layout.size[0];
    REAL *wide = scratch_row(wave, 1, first);
    blend_four(wide, coarse, &across, &along, first - 1, end);
    /* With these values beyond the sides, the outer fine points take their shares as halves. */
    if (first == 0)
        wide[-1] = (REAL)(2 * coarse->low[0] - 1) * wide[0];
    if (end > size)
        wide[size] = (REAL)(2 * coarse->high[0] - 1) * wide[size - 1];
    ACROSS(i, first, end,
           (fine[2 * i] = (REAL)0.5 * (wide[i - 1] + wide[i]), fine[2 * i + 1] = wide[i]));
    return fine;
}

INSTRUCTIONS static void add_correction(const struct wave_stage *stage, poisson_box region) {
    for (int slice = region.lo[2]; slice < region.hi[2]; slice++) {
        const int slot = view_slot(&stage->to, slice);
        for (int row = region.lo[1]; row < region.hi[1]; row++) {
            const REAL *correction =
                interpolate(stage->wave, row, slice, region.lo[0], region.hi[0]);
            const REAL *from = row_of(&stage->from, row, slice);
            REAL *to = row_of(&stage->to, row, slot);
            ACROSS(x, region.lo[0], region.hi[0], to[x] = from[x] + correction[x]);
        }
    }
}

INSTRUCTIONS static void blend_three(REAL *to, const REAL *a, const REAL *b, const REAL *c,
                                     const struct taps *taps, int lo, int hi) {
    const REAL before = (REAL)taps->weight[0], after = (REAL)taps->weight[2];
    ACROSS(x, lo, hi, to[x] = b[x] + (before * a[x] + after * c[x]));
}

/* Gathers the fine rows around a coarse one, at the fine points `lo` to `hi - 1`, in scratch. */
POISSON_INLINE REAL *gather_rows(const struct wave_stage *stage, int row, const struct taps *along,
                                 const int slots[3], int lo, int hi) {
    const struct wave *wave = stage->wave;
    const struct taps across = fine_taps(&wave->coarse, 1, row);
    const int count = wave->coarse.halved[1] ? 3 : 1;
    REAL *sums[SCRATCH_ROWS];
    for (int i = 0; i < SCRATCH_ROWS; i++)
        sums[i] = scratch_row(wave, i, lo);
    for (int i = 0; i < count; i++)
        blend_three(sums[i], row_of(&stage->from, across.index[i], slots[0]),
                    row_of(&stage->from, across.index[i], slots[1]),
                    row_of(&stage->from, across.index[i], slots[2]), along, lo, hi);
    if (count == 1)
        return sums[0];
    blend_three(sums[3], sums[0], sums[1], sums[2], &across, lo, hi);
    return sums[3];
}

POISSON_INLINE void restrict_row(const struct wave_stage *stage, REAL *to, int row,
                                 const struct taps *along, const int slots[3], int lo, int hi) {
    const poisson_transfer *coarse = &stage->wave->coarse;
    if (!coarse->halved[0]) {
        const REAL *sums = gather_rows(stage, row, along, slots, lo, hi);
        ACROSS(x, lo, hi, to[x] = sums[x]);
        return;
    }
    REAL *sums = gather_rows(stage, row, along, slots, 2 * lo, 2 * hi + 1);
    if (lo == 0)
        sums[0] *= (REAL)(2 * coarse->low[0]);
    if (hi == coarse->layout.size[0])
        sums[2 * hi] *= (REAL)(2 * coarse->high[0]);
    ACROSS(i, lo, hi, to[i] = sums[2 * i + 1] + (REAL)0.5 * (sums[2 * i] + sums[2 * i + 2]));
}

INSTRUCTIONS static void restrict_to_coarse(const struct wave_stage *stage, poisson_box region) {
    const poisson_transfer *coarse = &stage->wave->coarse;
    const poisson_box box = coarse_box(coarse, region);
    for (int slice = box.lo[2]; box.lo[0] < box.hi[0] && slice < box.hi[2]; slice++) {
        const struct taps along = fine_taps(coarse, 2, slice);
        int slots[3];
        for (int i = 0; i < 3; i++)
            slots[i] = view_slot(&stage->from, along.index[i]);
        for (int row = box.lo[1]; row < box.hi[1]; row++)
            restrict_row(stage, coarse_row(coarse, row, slice), row, &along, slots, box.lo[0],
                         box.hi[0]);
    }
}

#endif
