/* The rows of numbers in a text file, as people and spreadsheets save them. Opening a file checks
 * all of it and notes where each row of the field starts; reading converts only the rows asked. */
#ifndef IO_TEXT_RECORDS_H
#define IO_TEXT_RECORDS_H

#include "base/text.h"
#include "io/text/dialect.h"

/* A reader's state starts with it. */
struct text_file {
    struct dialect dialect;
    int indices;         /* The numbers of a record that come before its values. */
    struct draft places; /* A struct text_place for each row of the field. */
};

/* The points, or the commas, in the values so far. */
struct decimal_marks {
    int64_t line; /* Of the first; 0 if there is none. */
    struct phrase example;
    bool decimal; /* One of them cannot mark thousands. */
};

struct text_records {
    const struct text_file *file;
    struct text_lines lines;
    int64_t row;     /* Of the last record, from 1. */
    int64_t count;   /* Its numbers. */
    bool ends_empty; /* Whether a separator follows the last of them. */
    struct decimal_marks points, commas;
    bool some_unmarked, some_end_in_zero; /* Values without a mark; values like 1.200. */
};

/* Finds the dialect, and starts at the first record. Release its lines, also after a failure. */
bool records_open(struct text_records *records, const struct field_reader *reader, int indices,
                  const struct shape *grid, struct error *error);

/* Skips empty lines and comments, checks every cell of the next record, and converts the first
 * `wanted` of them. */
enum text_step records_next(struct text_records *records, double *values, int64_t wanted,
                            struct error *error);

/* Notes that the last record starts a row of the field. */
void records_start_row(const struct text_records *records);

/* After the last record: refuses a file whose marks could mean two things. */
bool records_finish(const struct text_records *records, struct error *error);

/* `return FAIL_CELL(records, column, error, ...)`, for the last record and a column from 1. */
#define FAIL_CELL(records, column, error, ...)                                                     \
    (error_set(error, POISSON_ERROR_INPUT, __VA_ARGS__), records_prefix(records, column, error),   \
     false)
void records_prefix(const struct text_records *records, int64_t column, struct error *error);

/* The `read` and the `close` of a reader whose rows were noted. */
bool records_read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                       double *values, int64_t stride, struct error *error);
void records_close(struct field_reader *reader);

#endif
