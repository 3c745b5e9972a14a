/* The text of a .cfg file, and the paths that it names. */
#ifndef SETTINGS_SOURCE_H
#define SETTINGS_SOURCE_H

#include "base/origin.h"

/* Decodes the bytes, makes every line end \n, and takes their size from the `budget`. Free the text
 * with free(). Errors start with `name`. */
char *source_decode(const char *name, const char *bytes, size_t size, size_t *budget,
                    struct error *error);

/* The same of a file. */
char *source_read(const char *path, size_t *budget, struct error *error);

/* `path` as seen from the file that names it; or, from a setter or a pipe, as it is. Free it with
 * free(). */
char *source_relative_path(const struct origin *origin, const char *path, struct error *error);

#endif
