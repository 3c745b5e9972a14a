#include "io/backup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/staged_file.h"

enum { MAX_BACKUPS = 99 };

bool own_files_add(struct own_files *own, const char *path, struct error *error) {
    struct stat *files = reallocarray(own->files, own->count + 1, sizeof *files);
    if (!files)
        return FAIL_MACHINE(error, "out of memory; free some");
    own->files = files;
    own->count += stat(path, &files[own->count]) == 0;
    return true;
}

/* The time tells a file from a later one that was given its inode. */
static struct stat *find_own(const struct own_files *own, const struct stat *file) {
    for (size_t i = 0; i < own->count; i++) {
        struct stat *ours = &own->files[i];
        if (ours->st_dev == file->st_dev && ours->st_ino == file->st_ino &&
            ours->st_mtim.tv_sec == file->st_mtim.tv_sec &&
            ours->st_mtim.tv_nsec == file->st_mtim.tv_nsec)
            return ours;
    }
    return NULL;
}

/* A symbolic link stays, and the file that it points to is the one to move. */
static bool choose_names(const char *path, char target[PATH_MAX], char backup[PATH_MAX],
                         struct error *error) {
    if (!realpath(path, target))
        return fail_to_write(path, errno, error);
    for (int number = 1; number <= MAX_BACKUPS; number++) {
        char suffix[32];
        struct stat taken;
        snprintf(suffix, sizeof suffix, ".backup%02d", number);
        if (!path_derive(backup, target, suffix, NULL, error))
            return false;
        if (lstat(backup, &taken) != 0)
            return errno == ENOENT || fail_to_write(backup, errno, error);
    }
    return FAIL_INPUT(error,
                      "%s exists, and so do %d backups of it, up to %s; resume from it, delete "
                      "some of them, or choose another name",
                      path, MAX_BACKUPS, backup);
}

bool backup_is_possible(const struct own_files *own, const char *path, struct error *error) {
    char target[PATH_MAX];
    char backup[PATH_MAX];
    struct stat file;
    return stat(path, &file) != 0 || find_own(own, &file) ||
           choose_names(path, target, backup, error);
}

bool backup_make(struct own_files *own, const char *path, const struct notes *notes,
                 struct error *error) {
    struct stat file;
    if (stat(path, &file) != 0)
        return true;
    struct stat *ours = find_own(own, &file);
    if (ours) {
        *ours = own->files[--own->count];
        return true;
    }
    char target[PATH_MAX];
    char backup[PATH_MAX];
    if (!choose_names(path, target, backup, error))
        return false;
    if (rename(target, backup) != 0)
        return fail_to_write(backup, errno, error);
    note(notes, "%s was not written by this run, and is kept as %s", path, backup);
    return true;
}
