/* Reads the rows of a function's table from a file. */
#ifndef IO_COLUMNS_H
#define IO_COLUMNS_H

#include "base/error.h"

/* A text table, or an array of the shape (rows, 2). Returns finite pairs, to be freed with free();
 * or NULL, with a message that starts with the path. `dataset` may be NULL. */
double *two_columns_read(const char *path, const char *dataset, int *rows, struct error *error);

#endif
