/* The lines of numbers in a text file, as people and spreadsheets save them. */
#ifndef IO_TEXT_RECORDS_H
#define IO_TEXT_RECORDS_H

#include "io/text/lines.h"

/* How one file is written. */
struct dialect {
    enum encoding encoding;
    size_t max_line;
    char separator;
    bool labelled;           /* Each record starts with a cell that is no part of it. */
    bool indented;           /* That cell is always empty. */
    struct text_place first; /* Of the records, below any title. */
};

/* `columns` is how many numbers a record should have. It tells a title from a faulty record. */
bool dialect_detect(const struct field_reader *reader, int64_t columns, const struct shape *grid,
                    struct dialect *dialect, struct error *error);

/* Where a decimal mark was first seen. */
struct mark {
    int64_t line; /* 0 if nowhere. */
    char example[32];
};

struct records {
    const struct dialect *dialect;
    struct lines lines;
    int64_t row;     /* Of the last record, from 1. */
    int64_t count;   /* Its numbers. */
    bool ends_empty; /* Whether a separator follows the last of them. */
    struct mark point, comma;
    bool comma_is_decimal; /* Some number has a comma where thousands could not. */
};

/* Starts at `place`, with `rows_before` records above it. */
struct records records_at(const struct field_reader *reader, const struct dialect *dialect,
                          struct text_place place, int64_t rows_before);

/* Skips empty lines and comments, checks every cell of the next record, and converts the first
 * `wanted` of them. */
enum text_step records_next(struct records *records, double *values, int64_t wanted,
                            struct error *error);

/* For a record that was there when the file was opened, with just `count` numbers. */
bool records_reread(struct records *records, double *values, int64_t count, struct error *error);

/* After the last record: refuses a file whose commas could mean two things. */
bool records_are_unambiguous(const struct records *records, struct error *error);

/* Always false. Puts the last record's line and row, and a column from 1, before the message. */
bool records_fail_at(const struct records *records, int64_t column, struct error *error);

void records_release(struct records *records);

#endif
