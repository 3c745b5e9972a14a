/* Lines of `i j value` or `i j k value`, counted from 0 or from 1. A file in the order that we
 * write is read row by row; one in any other order has to be held whole. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/records.h"

struct points {
    struct dialect dialect;
    int dimensions;
    int64_t count, lowest[3], highest[3];
    bool ascending;       /* With i fastest, and no point twice. */
    struct buffer places; /* If so, a struct text_place for each row. */
    double *values;       /* If not, the field. */
};

static bool read_index(const struct records *records, int dimensions, const double *numbers,
                       int64_t index[3], struct error *error) {
    if (records->count != dimensions + 1) {
        error_set(error, POISSON_ERROR_INPUT,
                  "the line has %" PRId64 " numbers, and should be \"%s value\"; a table of "
                  "values alone takes the extension .txt or .csv",
                  records->count, dimensions == 3 ? "i j k" : "i j");
        return records_fail_at(
            records, (records->count < dimensions + 1 ? records->count : dimensions + 1) + 1,
            error);
    }
    for (int axis = 0; axis < dimensions; axis++) {
        if (numbers[axis] < 0 || numbers[axis] > INT32_MAX ||
            numbers[axis] != floor(numbers[axis])) {
            error_set(error, POISSON_ERROR_INPUT,
                      "%g is no index; give the point's number along the axis, not its coordinate",
                      numbers[axis]);
            return records_fail_at(records, axis + 1, error);
        }
        index[axis] = (int64_t)numbers[axis];
    }
    return true;
}

static bool follows(const int64_t index[3], const int64_t previous[3]) {
    for (int axis = 2; axis >= 0; axis--)
        if (index[axis] != previous[axis])
            return index[axis] > previous[axis];
    return false;
}

static bool add_point(struct points *points, const int64_t index[3], const int64_t previous[3],
                      struct text_place place, struct error *error) {
    for (int axis = 0; axis < 3; axis++) {
        if (points->count == 0 || index[axis] < points->lowest[axis])
            points->lowest[axis] = index[axis];
        if (index[axis] > points->highest[axis])
            points->highest[axis] = index[axis];
    }
    points->count++;
    points->ascending &= follows(index, previous);
    const bool starts_row = index[1] != previous[1] || index[2] != previous[2];
    return !points->ascending || !starts_row ||
           buffer_append(&points->places, &place, sizeof place, error);
}

static bool survey(struct points *points, struct records *records, struct error *error) {
    int64_t previous[3] = {-1, -1, -1};
    double numbers[3] = {0};
    enum text_step step = TEXT_READ;
    points->ascending = true;
    while ((step = records_next(records, numbers, points->dimensions, error)) == TEXT_READ) {
        int64_t index[3] = {0, 0, 0};
        if (!read_index(records, points->dimensions, numbers, index, error) ||
            !add_point(points, index, previous, records->lines.place, error))
            return false;
        memcpy(previous, index, sizeof previous);
    }
    return step == TEXT_ENDED && records_are_unambiguous(records, error);
}

/* The number of the first point along each axis. */
static int64_t index_base(const struct points *points) {
    for (int axis = 0; axis < points->dimensions; axis++)
        if (points->lowest[axis] == 0)
            return 0;
    return 1;
}

static bool find_shape(struct field_reader *reader, struct error *error) {
    const struct points *points = reader->state;
    int64_t extents[3];
    for (int axis = 0; axis < points->dimensions; axis++)
        extents[points->dimensions - 1 - axis] = points->highest[axis] + 1 - index_base(points);
    if (!shape_from_extents(&reader->shape, points->dimensions, extents, error))
        return fail_in(reader->path, error);
    /* This also bounds the memory that a small file can claim. */
    const int64_t spanned = reader->shape.size[0] * shape_rows(&reader->shape);
    if (spanned > 2 * points->count)
        return FAIL_INPUT(error,
                          "%s: points are missing: the indices span %" PRId64 ", and the file "
                          "lists %" PRId64 "; give every point a line",
                          reader->path, spanned, points->count);
    return true;
}

