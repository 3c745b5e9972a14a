#include "io/plot/slice.h"

static int64_t bin_points(const struct plot_slice *slice, int side, int64_t bin) {
    const int64_t left = slice->points[side] - bin * slice->block[side];
    return left < slice->block[side] ? left : slice->block[side];
}

/* `values` lie at `first` and on along the picture's horizontal axis, all at `height`. */
static void add_values(struct plot_slice *slice, const double *values, int64_t first, int64_t count,
                       int64_t height, bool has_voids, struct plot_extent *range) {
    const int64_t row = height / slice->block[1];
    for (int64_t i = 0; i < count;) {
        const int64_t column = (first + i) / slice->block[0];
        const int64_t end = (column + 1) * slice->block[0] - first;
        const double share = 1 / (double)(bin_points(slice, 0, column) * bin_points(slice, 1, row));
        double sum = 0;
        for (; i < end && i < count; i++) {
            if (has_voids && isnan(values[i]))
                slice->voids[row * slice->bins[0] + column] += share;
            else
                sum += share * values[i];
            extent_include(range, values[i]);
        }
        slice->means[row * slice->bins[0] + column] += sum;
    }
}

static void add_chunk(struct plot_slice *slice, const struct row_chunk *chunk,
                      struct plot_extent *range) {
    const int64_t *size = chunk->snapshot->shape.size;
    const int64_t middle = middle_index(chunk->snapshot, slice->normal);
    const bool has_voids = chunk->snapshot->has_voids;
    for (int64_t row = 0; row < chunk->rows; row++) {
        const double *values = chunk->values + row * size[0];
        const int64_t at[3] = {0, (chunk->first_row + row) % size[1],
                               (chunk->first_row + row) / size[1]};
        if (slice->normal == 0)
            add_values(slice, values + middle, at[1], 1, at[2], has_voids, range);
        else if (at[slice->normal] == middle)
            add_values(slice, values, 0, size[0], at[slice->axes[1]], has_voids, range);
    }
}

bool slices_gather(struct plot_slice *slices, int count, const struct snapshot *snapshot,
                   struct plot_extent *range, struct error *error) {
    for (struct plot_slice *slice = slices; slice < slices + count; slice++) {
        for (int side = 0; side < 2; side++) {
            const int64_t points = snapshot->shape.size[slice->axes[side]];
            slice->points[side] = points;
            slice->block[side] = 1 + (points - 1) / slice->pixels[side];
            slice->bins[side] = 1 + (points - 1) / slice->block[side];
        }
        const size_t bins = (size_t)(slice->bins[0] * slice->bins[1]);
        slice->means = allocate(2 * bins, sizeof(double), error);
        if (!slice->means)
            return false;
        slice->voids = slice->means + bins;
    }
    *range = EMPTY_EXTENT;
    struct row_chunk chunk = {.snapshot = snapshot};
    while (chunk_next(&chunk, error))
        for (int i = 0; i < count; i++)
            add_chunk(&slices[i], &chunk, range);
    for (struct plot_slice *slice = slices; slice < slices + count; slice++)
        for (int64_t bin = 0; bin < slice->bins[0] * slice->bins[1]; bin++)
            slice->means[bin] =
                slice->voids[bin] > 0.5 ? NAN : slice->means[bin] / (1 - slice->voids[bin]);
    return chunk_end(&chunk);
}

/* The ends of the box, in spacings from the first point. */
static struct plot_extent index_extent(const struct snapshot *snapshot, int axis) {
    const double points = (double)snapshot->shape.size[axis];
    if (snapshot->cell_centred)
        return (struct plot_extent){-0.5, points - 0.5};
    return (struct plot_extent){0, snapshot->periodic[axis] ? points : points - 1};
}

struct plot_extent box_extent(const struct snapshot *snapshot, int axis) {
    const struct plot_extent ends = index_extent(snapshot, axis);
    return (struct plot_extent){snapshot->origin[axis] + ends.low * snapshot->spacing[axis],
                                snapshot->origin[axis] + ends.high * snapshot->spacing[axis]};
}

/* The two bins around a pixel, and the second one's weight. */
struct bin_pair {
    int64_t bins[2];
    double weight;
};

static struct bin_pair bins_around(const struct plot_slice *slice, const struct snapshot *snapshot,
                                   int side, int pixel) {
    const struct plot_extent ends = index_extent(snapshot, slice->axes[side]);
    const double index = ends.low + (ends.high - ends.low) * (pixel + 0.5) / slice->pixels[side];
    const double position = (index + 0.5) / (double)slice->block[side] - 0.5;
    const int64_t bins = slice->bins[side];
    const int64_t before = (int64_t)floor(position);
    struct bin_pair result = {{before, before + 1}, position - (double)before};
    for (int i = 0; i < 2; i++) {
        if (snapshot->periodic[slice->axes[side]])
            result.bins[i] = (result.bins[i] + bins) % bins;
        else if (result.bins[i] < 0 || result.bins[i] >= bins)
            result.bins[i] = result.bins[i] < 0 ? 0 : bins - 1;
    }
    return result;
}

/* A void ends halfway to its neighbour. */
static double blend(double a, double b, double weight) {
    if (isnan(a) || isnan(b))
        return weight < 0.5 ? a : b;
    return a == b ? a : (1 - weight) * a + weight * b;
}

double slice_sample(const struct plot_slice *slice, const struct snapshot *snapshot, int x, int y) {
    const struct bin_pair across = bins_around(slice, snapshot, 0, x);
    const struct bin_pair up = bins_around(slice, snapshot, 1, y);
    const double *lower = slice->means + up.bins[0] * slice->bins[0];
    const double *upper = slice->means + up.bins[1] * slice->bins[0];
    return blend(blend(lower[across.bins[0]], lower[across.bins[1]], across.weight),
                 blend(upper[across.bins[0]], upper[across.bins[1]], across.weight), up.weight);
}
