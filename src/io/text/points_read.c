/* Lines of `i j value` or `i j k value`, counted from 0 or from 1. A file in the order that we
 * write is read row by row; one in any other order has to be held whole. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "io/text/records.h"

struct point_file {
    struct text_file text;
    int64_t count, highest[3];
    int64_t base;   /* The number of the first point along each axis. */
    bool ascending; /* With i fastest, and no point twice. */
    double *values; /* If not, the field. */
};

/* Checks the record whose first numbers these are. */
static bool read_index(const struct text_records *records, const double *numbers, int64_t index[3],
                       struct error *error) {
    const int indices = records->file->indices;
    if (records->count != indices + 1)
        return FAIL_CELL(records, (records->count <= indices ? records->count : indices + 1) + 1,
                         error,
                         "the line has %" PRId64 " numbers, and should be \"%s value\"; a table of "
                         "values alone takes the extension .txt or .csv",
                         records->count, indices == 3 ? "i j k" : "i j");
    for (int axis = 0; axis < indices; axis++) {
        const double number = numbers[axis];
        if (number < 0 || number > INT32_MAX || number != floor(number))
            return FAIL_CELL(records, axis + 1, error,
                             "%g is no index; give the point's number along the axis, not its "
                             "coordinate",
                             number);
        index[axis] = (int64_t)number;
    }
    return true;
}

static bool follows(const int64_t index[3], const int64_t previous[3]) {
    for (int axis = 2; axis >= 0; axis--)
        if (index[axis] != previous[axis])
            return index[axis] > previous[axis];
    return false;
}

static bool find_shape(struct field_reader *reader, struct text_records *records,
                       struct error *error) {
    struct point_file *points = reader->state;
    const int indices = points->text.indices == 3 ? 3 : 2;
    int64_t previous[3] = {-1, -1, -1};
    double numbers[3] = {0};
    enum text_step step = TEXT_READ;
    points->ascending = true;
    points->base = 1;
    while ((step = records_next(records, numbers, indices, error)) == TEXT_READ) {
        int64_t index[3] = {0, 0, 0};
        if (!read_index(records, numbers, index, error))
            return false;
        for (int axis = 0; axis < indices; axis++) {
            points->base &= index[axis] > 0;
            if (index[axis] > points->highest[axis])
                points->highest[axis] = index[axis];
        }
        points->count++;
        points->ascending &= follows(index, previous);
        if (points->ascending && (index[1] != previous[1] || index[2] != previous[2]))
            records_start_row(records);
        memcpy(previous, index, sizeof previous);
    }
    int64_t extents[3];
    for (int axis = 0; axis < indices; axis++)
        extents[indices - 1 - axis] = points->highest[axis] + 1 - points->base;
    return step == TEXT_ENDED && records_finish(records, error) &&
           shape_from_extents(&reader->shape, indices, extents, error);
}

static bool scatter(const struct field_reader *reader, struct text_records *records, bool *given,
                    struct error *error) {
    const struct point_file *points = reader->state;
    const int indices = points->text.indices;
    double numbers[4] = {0};
    enum text_step step = TEXT_READ;
    while ((step = records_next(records, numbers, indices + 1, error)) == TEXT_READ) {
        int64_t index[3] = {0, 0, 0};
        if (!read_index(records, numbers, index, error))
            return false;
        int64_t at = 0;
        for (int axis = indices - 1; axis >= 0; axis--) {
            if (index[axis] < points->base || index[axis] > points->highest[axis])
                return FAIL_INPUT(error, "the file changed while it was being read; run again");
            at = at * reader->shape.size[axis] + index[axis] - points->base;
        }
        if (given[at])
            return FAIL_CELL(records, 1, error, "this point is given twice; remove one line");
        given[at] = true;
        points->values[at] = numbers[indices];
    }
    return step == TEXT_ENDED;
}

static bool load_whole(struct field_reader *reader, struct error *error) {
    struct point_file *points = reader->state;
    const int64_t *size = reader->shape.size;
    const int64_t total = shape_values(&reader->shape);
    /* This also bounds the memory that a small file can claim. */
    if (total > 2 * points->count)
        return FAIL_INPUT(error,
                          "points are missing: the indices span %" PRId64 ", and the file lists "
                          "%" PRId64 "; give every point a line",
                          total, points->count);
    points->values = allocate((size_t)total, sizeof(double) + sizeof(bool), error);
    if (!points->values)
        return false;
    bool *given = (bool *)(points->values + total);
    struct text_records records = {&points->text, .lines = points->text.dialect.first};
    const bool ok = scatter(reader, &records, given, error);
    lines_release(&records.lines);
    for (int64_t at = 0; ok && at < total; at++)
        if (!given[at]) {
            const int64_t k = points->base + at / size[0] / size[1];
            const bool solid = reader->shape.dimensions == 3;
            return FAIL_INPUT(error,
                              "the point i = %" PRId64 ", j = %" PRId64 "%s%s is missing; give "
                              "every point a line",
                              points->base + at % size[0], points->base + at / size[0] % size[1],
                              solid ? ", k = " : "", solid ? number_phrase((double)k).text : "");
        }
    return ok;
}

static bool open_points(struct field_reader *reader, const struct field_file *file,
                        const struct shape *grid, struct error *error) {
    (void)file;
    const struct point_file *points = reader->state;
    struct text_records records;
    const bool ok = records_open(&records, reader, grid->dimensions == 3 ? 3 : 2, grid, error) &&
                    find_shape(reader, &records, error);
    lines_release(&records.lines);
    return ok && ((points->ascending && points->count == shape_values(&reader->shape)) ||
                  load_whole(reader, error));
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct point_file *points = reader->state;
    const int64_t nx = reader->shape.size[0];
    if (!points->values)
        return records_read_rows(reader, first_row, rows, values, stride, error);
    for (int64_t row = 0; row < rows; row++)
        memcpy(values + row * stride, points->values + (first_row + row) * nx,
               (size_t)nx * sizeof *values);
    return true;
}

static void close_points(struct field_reader *reader) {
    const struct point_file *points = reader->state;
    free(points->values);
    records_close(reader);
}

const struct reader_type points_reader = {sizeof(struct point_file), open_points, read_rows,
                                          close_points};