static bool scatter(const struct field_reader *reader, struct records *records,
                    struct error *error) {
    const struct points *points = reader->state;
    const int64_t base = index_base(points);
    const int dimensions = points->dimensions == 3 ? 3 : 2;
    for (int64_t i = 0; i < points->count; i++) {
        double numbers[4] = {0};
        int64_t index[3] = {0, 0, 0};
        if (!records_reread(records, numbers, dimensions + 1, error) ||
            !read_index(records, dimensions, numbers, index, error))
            return false;
        int64_t at = 0;
        for (int axis = dimensions - 1; axis >= 0; axis--) {
            if (index[axis] < base || index[axis] > points->highest[axis])
                return FAIL_INPUT(error, "%s: the file changed; run again", reader->path);
            at = at * reader->shape.size[axis] + index[axis] - base;
        }
        if (!isnan(points->values[at])) {
            error_set(error, POISSON_ERROR_INPUT, "this point is given twice; remove one line");
            return records_fail_at(records, 1, error);
        }
        points->values[at] = numbers[dimensions];
    }
    return true;
}

static bool fail_missing(const struct field_reader *reader, int64_t at, struct error *error) {
    const int64_t base = index_base(reader->state);
    const int64_t *size = reader->shape.size;
    char slice[32] = "";
    if (reader->shape.dimensions == 3)
        snprintf(slice, sizeof slice, ", k = %" PRId64, base + at / size[0] / size[1]);
    return FAIL_INPUT(error,
                      "%s: the point i = %" PRId64 ", j = %" PRId64 "%s is missing; give every "
                      "point a line",
                      reader->path, base + at % size[0], base + at / size[0] % size[1], slice);
}

static bool load_whole(struct field_reader *reader, int64_t total, struct error *error) {
    struct points *points = reader->state;
    points->values = allocate((size_t)total, sizeof(double), error);
    if (!points->values)
        return false;
    for (int64_t at = 0; at < total; at++)
        points->values[at] = NAN;
    struct records records = records_at(reader, &points->dialect, points->dialect.first, 0);
    const bool ok = scatter(reader, &records, error);
    records_release(&records);
    for (int64_t at = 0; ok && at < total; at++)
        if (isnan(points->values[at]))
            return fail_missing(reader, at, error);
    return ok;
}

static bool open_points(struct field_reader *reader, const struct field_file *file,
                        const struct shape *grid, struct error *error) {
    (void)file;
    struct points *points = reader->state;
    points->dimensions = grid->dimensions == 3 ? 3 : 2;
    if (!dialect_detect(reader, points->dimensions + 1, grid, &points->dialect, error))
        return false;
    struct records records = records_at(reader, &points->dialect, points->dialect.first, 0);
    const bool ok = survey(points, &records, error);
    records_release(&records);
    if (!ok || !find_shape(reader, error))
        return false;
    const int64_t total = reader->shape.size[0] * shape_rows(&reader->shape);
    return (points->ascending && points->count == total) || load_whole(reader, total, error);
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct points *points = reader->state;
    const int64_t nx = reader->shape.size[0];
    if (points->values) {
        for (int64_t row = 0; row < rows; row++)
            memcpy(values + row * stride, points->values + (first_row + row) * nx,
                   (size_t)nx * sizeof *values);
        return true;
    }
    const struct text_place *places = (const struct text_place *)points->places.bytes;
    struct records records =
        records_at(reader, &points->dialect, places[first_row], first_row * nx);
    bool ok = true;
    for (int64_t i = 0; ok && i < rows * nx; i++) {
        double numbers[4] = {0};
        ok = records_reread(&records, numbers, points->dimensions + 1, error);
        values[i / nx * stride + i % nx] = numbers[points->dimensions];
    }
    records_release(&records);
    return ok;
}

static void close_points(struct field_reader *reader) {
    const struct points *points = reader->state;
    free(points->places.bytes);
    free(points->values);
}

const struct reader_type points_reader = {sizeof(struct points), open_points, read_rows,
                                          close_points};
