/* A file that is written beside its target and takes its place only when complete, so that a crash
 * or a full disk leaves the old file whole. */
#ifndef IO_STAGED_FILE_H
#define IO_STAGED_FILE_H

#include <stdio.h>

#include "io/path.h"

struct staged_file {
    const char *path; /* As the user gave it. */
    FILE *stream;     /* Printing needs no checks: staged_close reports a failure. */
    char target[PATH_MAX], staging[PATH_MAX];
};

bool staged_open(struct staged_file *file, const char *path, struct error *error);

/* For bulk data, whose writer should stop at the first failure. */
bool staged_write(struct staged_file *file, const void *bytes, size_t count, struct error *error);

/* Replaces the target if `complete`, and returns whether it did. Nothing else is left behind. */
bool staged_close(struct staged_file *file, bool complete, struct error *error);

/* Whether the path can be written. Changes nothing. */
bool staged_try(const char *path, struct error *error);

/* Always false. `number` is an errno. */
bool fail_to_write(const char *path, int number, struct error *error);

#endif
