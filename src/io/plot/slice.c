#include "io/plot/slice.h"

#include "io/chunks.h"

struct gathering {
    struct slice *slices;
    int count;
    struct extent range;
};

static int64_t bin_points(const struct slice *slice, int side, int64_t bin) {
    const int64_t left = slice->points[side] - bin * slice->block[side];
    return left < slice->block[side] ? left : slice->block[side];
}

/* `values` lie at `first` and on along the picture's horizontal axis, all at `height`. */
static void add_values(struct slice *slice, const double *values, int64_t first, int64_t count,
                       int64_t height, struct extent *range) {
    const int64_t row = height / slice->block[1];
    for (int64_t i = 0; i < count;) {
        const int64_t column = (first + i) / slice->block[0];
        const int64_t end = (column + 1) * slice->block[0] - first;
        const double share = 1 / (double)(bin_points(slice, 0, column) * bin_points(slice, 1, row));
        double sum = 0;
        for (; i < end && i < count; i++) {
            sum += share * values[i];
            extent_include(range, values[i]);
        }
        slice->means[row * slice->bins[0] + column] += sum;
    }
}

static bool add_chunk(void *context, const struct chunk *chunk, struct error *error) {
    (void)error;
    struct gathering *gathering = context;
    const int64_t *size = chunk->snapshot->shape.size;
    for (int64_t row = 0; row < chunk->rows; row++) {
        const double *values = chunk->values + row * size[0];
        const int64_t at[3] = {0, (chunk->first_row + row) % size[1],
                               (chunk->first_row + row) / size[1]};
        for (int i = 0; i < gathering->count; i++) {
            struct slice *slice = &gathering->slices[i];
            const int64_t middle = middle_index(chunk->snapshot, slice->normal);
            if (slice->normal == 0)
                add_values(slice, values + middle, at[1], 1, at[2], &gathering->range);
            else if (at[slice->normal] == middle)
                add_values(slice, values, 0, size[0], at[slice->axes[1]], &gathering->range);
        }
    }
    return true;
}

bool slices_gather(struct slice *slices, int count, const struct snapshot *snapshot,
                   struct extent *range, struct error *error) {
    for (struct slice *slice = slices; slice < slices + count; slice++) {
        for (int side = 0; side < 2; side++) {
            const int64_t points = snapshot->shape.size[slice->axes[side]];
            slice->points[side] = points;
            slice->block[side] = 1 + (points - 1) / slice->pixels[side];
            slice->bins[side] = 1 + (points - 1) / slice->block[side];
        }
        slice->means = allocate((size_t)(slice->bins[0] * slice->bins[1]), sizeof(double), error);
        if (!slice->means)
            return false;
    }
    struct gathering gathering = {slices, count, EMPTY_EXTENT};
    const bool ok = for_each_chunk(snapshot, add_chunk, &gathering, error);
    *range = gathering.range;
    return ok;
}

/* The ends of the box, in spacings from the first point. */
static struct extent index_extent(const struct snapshot *snapshot, int axis) {
    const double points = (double)snapshot->shape.size[axis];
    if (snapshot->cell_centred)
        return (struct extent){-0.5, points - 0.5};
    return (struct extent){0, snapshot->periodic[axis] ? points : points - 1};
}

struct extent box_extent(const struct snapshot *snapshot, int axis) {
    const struct extent ends = index_extent(snapshot, axis);
    return (struct extent){snapshot->origin[axis] + ends.low * snapshot->spacing[axis],
                           snapshot->origin[axis] + ends.high * snapshot->spacing[axis]};
}

/* The two bins around a pixel, and the second one's weight. */
struct bracket {
    int64_t bins[2];
    double weight;
};

static struct bracket bracket(const struct slice *slice, const struct snapshot *snapshot, int side,
                              int pixel) {
    const struct extent ends = index_extent(snapshot, slice->axes[side]);
    const double index = ends.low + (ends.high - ends.low) * (pixel + 0.5) / slice->pixels[side];
    const double position = (index + 0.5) / (double)slice->block[side] - 0.5;
    const int64_t bins = slice->bins[side];
    const int64_t before = (int64_t)floor(position);
    struct bracket result = {{before, before + 1}, position - (double)before};
    for (int i = 0; i < 2; i++) {
        if (snapshot->periodic[slice->axes[side]])
            result.bins[i] = (result.bins[i] + bins) % bins;
        else if (result.bins[i] < 0 || result.bins[i] >= bins)
            result.bins[i] = result.bins[i] < 0 ? 0 : bins - 1;
    }
    return result;
}

static double blend(double a, double b, double weight) {
    return a == b ? a : (1 - weight) * a + weight * b;
}

double slice_sample(const struct slice *slice, const struct snapshot *snapshot, int x, int y) {
    const struct bracket across = bracket(slice, snapshot, 0, x);
    const struct bracket up = bracket(slice, snapshot, 1, y);
    const double *lower = slice->means + up.bins[0] * slice->bins[0];
    const double *upper = slice->means + up.bins[1] * slice->bins[0];
    return blend(blend(lower[across.bins[0]], lower[across.bins[1]], across.weight),
                 blend(upper[across.bins[0]], upper[across.bins[1]], across.weight), up.weight);
}
