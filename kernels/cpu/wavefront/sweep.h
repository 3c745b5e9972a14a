/* The loop that sweeps a patch: u += step (b - A u), a row at a time. */
#ifndef KERNELS_CPU_WAVEFRONT_SWEEP_H
#define KERNELS_CPU_WAVEFRONT_SWEEP_H

#include "cpu/wavefront/simd.h"

enum { LONG_ROW_VECTORS = 16 };

/* Everything that the update of one row reads and writes, by x. */
struct row_operands {
    const REAL *u, *south, *north, *down, *up;
    const REAL *source, *step;
    const REAL *shift, *face_x, *face_south, *face_north, *face_down, *face_up;
    REAL *to, *defects;
    POISSON_TYPED(poisson_row) row;
    REAL weight;
};

POISSON_INLINE void sweep_point(const struct row_operands *line, int64_t x, REAL west, REAL east,
                                poisson_form form, int dimensions, enum sweep_kind kind) {
    const bool solid = dimensions == 3;
    const POISSON_TYPED(poisson_star) u = {line->u[x],
                                           west,
                                           east,
                                           line->south[x],
                                           line->north[x],
                                           solid ? line->down[x] : 0,
                                           solid ? line->up[x] : 0};
    REAL step = form >= POISSON_FORM_SCALED ? line->step[x] : line->row.step;
    REAL source = line->source[x];
    if (kind == SWEEP_WEIGHS_SOURCE)
        source *= line->weight;
    else if (form != POISSON_FORM_JACOBI)
        step *= line->weight;
    POISSON_TYPED(poisson_update) update;
    if (form == POISSON_FORM_VARIABLE) {
        const POISSON_TYPED(poisson_star) weights = {line->shift[x],
                                                     line->face_x[x],
                                                     line->face_x[x + 1],
                                                     line->face_south[x],
                                                     line->face_north[x],
                                                     solid ? line->face_down[x] : 0,
                                                     solid ? line->face_up[x] : 0};
        update = POISSON_TYPED(poisson_update_variable)(weights, dimensions, step, u, source);
    } else {
        REAL sum = POISSON_TYPED(poisson_begin_sum)(&line->row, dimensions, u);
        sum = POISSON_TYPED(poisson_end_sum)(&line->row, dimensions, sum, solid ? u.up : u.north);
        update =
            POISSON_TYPED(poisson_update_uniform)(&line->row, form, step, sum, u.centre, source);
    }
    line->to[x] = update.value;
    if (kind == SWEEP_KEEPS_DEFECTS)
        line->defects[x] = update.defect * line->row.to_residual;
}

#define SWEEP(x, west, east) sweep_point(line, x, west, east, form, dimensions, kind)

/* A vector of neighbours along x straddles two cache lines, so a long row `shifts` it together from
 * aligned ones instead of loading it. */
INSTRUCTIONS POISSON_INLINE void sweep_line(const struct row_operands *line, int64_t lo, int64_t hi,
                                            poisson_form form, int dimensions, enum sweep_kind kind,
                                            bool shifts) {
    const REAL *u = line->u;
    if (shifts) {
#ifdef SHIFT_LANES
        typedef REAL vector
            __attribute__((vector_size(CACHE_LINE), aligned(sizeof(REAL)), may_alias));
        if (lo & (LANES - 1))
            ONE_VECTOR(x, lo, SWEEP(x, u[x - 1], u[x + 1]))
        lo = (lo + LANES - 1) & -LANES;
        vector before = {0}, here = *(const vector *)(u + lo);
        before[LANES - 1] = u[lo - 1];
        for (; lo + 2 * LANES <= hi; lo += LANES) {
            const vector after = *(const vector *)(u + lo + LANES);
            const vector west = (vector)SHIFT_LANES(before, here, LANES - 1);
            const vector east = (vector)SHIFT_LANES(here, after, 1);
            ONE_VECTOR(x, lo, SWEEP(x, west[x - lo], east[x - lo]))
            before = here;
            here = after;
        }
#endif
    }
    ACROSS(x, lo, hi, SWEEP(x, u[x - 1], u[x + 1]));
}

POISSON_INLINE REAL *nth_row(struct strided_rows rows, int64_t number) {
    return (REAL *)rows.first + number * rows.stride;
}

INSTRUCTIONS POISSON_INLINE void sweep_lines(const struct wave_stage *stage,
                                             const struct row_patch *shared, poisson_form form,
                                             int dimensions, enum sweep_kind kind, bool shifts) {
    const struct row_patch patch = *shared;
    const poisson_pass *pass = stage->wave->pass;
    const poisson_stencil *stencil = &pass->stencil;
    const int64_t *stride = stencil->layout.stride;
    const bool solid = dimensions == 3;
    struct row_operands line = {.row = stencil->rows.POISSON_SUFFIX[patch.kind],
                                .weight = pass->weights.POISSON_SUFFIX[stage->sweep]};
    if (!stage->scales_defects)
        line.row.to_residual = 1;
    for (int64_t number = 0; number < patch.count; number++) {
        const int64_t at = patch.at + number * patch.stride;
        line.u = nth_row(patch.from, number);
        line.down = line.u + patch.before;
        line.up = line.u + patch.after;
        line.south = solid ? line.u - patch.from.stride : line.down;
        line.north = solid ? line.u + patch.from.stride : line.up;
        line.source = nth_row(patch.source, number);
        line.to = nth_row(patch.to, number);
        if (kind == SWEEP_KEEPS_DEFECTS)
            line.defects = nth_row(patch.defects, number);
        if (form >= POISSON_FORM_SCALED)
            line.step = (const REAL *)stencil->step + at;
        if (form == POISSON_FORM_VARIABLE) {
            line.shift = nth_row(patch.shift, number);
            line.face_x = (const REAL *)stencil->face[0] + at;
            line.face_south = (const REAL *)stencil->face[1] + at;
            line.face_north = line.face_south + stride[1];
            line.face_down = solid ? (const REAL *)stencil->face[2] + at : NULL;
            line.face_up = solid ? line.face_down + stride[2] : NULL;
        }
        sweep_line(&line, patch.lo, patch.hi, form, dimensions, kind, shifts);
    }
}

INSTRUCTIONS POISSON_INLINE void sweep_in_form(const struct wave_stage *stage,
                                               const struct row_patch *patch, poisson_form form,
                                               int dimensions, enum sweep_kind kind) {
#ifdef SHIFT_LANES
    /* Shifting gains nothing where a sweep waits for its planes or its faces. */
    if (dimensions == 2 && form != POISSON_FORM_VARIABLE &&
        patch->hi - patch->lo >= LONG_ROW_VECTORS * LANES) {
        sweep_lines(stage, patch, form, dimensions, kind, true);
        return;
    }
#endif
    sweep_lines(stage, patch, form, dimensions, kind, false);
}

#endif
