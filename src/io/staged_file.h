/* A file that is written beside its target and takes its place only when complete, so that a crash
 * or a full disk leaves the old file whole. */
#ifndef IO_STAGED_FILE_H
#define IO_STAGED_FILE_H

#include <limits.h>

#include "base/error.h"

struct staged_file {
    const char *path; /* As the user gave it. */
    int descriptor;
    char target[PATH_MAX], staging[PATH_MAX];
};

/* The absolute path, free of symbolic links, of a file that need not exist yet. */
bool resolve_target(const char *path, char target[PATH_MAX], struct error *error);

/* Likewise, but the last name may stay a link. Returns 0 or an errno. */
int resolve_directory(const char *path, char result[PATH_MAX]);

bool staged_open(struct staged_file *file, const char *path, struct error *error);
/* A hint that so many bytes follow: writes are faster where their blocks exist. */
void staged_reserve(const struct staged_file *file, int64_t bytes);
bool staged_write(struct staged_file *file, const void *bytes, size_t count, struct error *error);
__attribute__((format(printf, 3, 4))) bool
staged_print(struct staged_file *file, struct error *error, const char *format, ...);

/* Waits until the contents are on the disk, so that they survive a power cut too. */
bool staged_sync(struct staged_file *file, struct error *error);

/* Replaces the target if `complete`, and returns whether it did. Nothing else is left behind. */
bool staged_close(struct staged_file *file, bool complete, struct error *error);

/* Always false. `number` is an errno. */
bool fail_to_write(const char *path, int number, struct error *error);

#endif
