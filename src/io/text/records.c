#include "io/text/records.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "io/text/cells.h"

bool records_open(struct text_records *records, const struct field_reader *reader, int indices,
                  const struct shape *grid, struct error *error) {
    struct text_file *file = reader->state;
    file->indices = indices;
    const bool ok =
        dialect_detect(reader, indices ? indices + 1 : grid->size[0], grid, &file->dialect, error);
    *records = (struct text_records){.file = file, .lines = file->dialect.first};
    return ok && draft_open(&file->places, error);
}

void records_prefix(const struct text_records *records, int64_t column, struct error *error) {
    error_prefix(error, "%" PRId64 ": row %" PRId64 ", column %" PRId64 ": ",
                 records->lines.place.line, records->row, column);
}

/* Like 1,234 or -12.500, but not 0,125 or 1.5. */
static bool could_be_thousands(const struct text_cells *cell, const char *mark) {
    const char *first = cell->text + (*cell->text == '-' || *cell->text == '+');
    return mark > first && mark - first <= 3 && *first != '0' &&
           cell->text + cell->length - mark == 4 && strspn(mark + 1, "0123456789") >= 3;
}

static void note_mark(struct text_records *records, const struct text_cells *cell) {
    const char *point = memchr(cell->text, '.', cell->length);
    const char *mark = point ? point : memchr(cell->text, ',', cell->length);
    records->some_unmarked |= !mark;
    if (!mark)
        return;
    struct decimal_marks *marks = point ? &records->points : &records->commas;
    if (!marks->line)
        *marks = (struct decimal_marks){records->lines.place.line,
                                        excerpt(cell->text, cell->length), false};
    marks->decimal = marks->decimal || !could_be_thousands(cell, mark);
    records->some_end_in_zero |= cell->text[cell->length - 1] == '0';
}

/* Converts the cell into `value`, or only checks it if that is NULL. */
static bool read_cell(const struct text_records *records, const struct text_cells *cell,
                      int64_t column, double *value, struct error *error) {
    const size_t sign = *cell->text == '-';
    if (!value && cell->length > sign && sign + number_length(cell->text + sign) == cell->length)
        return true;
    double number = 0;
    const bool is_number = number_parse(cell->text, cell->length, &number);
    if (value)
        *value = number;
    if (is_number && (isfinite(number) || records->lines.reader->takes_any))
        return true;
    const struct phrase shown = excerpt(cell->text, cell->length);
    if (is_number)
        return FAIL_CELL(records, column, error, "\"%s\" is not a finite number; give the cell one",
                         shown.text);
    const char *remedy = "write a plain number, or start the line with # to skip it";
    if (strspn(cell->text, "+-0123456789.,' ") >= cell->length)
        remedy = "write it without thousands separators, and separate all cells in the same way";
    for (size_t i = 0, step = 1; step && i < cell->length; i += step)
        if (!(step = character_length(cell->text + i)))
            remedy = ENCODING_REFUSAL;
    return FAIL_CELL(records, column, error, "\"%s\" is not a number; %s", shown.text, remedy);
}

/* Leaves a count of 0 for a line without a record. */
static bool read_line(struct text_records *records, double *values, int64_t wanted,
                      struct error *error) {
    const struct dialect *dialect = &records->file->dialect;
    struct text_cells cells = cells_of(records->lines.text, dialect->separator);
    const bool has_label = dialect->labelled && cells_next(&cells) && cells.length > 0;
    const bool lacks_label = dialect->labelled && !has_label && !dialect->indented;
    if (has_label && dialect->indented)
        return FAIL_CELL(records, 1, error, "this cell stands left of the table; empty it");
    records->count = 0;
    records->ends_empty = false;
    while (cells_next(&cells)) {
        records->ends_empty |= cells.length == 0;
        if (cells.length == 0)
            continue;
        const int64_t column = dialect->labelled + records->count + 1;
        if (lacks_label || records->ends_empty)
            return FAIL_CELL(records, lacks_label ? 1 : column, error,
                             "the cell is empty; give it a number");
        double *value = records->count < wanted ? values + records->count : NULL;
        if (!read_cell(records, &cells, column, value, error))
            return false;
        if (records->count++ >= records->file->indices)
            note_mark(records, &cells);
    }
    return true;
}

enum text_step records_next(struct text_records *records, double *values, int64_t wanted,
                            struct error *error) {
    records->row++;
    do {
        const enum text_step step = lines_next(&records->lines, error);
        if (step != TEXT_READ)
            return step;
        if (!read_line(records, values, wanted, error))
            return TEXT_FAILED;
    } while (records->count == 0);
    return TEXT_READ;
}

void records_start_row(const struct text_records *records) {
    fwrite(&records->lines.place, sizeof(struct text_place), 1, records->file->places.stream);
}

/* Where points mark thousands, commas mark decimals, so cells are parted by semicolons or tabs.
 * Programs part them by tabs and spaces too, but print 950.000 beside 1.200, or 950 beside 1.2. */
static bool points_may_group(const struct text_records *records) {
    const char separator = records->file->dialect.separator;
    return separator == ';' ||
           (separator != ',' && records->some_unmarked && records->some_end_in_zero);
}

bool records_finish(const struct text_records *records, struct error *error) {
    const struct decimal_marks *commas = &records->commas;
    const struct decimal_marks *points = &records->points;
    if (commas->line && points->line)
        return FAIL_INPUT(error,
                          "%" PRId64 ": \"%s\" has a comma, but \"%s\" on line %" PRId64
                          " has a point; use one decimal mark, and no thousands separators",
                          commas->line, commas->example.text, points->example.text, points->line);
    const struct decimal_marks *marks = commas->line ? commas : points;
    if (marks->line && !marks->decimal && (commas->line || points_may_group(records)))
        return FAIL_INPUT(error,
                          "%" PRId64 ": the %s in \"%s\" could mark decimals or thousands, like "
                          "every other; remove thousands separators, or if they mark decimals, "
                          "write this one as %s0",
                          marks->line, commas->line ? "comma" : "point", marks->example.text,
                          marks->example.text);
    FILE *places = records->file->places.stream;
    return (fflush(places) == 0 && !ferror(places)) ||
           FAIL_MACHINE(error, "out of memory; free some");
}

bool records_read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                       double *values, int64_t stride, struct error *error) {
    const struct text_file *file = reader->state;
    const int64_t nx = reader->shape.size[0];
    const int64_t per_row = file->indices ? nx : 1;
    const int64_t count = file->indices ? file->indices + 1 : nx;
    struct text_records records = {file, file->dialect.first, .row = first_row * per_row};
    records.lines.next = ((const struct text_place *)file->places.text)[first_row];
    enum text_step step = TEXT_READ;
    for (int64_t i = 0; step == TEXT_READ && i < rows * per_row; i++) {
        double *place = values + i / per_row * stride + i % per_row;
        double point[4] = {0};
        step = records_next(&records, file->indices ? point : place, count, error);
        if (file->indices)
            *place = point[file->indices];
        if (step == TEXT_READ && records.count != count)
            step = TEXT_ENDED;
    }
    lines_release(&records.lines);
    if (step == TEXT_ENDED)
        return FAIL_INPUT(error, "the file changed while it was being read; run again");
    return step == TEXT_READ;
}

void records_close(struct field_reader *reader) {
    struct text_file *file = reader->state;
    if (file->places.stream)
        draft_discard(&file->places);
}
