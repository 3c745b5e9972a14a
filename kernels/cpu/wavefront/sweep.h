/* The loop that sweeps a patch, in the precision REAL. Only table.h includes this. */

#define LINE struct TYPED(line)

/* Everything that the update of one row reads and writes, by x. */
LINE {
    const REAL *u, *south, *north, *down, *up;
    const REAL *source, *step;
    const REAL *shift, *face_x, *face_south, *face_north, *face_down, *face_up;
    REAL *to, *defects;
    TYPED(poisson_row) row;
    REAL weight;
};

POISSON_INLINE void TYPED(sweep_point)(const LINE *line, int64_t x, REAL west, REAL east,
                                       poisson_form form, int dimensions, bool keeps_defects) {
    const bool solid = dimensions == 3;
    const TYPED(poisson_star) u = {line->u[x],
                                   west,
                                   east,
                                   line->south[x],
                                   line->north[x],
                                   solid ? line->down[x] : 0,
                                   solid ? line->up[x] : 0};
    REAL step = form >= POISSON_FORM_SCALED ? line->step[x] : line->row.step;
    if (form != POISSON_FORM_JACOBI)
        step *= line->weight;
    TYPED(poisson_update) update;
    if (form == POISSON_FORM_VARIABLE) {
        const TYPED(poisson_star) weights = {line->shift[x],
                                             line->face_x[x],
                                             line->face_x[x + 1],
                                             line->face_south[x],
                                             line->face_north[x],
                                             solid ? line->face_down[x] : 0,
                                             solid ? line->face_up[x] : 0};
        update = TYPED(poisson_update_variable)(weights, dimensions, step, u, line->source[x]);
    } else {
        REAL sum = TYPED(poisson_begin_sum)(&line->row, dimensions, u);
        sum = TYPED(poisson_end_sum)(&line->row, dimensions, sum, solid ? u.up : u.north);
        update =
            TYPED(poisson_update_uniform)(&line->row, form, step, sum, u.centre, line->source[x]);
    }
    line->to[x] = update.value;
    if (keeps_defects)
        line->defects[x] = update.defect * line->row.to_residual;
}

#define SWEEP(x, west, east)                                                                       \
    TYPED(sweep_point)(line, x, west, east, form, dimensions, keeps_defects)

/* A vector of neighbours along x straddles two cache lines, so a long row `shifts` it together from
 * aligned ones instead of loading it. */
INSTRUCTIONS POISSON_INLINE void TYPED(sweep_line)(const LINE *line, int64_t lo, int64_t hi,
                                                   poisson_form form, int dimensions,
                                                   bool keeps_defects, bool shifts) {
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

POISSON_INLINE REAL *TYPED(nth_row)(struct rows rows, int64_t number) {
    return (REAL *)rows.first + number * rows.stride;
}

INSTRUCTIONS POISSON_INLINE void TYPED(sweep_lines)(const struct stage *stage,
                                                    const struct patch *shared, poisson_form form,
                                                    int dimensions, bool keeps_defects,
                                                    bool shifts) {
    const struct patch patch = *shared;
    const poisson_pass *pass = stage->wave->pass;
    const poisson_stencil *stencil = &pass->stencil;
    const int64_t *stride = stencil->layout.stride;
    const bool solid = dimensions == 3;
    LINE line = {.row = stencil->rows.POISSON_SUFFIX[patch.kind],
                 .weight = pass->weights.POISSON_SUFFIX[stage->sweep]};
    if (!stage->scales_defects)
        line.row.to_residual = 1;
    for (int64_t number = 0; number < patch.count; number++) {
        const int64_t at = patch.at + number * patch.stride;
        line.u = TYPED(nth_row)(patch.from, number);
        line.down = line.u + patch.before;
        line.up = line.u + patch.after;
        line.south = solid ? line.u - patch.from.stride : line.down;
        line.north = solid ? line.u + patch.from.stride : line.up;
        line.source = TYPED(nth_row)(patch.source, number);
        line.to = TYPED(nth_row)(patch.to, number);
        if (keeps_defects)
            line.defects = TYPED(nth_row)(patch.defects, number);
        if (form >= POISSON_FORM_SCALED)
            line.step = (const REAL *)stencil->step + at;
        if (form == POISSON_FORM_VARIABLE) {
            line.shift = TYPED(nth_row)(patch.shift, number);
            line.face_x = (const REAL *)stencil->face[0] + at;
            line.face_south = (const REAL *)stencil->face[1] + at;
            line.face_north = line.face_south + stride[1];
            line.face_down = solid ? (const REAL *)stencil->face[2] + at : NULL;
            line.face_up = solid ? line.face_down + stride[2] : NULL;
        }
        TYPED(sweep_line)(&line, patch.lo, patch.hi, form, dimensions, keeps_defects, shifts);
    }
}

INSTRUCTIONS POISSON_INLINE void TYPED(sweep)(const struct stage *stage, const struct patch *patch,
                                              poisson_form form, int dimensions,
                                              bool keeps_defects) {
#ifdef SHIFT_LANES
    /* Shifting gains nothing where a sweep waits for its planes or its faces. */
    if (dimensions == 2 && form != POISSON_FORM_VARIABLE &&
        patch->hi - patch->lo >= LONG_ROW_VECTORS * LANES) {
        TYPED(sweep_lines)(stage, patch, form, dimensions, keeps_defects, true);
        return;
    }
#endif
    TYPED(sweep_lines)(stage, patch, form, dimensions, keeps_defects, false);
}

#undef SWEEP
#undef LINE
