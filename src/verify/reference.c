/* Sweeps u += step (b - A u) one at a time, and transfers by the rows of the interpolation matrix
 * P: the coarse source is P^T (b - A u), and the correction P e. */
#include "verify/reference.h"

#include "cpu/operation.h"

poisson_box reach_around(const poisson_layout *layout, poisson_box box, int reach) {
    for (int axis = 0; axis < layout->dimensions; axis++) {
        const int halo = layout->halo[axis];
        box.lo[axis] = max_int(box.lo[axis] - reach, max_int(-halo, layout->first[axis]));
        box.hi[axis] = min_int(box.hi[axis] + reach,
                               min_int(layout->size[axis] + halo, layout->last[axis] + 1));
    }
    return box;
}

POISSON_INLINE void sweep_piece(poisson_box piece, const void *pass, double *part) {
    const poisson_measure measure = ((const poisson_pass *)pass)->measure;
    *part = 0.0;
    FOR_POINTS_OF(piece) {
        *part = poisson_combine(measure, *part, poisson_sweep_point(pass, x, y, z));
    }
}

static void sweep_piece_portable(poisson_box piece, const void *pass, double *part) {
    sweep_piece(piece, pass, part);
}

/* Plain x86-64 has to call fma(). */
FOR_AVX2 static void sweep_piece_avx2(poisson_box piece, const void *pass, double *part) {
    sweep_piece(piece, pass, part);
}

/* Moves the weight of a single sweep into a source of its own. */
static void weigh_source(poisson_pass *single, const void *source, struct array product,
                         poisson_box box) {
    const struct array b = {(void *)source, product.precision};
    const struct array weights = {&single->weights, product.precision};
    FOR_POINTS_OF(box) {
        const int64_t at = poisson_offset(&single->stencil.layout, x, y, z);
        array_set(product, at, array_get(b, at) * array_get(weights, 0));
    }
    array_set(weights, 0, 1);
    single->source = product.origin;
}

/* Each sweep covers one point less around the box than the one before. */
bool reference_relax(struct backend *host, const poisson_pass *pass, double *measured,
                     struct error *error) {
    const poisson_layout *layout = &pass->stencil.layout;
    const poisson_precision precision = pass->stencil.precision;
    struct array between[2] = {{0}, {0}}, product = {0};
    bool ok = !pass->weighs_source || array_allocate(&product, host, layout, precision, error);
    for (int i = 0; ok && i < min_int(2, pass->sweeps - 1); i++)
        ok = array_allocate(&between[i], host, layout, precision, error);
    poisson_pass single = *pass;
    for (int sweep = 0; ok && sweep < pass->sweeps; sweep++) {
        const int left = pass->sweeps - 1 - sweep;
        single.out = left ? between[sweep % 2].origin : pass->out;
        if (precision == POISSON_FLOAT32)
            single.weights.f32[0] = pass->weights.f32[sweep % POISSON_MAX_DEPTH];
        else
            single.weights.f64[0] = pass->weights.f64[sweep % POISSON_MAX_DEPTH];
        const poisson_box box = reach_around(layout, pass->box, left);
        if (pass->weighs_source)
            weigh_source(&single, pass->source, product, box);
        cpu_reduce(host, box, FASTEST_FORM(host->device.capability, sweep_piece), &single, 1,
                   pass->measure != POISSON_MEASURE_MAX_CHANGE, measured);
        single.in = single.out;
    }
    array_release(&between[0], host, layout);
    array_release(&between[1], host, layout);
    array_release(&product, host, layout);
    return ok;
}

/* The coarse points that a fine one is interpolated from along an axis. */
struct parents {
    int count, index[2];
    double share[2];
};

static struct parents parents_of(const poisson_transfer *coarse, int axis, int fine) {
    const int last = coarse->layout.size[axis] - 1;
    if (!coarse->halved[axis])
        return (struct parents){1, {fine}, {1.0}};
    if (fine == 0)
        return (struct parents){1, {0}, {coarse->low[axis]}};
    if (fine > 2 * last + 1)
        return (struct parents){1, {last}, {coarse->high[axis]}};
    if (fine % 2)
        return (struct parents){1, {fine / 2}, {1.0}};
    return (struct parents){2, {fine / 2 - 1, fine / 2}, {0.5, 0.5}};
}

