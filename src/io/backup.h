/* A checkpoint replaces only a file that its simulation wrote or resumed from. Any other file of
 * that name is first moved aside: run.h5 becomes run.backup01.h5, or the next that is free. */
#ifndef IO_BACKUP_H
#define IO_BACKUP_H

#include <sys/stat.h>

#include "base/error.h"

/* The files that a simulation may replace, as it last saw them: one that something else has since
 * written is no longer its own. All zeros is none. Freed with free(files). */
struct own_files {
    struct stat *files;
    size_t count;
};

bool own_files_add(struct own_files *own, const char *path, struct error *error);

/* Fails if the file at `path` needs a backup and every number is taken. Changes nothing. */
bool backup_is_possible(const struct own_files *own, const char *path, struct error *error);

/* Call it just before `path` is replaced. A move is told in a note. */
bool backup_make(struct own_files *own, const char *path, const struct notes *notes,
                 struct error *error);

#endif
