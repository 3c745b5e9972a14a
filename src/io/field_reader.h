/* Reads a field from a file whose extension names its format. Messages start with the path. */
#ifndef IO_FIELD_READER_H
#define IO_FIELD_READER_H

#include "io/rows.h"

struct field_file {
    const char *path;
    const char *dataset; /* HDF5 only; NULL for "/u" or the file's only array. */
    const double *range; /* PNG only: the values of black and white; NULL for 0 and 1. */
    int threads;         /* 0 for OpenMP's default. */
};

struct field_reader;

/* `grid` only settles what a file leaves open, such as where the slices of a table end. A file of
 * another shape still opens, so that the caller can compare the two, but is not for reading. */
struct field_reader *field_reader_open(const struct field_file *file, const struct shape *grid,
                                       struct error *error);

/* Of 1 to 3 dimensions, x first: the reverse of NumPy's order. */
struct shape field_reader_shape(const struct field_reader *reader);

/* Puts row first_row + r at values + r * stride, and refuses NaN and infinity with their place.
 * Several threads may call it at once; a single caller gets `threads` of them. */
bool field_reader_read(const struct field_reader *reader, int64_t first_row, int64_t rows,
                       double *values, int64_t stride, struct error *error);

/* Takes NULL. */
void field_reader_close(struct field_reader *reader);

#endif