/* A row of the interpolation matrix. */
struct shares {
    int count;
    int64_t at[8];
    double share[8];
};

static struct shares shares_of(const poisson_transfer *coarse, int x, int y, int z) {
    const struct parents i = parents_of(coarse, 0, x), j = parents_of(coarse, 1, y),
                         k = parents_of(coarse, 2, z);
    struct shares row = {0};
    for (int c = 0; c < k.count; c++)
        for (int b = 0; b < j.count; b++)
            for (int a = 0; a < i.count; a++) {
                row.at[row.count] =
                    poisson_offset(&coarse->layout, i.index[a], j.index[b], k.index[c]);
                row.share[row.count++] = i.share[a] * j.share[b] * k.share[c];
            }
    return row;
}

static double residual_at(const poisson_pass *pass, int x, int y, int z) {
    const poisson_layout *layout = &pass->stencil.layout;
    const int64_t at = poisson_offset(layout, x, y, z), *stride = layout->stride;
    const int kind = poisson_row_kind(layout, x, y, z), dimensions = layout->dimensions;
    if (pass->stencil.precision == POISSON_FLOAT32)
        return poisson_update_point_f32(pass, POISSON_FORM_DAMPED, dimensions, 0, kind, at,
                                        poisson_gather_f32((const float *)pass->out + at,
                                                           dimensions, stride[1], stride[2]))
            .defect;
    return poisson_update_point_f64(
               pass, POISSON_FORM_DAMPED, dimensions, 0, kind, at,
               poisson_gather_f64((const double *)pass->out + at, dimensions, stride[1], stride[2]))
        .defect;
}

static void restrict_residual(const poisson_pass *pass, const poisson_transfer *coarse) {
    const struct array values = {coarse->values, pass->stencil.precision};
    FOR_POINTS_OF(layout_box(&coarse->layout)) {
        array_set(values, poisson_offset(&coarse->layout, x, y, z), 0.0);
    }
    FOR_POINTS_OF(pass->box) {
        const double residual = residual_at(pass, x, y, z);
        const struct shares row = shares_of(coarse, x, y, z);
        for (int i = 0; i < row.count; i++)
            array_set(values, row.at[i], array_get(values, row.at[i]) + row.share[i] * residual);
    }
}

bool reference_descend(struct backend *host, const poisson_pass *pass,
                       const poisson_transfer *coarse, struct error *error) {
    struct array zeros;
    if (!array_allocate(&zeros, host, &pass->stencil.layout, pass->stencil.precision, error))
        return false;
    poisson_pass from_zero = *pass;
    from_zero.in = zeros.origin;
    double unused;
    const bool ok = reference_relax(host, &from_zero, &unused, error);
    array_release(&zeros, host, &pass->stencil.layout);
    if (ok)
        restrict_residual(pass, coarse);
    return ok;
}

bool reference_ascend(struct backend *host, const poisson_pass *pass,
                      const poisson_transfer *coarse, double *sum, struct error *error) {
    const poisson_layout *layout = &pass->stencil.layout;
    const poisson_precision precision = pass->stencil.precision;
    const struct array in = {(void *)pass->in, precision}, out = {pass->out, precision},
                       source = {(void *)pass->source, precision},
                       correction = {coarse->values, precision};
    struct array start;
    if (!array_allocate(&start, host, layout, precision, error))
        return false;
    FOR_POINTS_OF(pass->box) {
        const int64_t at = poisson_offset(layout, x, y, z);
        const struct shares row = shares_of(coarse, x, y, z);
        double value = array_get(in, at);
        for (int i = 0; i < row.count; i++)
            value += row.share[i] * array_get(correction, row.at[i]);
        array_set(start, at, value);
    }
    poisson_pass corrected = *pass;
    corrected.in = start.origin;
    const bool ok = reference_relax(host, &corrected, sum, error);
    array_release(&start, host, layout);
    *sum = 0.0;
    FOR_POINTS_OF(pass->box) {
        const int64_t at = poisson_offset(layout, x, y, z);
        *sum += array_get(source, at) * array_get(out, at);
    }
    return ok;
}
