/* A table of values: one line for each row, the lowest y first, slice after slice. Opening checks
 * the whole file and notes where each row starts; only the rows asked for are converted. */
#include <inttypes.h>
#include <stdlib.h>

#include "io/text/records.h"

struct table {
    struct dialect dialect;
    struct buffer places; /* A struct text_place for each row. */
};

/* Blames whichever of the two rows disagrees with the grid. */
static bool fail_ragged(const struct records *first, const struct records *current, int64_t nx,
                        struct error *error) {
    const struct records *odd = current->count == nx ? first : current;
    const struct records *other = odd == first ? current : first;
    const bool is_short = odd->count < other->count;
    error_set(error, POISSON_ERROR_INPUT,
              "%s: this row has %" PRId64 " values, but row %" PRId64 " has %" PRId64
              "; give every row the same number",
              is_short && odd->ends_empty ? "the cell is empty" : "the table is ragged", odd->count,
              other->row, other->count);
    const int64_t agreed = is_short ? odd->count : other->count;
    return records_fail_at(odd, odd->dialect->labelled + agreed + 1, error);
}

static bool index_rows(struct field_reader *reader, struct records *records,
                       const struct shape *grid, struct error *error) {
    struct table *table = reader->state;
    struct records first = *records;
    enum text_step step = TEXT_READ;
    while ((step = records_next(records, NULL, 0, error)) == TEXT_READ) {
        if (records->row == 1)
            first = *records;
        if (records->count != first.count)
            return fail_ragged(&first, records, grid->size[0], error);
        if (!buffer_append(&table->places, &records->lines.place, sizeof(struct text_place), error))
            return false;
    }
    if (step == TEXT_FAILED)
        return false;
    if (first.count == 0)
        return FAIL_INPUT(error, "%s: the table has a heading but no rows", reader->path);
    reader->shape = (struct shape){2, {first.count, records->row - 1, 1}};
    return records_are_unambiguous(records, error);
}

static bool open_table(struct field_reader *reader, const struct field_file *file,
                       const struct shape *grid, struct error *error) {
    struct table *table = reader->state;
    if (!dialect_detect(reader, grid->size[0], grid, &table->dialect, error))
        return false;
    struct records records = records_at(reader, &table->dialect, table->dialect.first, 0);
    const bool ok = index_rows(reader, &records, grid, error);
    records_release(&records);
    if (!ok)
        return false;

    struct shape *shape = &reader->shape;
    if (shape->size[0] == grid->size[0] && shape->size[1] == shape_rows(grid) + 1)
        return FAIL_INPUT(error,
                          "%s:%" PRId64 ": the table's shape is (%" PRId64 ", %" PRId64
                          ") and the grid needs (%" PRId64 ", %" PRId64 "); if this first line of "
                          "numbers is a heading, start it with #",
                          file->path, table->dialect.first.line, shape->size[1], shape->size[0],
                          shape_rows(grid), grid->size[0]);
    if (grid->dimensions == 3 && shape->size[1] % grid->size[1] == 0)
        *shape = (struct shape){3, {shape->size[0], grid->size[1], shape->size[1] / grid->size[1]}};
    return true;
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct table *table = reader->state;
    const struct text_place *places = (const struct text_place *)table->places.bytes;
    struct records records = records_at(reader, &table->dialect, places[first_row], first_row);
    bool ok = true;
    for (int64_t row = 0; ok && row < rows; row++)
        ok = records_reread(&records, values + row * stride, reader->shape.size[0], error);
    records_release(&records);
    return ok;
}

static void close_table(struct field_reader *reader) {
    const struct table *table = reader->state;
    free(table->places.bytes);
}

const struct reader_type table_reader = {sizeof(struct table), open_table, read_rows, close_table};
