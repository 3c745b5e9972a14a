/* The stages of a wavefront: SIMD loops over a few slices of a tile.
 *
 * A slice is a row in 2D and a plane in 3D. So that one code serves both, the wavefront stands a
 * 2D grid upright: its boxes and layouts have y as axis 2, and a single row along axis 1.
 */
#ifndef KERNELS_CPU_WAVEFRONT_STAGE_H
#define KERNELS_CPU_WAVEFRONT_STAGE_H

#include "cpu/team.h"

enum { CACHE_LINE = 64, SCRATCH_ROWS = 4 };

/* An array of the level, or a ring that holds the latest slices of a tile. */
struct slice_view {
    void *values;
    int64_t start; /* The offset of point (0, 0) in slot 0. */
    int64_t row_stride, slice_stride;
    int slots; /* Of a ring. An array has 0, and its slots are its slices. */
};

POISSON_INLINE int view_slot(const struct slice_view *view, int slice) {
    /* The sum is never negative, because no halo is that deep. */
    return view->slots ? (slice + 2 * POISSON_MAX_DEPTH * view->slots) % view->slots : slice;
}

POISSON_INLINE int view_next_slot(const struct slice_view *view, int slot) {
    return slot + 1 == view->slots ? 0 : slot + 1;
}

POISSON_INLINE int64_t view_offset(const struct slice_view *view, int row, int slot) {
    return view->start + row * view->row_stride + slot * view->slice_stride;
}

/* What the stages of a tile share. */
struct wave {
    const poisson_pass *pass;
    poisson_layout layout;     /* Upright. */
    poisson_transfer coarse;   /* Upright; for the transfers. */
    const void *zeros;         /* A row of them, which stands in for an absent array. */
    struct slice_view scratch; /* SCRATCH_ROWS rows, wider than the tile's first stage. */
};

/* A stage reads `from` to one point around the region that it is given, and writes `to` in it. */
struct wave_stage {
    const struct wave *wave;
    struct slice_view from, to;
    struct slice_view defects; /* For a sweep that keeps them. */
    bool scales_defects;       /* By `to_residual`. */
    int sweep;                 /* Its number in the pass. */
};

typedef void stage_loop(const struct wave_stage *stage, poisson_box region);

/* Evenly spaced rows of one array. */
struct strided_rows {
    void *first;    /* Point x = 0 of the first row. */
    int64_t stride; /* In values. */
};

/* Points of a sweep that all have one kind of row, and whose arrays have no break in between. */
struct row_patch {
    int lo, hi, count; /* Along x, and the rows. */
    struct strided_rows from, to, defects, source, shift;
    int64_t before, after; /* In `from`: the offsets to the neighbouring slices. */
    int64_t at, stride;    /* Of the rows in the level's arrays. */
    int kind;
};

typedef void patch_loop(const struct wave_stage *stage, const struct row_patch *patch);

/* How two views make a sum, or a largest magnitude. */
enum fold { FOLD_PRODUCT, FOLD_SQUARED_CHANGE, FOLD_LARGEST_CHANGE };

POISSON_INLINE poisson_measure fold_measure(enum fold fold) {
    return fold == FOLD_LARGEST_CHANGE ? POISSON_MEASURE_MAX_CHANGE : POISSON_MEASURE_CHANGE;
}

/* What a sweep does beyond the usual. */
enum sweep_kind { SWEEP_PLAIN, SWEEP_KEEPS_DEFECTS, SWEEP_WEIGHS_SOURCE, SWEEP_KINDS };

/* The forms of the loops: those of a stencil, and the variable one for a patch whose points all
 * have the same coefficients. */
enum loop_form {
    FORM_JACOBI = POISSON_FORM_JACOBI,
    FORM_DAMPED = POISSON_FORM_DAMPED,
    FORM_SCALED = POISSON_FORM_SCALED,
    FORM_VARIABLE = POISSON_FORM_VARIABLE,
    FORM_REPEATED,
    LOOP_FORMS
};

/* The loops for one precision and instruction set. */
struct stage_loops {
    patch_loop *sweep[2][LOOP_FORMS][SWEEP_KINDS]; /* By dimensions and form. */
    stage_loop *add_correction;                    /* Interpolated from the coarse level. */
    stage_loop *restrict_to_coarse;                /* Writes there, and not to `to`. */
    double (*fold)(enum fold fold, const struct slice_view *a, const struct slice_view *b,
                   poisson_box region);
};

/* The stage that sweeps. */
void sweep_region(const struct stage_loops *loops, const struct wave_stage *stage,
                  poisson_box region);

/* Whether a sample of the map says that sweeps will read few coefficients. */
bool mostly_repeats(const poisson_pass *pass);

extern const struct stage_loops stage_loops_portable_f64, stage_loops_portable_f32;
extern const struct stage_loops stage_loops_avx2_f64, stage_loops_avx2_f32;
extern const struct stage_loops stage_loops_avx512_f64, stage_loops_avx512_f32;

#endif
