/* Repeats the sweeps of a pass in bands around some patches, in which b differs from sweep to
 * sweep. A round is a sweep. src/mesh/band.c gives the reasons. */
#ifndef KERNELS_OPERATIONS_BAND_H
#define KERNELS_OPERATIONS_BAND_H

#include "operations/box_list.h"
#include "operations/halo.h"

struct sweep_bands_args {
    poisson_pass pass;
    struct box_list patches;
    struct box_list bands; /* One around each patch. It runs on across periodic sides. */
    int period[3];         /* 0 along an axis that has sides. */
    void *table;           /* b on the patches: one row for each sweep. */
    void *between;         /* Two values for each point of the bands. */
};

POISSON_INLINE bool is_within(const poisson_box *box, int reach, struct listed_point p) {
    return p.x >= box->lo[0] - reach && p.x < box->hi[0] + reach && p.y >= box->lo[1] - reach &&
           p.y < box->hi[1] + reach && p.z >= box->lo[2] - reach && p.z < box->hi[2] + reach;
}

/* A point that is swept has a neighbour outside its band only beyond a side, where u is 0. */
POISSON_INLINE poisson_star_f64 star_in_band(struct array values, int at, const poisson_box *band,
                                             struct listed_point p) {
    const int row = band->hi[0] - band->lo[0], plane = row * (band->hi[1] - band->lo[1]);
    const poisson_star_f64 star = {array_get(values, at),
                                   p.x > band->lo[0] ? array_get(values, at - 1) : 0.0,
                                   p.x + 1 < band->hi[0] ? array_get(values, at + 1) : 0.0,
                                   p.y > band->lo[1] ? array_get(values, at - row) : 0.0,
                                   p.y + 1 < band->hi[1] ? array_get(values, at + row) : 0.0,
                                   p.z > band->lo[2] ? array_get(values, at - plane) : 0.0,
                                   p.z + 1 < band->hi[2] ? array_get(values, at + plane) : 0.0};
    return star;
}

POISSON_INLINE double source_in_sweep(const struct sweep_bands_args *a, int sweep, int x, int y,
                                      int z) {
    const poisson_pass *pass = &a->pass;
    const bool single = pass->stencil.precision == POISSON_FLOAT32;
    const int tabled = box_list_number(&a->patches, x, y, z);
    /* One load and no branch, so that it travels with those of the field. */
    const struct array from = {tabled < 0 ? (void *)pass->source : a->table,
                               pass->stencil.precision};
    const double b =
        array_get(from, tabled < 0 ? poisson_offset(&pass->stencil.layout, x, y, z)
                                   : (int64_t)sweep * box_list_points(&a->patches) + tabled);
    const double weight = single ? pass->weights.f32[sweep] : pass->weights.f64[sweep];
    return tabled < 0 && pass->weighs_source ? b * weight : b;
}

/* The update of weight 1, in the stencil's precision. */
POISSON_INLINE double updated_value(const poisson_stencil *stencil, int x, int y, int z,
                                    poisson_star_f64 u, double b) {
    const poisson_layout *layout = &stencil->layout;
    const int kind = poisson_row_kind(layout, x, y, z);
    const int64_t at = poisson_offset(layout, x, y, z);
    if (stencil->precision == POISSON_FLOAT64)
        return poisson_update_with_f64(stencil, stencil->form, layout->dimensions, kind, at, u, 1.0,
                                       b)
            .value;
    const poisson_star_f32 narrow = {(float)u.centre, (float)u.west, (float)u.east, (float)u.south,
                                     (float)u.north,  (float)u.down, (float)u.up};
    return poisson_update_with_f32(stencil, stencil->form, layout->dimensions, kind, at, narrow,
                                   1.0F, (float)b)
        .value;
}

/* Where bands overlap, each writes the same value to `out`. */
POISSON_INLINE void sweep_bands_point(const struct sweep_bands_args *a, int sweep, int number) {
    const poisson_pass *pass = &a->pass;
    const poisson_layout *layout = &pass->stencil.layout;
    const poisson_precision precision = pass->stencil.precision;
    const struct listed_point p = box_list_point(&a->bands, number);
    const int last = pass->sweeps - 1;
    if (!is_within(&a->patches.box[p.box], 2 * last - sweep, p))
        return;
    const int x = wrap_index(p.x, a->period[0]), y = wrap_index(p.y, a->period[1]),
              z = wrap_index(p.z, a->period[2]);
    const int64_t at = poisson_offset(layout, x, y, z);
    const struct array in = {(void *)pass->in, precision}, out = {pass->out, precision},
                       between = {a->between, precision};
    const int points = box_list_points(&a->bands);
    const int from = number + (sweep + 1) % 2 * points, to = number + sweep % 2 * points;
    const poisson_star_f64 u = sweep ? star_in_band(between, from, &a->bands.box[p.box], p)
                                     : array_star(in, layout->stride, layout->dimensions, at);
    const double value =
        updated_value(&pass->stencil, x, y, z, u, source_in_sweep(a, sweep, x, y, z));
    if (sweep < last)
        array_set(between, to, value);
    else if (!*pass->stop)
        array_set(out, at, value);
}

IN_ROUNDS(sweep_bands)

#endif
