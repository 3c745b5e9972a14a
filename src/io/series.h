/* The names that a series of frames takes. output.h declares the series itself. */
#ifndef IO_SERIES_H
#define IO_SERIES_H

#include <limits.h>

#include "base/error.h"

/* Frame numbers are padded with zeros to this many digits. */
enum { FRAME_DIGITS = 6 };

bool series_has_index(const char *path);
bool series_index_path(char index[PATH_MAX], const char *path, struct error *error);

#endif
