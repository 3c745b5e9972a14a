/* The text of a .cfg file, however it was saved. */
#ifndef SETTINGS_SOURCE_H
#define SETTINGS_SOURCE_H

#include "base/error.h"

/* Makes UTF-8 with \n line ends of UTF-8, UTF-16 or Windows-1252 with any line ends, and takes its
 * size from the `budget` of bytes. Free it with free(). Errors start with `name`. */
char *source_decode(const char *name, const char *bytes, size_t size, size_t *budget,
                    struct error *error);

/* The same of a file. */
char *source_read(const char *path, size_t *budget, struct error *error);

/* `path` as seen from the directory of the file `base`, or from the working directory if that is
 * NULL. Free it with free(). */
char *source_relative_path(const char *base, const char *path, struct error *error);

#endif
