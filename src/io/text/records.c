#include "io/text/records.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "io/text/cells.h"

enum { SHOWN_LENGTH = 30 };

struct records records_at(const struct field_reader *reader, const struct dialect *dialect,
                          struct text_place place, int64_t rows_before) {
    return (struct records){.dialect = dialect,
                            .lines = {.reader = reader,
                                      .encoding = dialect->encoding,
                                      .max_length = dialect->max_line,
                                      .next = place},
                            .row = rows_before};
}

bool records_fail_at(const struct records *records, int64_t column, struct error *error) {
    error_prefix(error, "%s:%" PRId64 ": row %" PRId64 ", column %" PRId64 ": ",
                 records->lines.reader->path, records->lines.place.line, records->row, column);
    return false;
}

static int shown_length(const struct cells *cell) {
    return cell->length < SHOWN_LENGTH ? (int)cell->length : SHOWN_LENGTH;
}

static void remember(struct mark *mark, const struct records *records, const struct cells *cell) {
    if (mark->line)
        return;
    mark->line = records->lines.place.line;
    snprintf(mark->example, sizeof mark->example, "%.*s", shown_length(cell), cell->text);
}

/* Like 1,234 or -12,500, but not 0,125 or 1,5. */
static bool could_be_thousands(const struct cells *cell, const char *comma) {
    const char *first = cell->text + (*cell->text == '-' || *cell->text == '+');
    return comma > first && comma - first <= 3 && *first != '0' &&
           cell->text + cell->length - comma == 4 && strspn(comma + 1, "0123456789") >= 3;
}

static void note_decimal_mark(struct records *records, const struct cells *cell) {
    const char *comma = memchr(cell->text, ',', cell->length);
    if (comma) {
        remember(&records->comma, records, cell);
        records->comma_is_decimal |= !could_be_thousands(cell, comma);
    } else if (!records->point.line && memchr(cell->text, '.', cell->length)) {
        remember(&records->point, records, cell);
    }
}

static bool fail_not_a_number(const struct cells *cell, struct error *error) {
    const bool only_marks = strspn(cell->text, "+-0123456789.,' ") >= cell->length;
    return FAIL_INPUT(error, "\"%.*s\" is not a number; %s", shown_length(cell), cell->text,
                      only_marks ? "write it without thousands separators, and separate all cells "
                                   "in the same way"
                                 : "write a plain number, or start the line with # to skip it");
}

static bool read_cell(struct records *records, const struct cells *cell, double *value,
                      struct error *error) {
    double unwanted = 0;
    if (!value)
        value = &unwanted;
    if (!number_parse(cell->text, cell->length, value))
        return fail_not_a_number(cell, error);
    if (value && !isfinite(*value))
        return FAIL_INPUT(error, "\"%.*s\" is not a finite number; give the cell one",
                          shown_length(cell), cell->text);
    note_decimal_mark(records, cell);
    return true;
}

static bool fail_empty(const struct records *records, int64_t column, struct error *error) {
    error_set(error, POISSON_ERROR_INPUT, "the cell is empty; give it a number");
    return records_fail_at(records, column, error);
}

/* Leaves a count of 0 for a line without a record. */
static bool read_line(struct records *records, double *values, int64_t wanted,
                      struct error *error) {
    struct cells cells = cells_of(records->lines.text.bytes, records->dialect->separator);
    const int64_t labels = records->dialect->labelled;
    const bool has_label = labels && cells_next(&cells) && cells.length > 0;
    const bool lacks_label = labels && !has_label && !records->dialect->indented;
    if (has_label && records->dialect->indented) {
        error_set(error, POISSON_ERROR_INPUT, "this cell stands left of the table; empty it");
        return records_fail_at(records, 1, error);
    }
    records->count = 0;
    records->ends_empty = false;
    while (cells_next(&cells)) {
        if (cells.length == 0) {
            records->ends_empty = true;
            continue;
        }
        const int64_t column = labels + records->count + 1;
        if (lacks_label || records->ends_empty)
            return fail_empty(records, lacks_label ? 1 : column, error);
        if (!read_cell(records, &cells, records->count < wanted ? values + records->count : NULL,
                       error))
            return records_fail_at(records, column, error);
        records->count++;
    }
    return true;
}

enum text_step records_next(struct records *records, double *values, int64_t wanted,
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

bool records_reread(struct records *records, double *values, int64_t count, struct error *error) {
    const enum text_step step = records_next(records, values, count, error);
    if (step == TEXT_FAILED)
        return false;
    if (step == TEXT_ENDED || records->count != count)
        return FAIL_INPUT(error, "%s: the file changed while it was being read; run again",
                          records->lines.reader->path);
    return true;
}

bool records_are_unambiguous(const struct records *records, struct error *error) {
    const char *path = records->lines.reader->path;
    const struct mark *comma = &records->comma;
    if (!comma->line)
        return true;
    if (records->point.line)
        return FAIL_INPUT(error,
                          "%s:%" PRId64 ": \"%s\" has a comma, but \"%s\" on line %" PRId64
                          " has a point; use one decimal mark, and no thousands separators",
                          path, comma->line, comma->example, records->point.example,
                          records->point.line);
    /* Semicolons are what spreadsheets use where the comma is the decimal mark. */
    if (!records->comma_is_decimal && records->dialect->separator != ';')
        return FAIL_INPUT(error,
                          "%s:%" PRId64 ": the comma in \"%s\" could mark decimals or thousands; "
                          "use a decimal point, and no thousands separators",
                          path, comma->line, comma->example);
    return true;
}

void records_release(struct records *records) {
    lines_release(&records->lines);
}
