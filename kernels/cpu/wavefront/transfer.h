/* The stages that join a level to the coarser one, in the precision REAL. Only table.h includes
 * this. Both combine whole rows first, which vectorises well, and change the spacing along x last.
 */

POISSON_INLINE REAL *TYPED(coarse_row)(const poisson_transfer *coarse, int row, int slice) {
    return (REAL *)coarse->values + poisson_offset(&coarse->layout, 0, row, slice);
}

/* A scratch row, by an index that starts a little before `from`. */
POISSON_INLINE REAL *TYPED(scratch_row)(const struct wave *wave, int row, int from) {
    return TYPED(row_of)(&wave->scratch, row, 0) - (from & -LANES) + LANES;
}

INSTRUCTIONS static void TYPED(blend_four)(REAL *to, const poisson_transfer *coarse,
                                           const struct taps *across, const struct taps *along,
                                           int lo, int hi) {
    const REAL *a = TYPED(coarse_row)(coarse, across->index[0], along->index[0]);
    const REAL *b = TYPED(coarse_row)(coarse, across->index[1], along->index[0]);
    const REAL *c = TYPED(coarse_row)(coarse, across->index[0], along->index[1]);
    const REAL *d = TYPED(coarse_row)(coarse, across->index[1], along->index[1]);
    /* A second tap has a weight only if the first has the same. */
    const REAL weight = (REAL)(across->weight[0] * along->weight[0] *
                               (across->weight[1] ? 1.0 : 0.5) * (along->weight[1] ? 1.0 : 0.5));
    ACROSS(x, lo, hi, to[x] = weight * ((a[x] + b[x]) + (c[x] + d[x])));
}

/* Interpolates the correction to the fine points `lo` to `hi - 1` of a row, in scratch. */
POISSON_INLINE const REAL *TYPED(interpolate)(const struct wave *wave, int row, int slice, int lo,
                                              int hi) {
    const poisson_transfer *coarse = &wave->coarse;
    const struct taps across = coarse_taps(coarse, 1, row), along = coarse_taps(coarse, 2, slice);
    REAL *fine = TYPED(scratch_row)(wave, 0, lo);
    if (!coarse->halved[0]) {
        TYPED(blend_four)(fine, coarse, &across, &along, lo, hi);
        return fine;
    }
    const int first = lo / 2, end = (hi + 1) / 2, size = coarse->layout.size[0];
    REAL *wide = TYPED(scratch_row)(wave, 1, first);
    TYPED(blend_four)(wide, coarse, &across, &along, first - 1, end);
    /* With these values beyond the sides, the outer fine points take their shares as halves. */
    if (first == 0)
        wide[-1] = (REAL)(2 * coarse->low[0] - 1) * wide[0];
    if (end > size)
        wide[size] = (REAL)(2 * coarse->high[0] - 1) * wide[size - 1];
    ACROSS(i, first, end,
           (fine[2 * i] = (REAL)0.5 * (wide[i - 1] + wide[i]), fine[2 * i + 1] = wide[i]));
    return fine;
}

INSTRUCTIONS static void TYPED(add_correction)(const struct stage *stage, poisson_box region) {
    for (int slice = region.lo[2]; slice < region.hi[2]; slice++) {
        const int slot = view_slot(&stage->to, slice);
        for (int row = region.lo[1]; row < region.hi[1]; row++) {
            const REAL *correction =
                TYPED(interpolate)(stage->wave, row, slice, region.lo[0], region.hi[0]);
            const REAL *from = TYPED(row_of)(&stage->from, row, slice);
            REAL *to = TYPED(row_of)(&stage->to, row, slot);
            ACROSS(x, region.lo[0], region.hi[0], to[x] = from[x] + correction[x]);
        }
    }
}

INSTRUCTIONS static void TYPED(blend_three)(REAL *to, const REAL *a, const REAL *b, const REAL *c,
                                            const struct taps *taps, int lo, int hi) {
    const REAL before = (REAL)taps->weight[0], after = (REAL)taps->weight[2];
    ACROSS(x, lo, hi, to[x] = b[x] + (before * a[x] + after * c[x]));
}

/* Gathers the fine rows around a coarse one, at the fine points `lo` to `hi - 1`, in scratch. */
POISSON_INLINE REAL *TYPED(gather_rows)(const struct stage *stage, int row,
                                        const struct taps *along, const int slots[3], int lo,
                                        int hi) {
    const struct wave *wave = stage->wave;
    const struct taps across = fine_taps(&wave->coarse, 1, row);
    const int count = wave->coarse.halved[1] ? 3 : 1;
    REAL *sums[SCRATCH_ROWS];
    for (int i = 0; i < SCRATCH_ROWS; i++)
        sums[i] = TYPED(scratch_row)(wave, i, lo);
    for (int i = 0; i < count; i++)
        TYPED(blend_three)
    (sums[i], TYPED(row_of)(&stage->from, across.index[i], slots[0]),
     TYPED(row_of)(&stage->from, across.index[i], slots[1]),
     TYPED(row_of)(&stage->from, across.index[i], slots[2]), along, lo, hi);
    if (count == 1)
        return sums[0];
    TYPED(blend_three)(sums[3], sums[0], sums[1], sums[2], &across, lo, hi);
    return sums[3];
}

POISSON_INLINE void TYPED(restrict_row)(const struct stage *stage, REAL *to, int row,
                                        const struct taps *along, const int slots[3], int lo,
                                        int hi) {
    const poisson_transfer *coarse = &stage->wave->coarse;
    if (!coarse->halved[0]) {
        const REAL *sums = TYPED(gather_rows)(stage, row, along, slots, lo, hi);
        ACROSS(x, lo, hi, to[x] = sums[x]);
        return;
    }
    REAL *sums = TYPED(gather_rows)(stage, row, along, slots, 2 * lo, 2 * hi + 1);
    if (lo == 0)
        sums[0] *= (REAL)(2 * coarse->low[0]);
    if (hi == coarse->layout.size[0])
        sums[2 * hi] *= (REAL)(2 * coarse->high[0]);
    ACROSS(i, lo, hi, to[i] = sums[2 * i + 1] + (REAL)0.5 * (sums[2 * i] + sums[2 * i + 2]));
}

INSTRUCTIONS static void TYPED(restrict_to_coarse)(const struct stage *stage, poisson_box region) {
    const poisson_transfer *coarse = &stage->wave->coarse;
    const poisson_box box = coarse_box(coarse, region);
    for (int slice = box.lo[2]; box.lo[0] < box.hi[0] && slice < box.hi[2]; slice++) {
        const struct taps along = fine_taps(coarse, 2, slice);
        int slots[3];
        for (int i = 0; i < 3; i++)
            slots[i] = view_slot(&stage->from, along.index[i]);
        for (int row = box.lo[1]; row < box.hi[1]; row++)
            TYPED(restrict_row)
        (stage, TYPED(coarse_row)(coarse, row, slice), row, &along, slots, box.lo[0], box.hi[0]);
    }
}
