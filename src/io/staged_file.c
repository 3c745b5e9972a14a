#include "io/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_RIVALS = 1000, MAX_LINKS = 40 };

static const char *remedy(int number) {
    switch (number) {
    case ENOENT:
        return "; create its directory first";
    case ENOSPC:
    case EDQUOT:
        return "; free some space, or write elsewhere";
    default:
        return "; choose another path";
    }
}

bool fail_to_write(const char *path, int number, struct error *error) {
    return FAIL_MACHINE(error, "cannot write %s: %s%s", path, strerror(number), remedy(number));
}

int resolve_directory(const char *path, char result[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char given[PATH_MAX];
    char directory[PATH_MAX];
    if (snprintf(given, PATH_MAX, "%.*s.", (int)(name - path), path) >= PATH_MAX)
        return ENAMETOOLONG;
    if (!realpath(given, directory))
        return errno;
    return snprintf(result, PATH_MAX, "%s/%s", directory, name) < PATH_MAX ? 0 : ENAMETOOLONG;
}

/* realpath() alone would refuse a link to a file that is yet to be written. */
bool resolve_target(const char *path, char target[PATH_MAX], struct error *error) {
    int failure = resolve_directory(path, target);
    for (int links = 0; failure == 0; links++) {
        char link[PATH_MAX] = "";
        if (readlink(target, link, sizeof link - 1) < 0)
            return true;
        char next[2 * PATH_MAX];
        const int directory = link[0] == '/' ? 0 : (int)(strrchr(target, '/') + 1 - target);
        snprintf(next, sizeof next, "%.*s%s", directory, target, link);
        failure = links < MAX_LINKS ? resolve_directory(next, target) : ELOOP;
    }
    return fail_to_write(path, failure, error);
}

/* False if another writer holds the file, or has just renamed it. */
static bool claim(const struct staged_file *file) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(file->descriptor, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
        return false;
    struct stat opened;
    struct stat named;
    return fstat(file->descriptor, &opened) == 0 && lstat(file->staging, &named) == 0 &&
           opened.st_ino == named.st_ino && S_ISREG(opened.st_mode) && opened.st_nlink == 1 &&
           (opened.st_size == 0 || ftruncate(file->descriptor, 0) == 0);
}

/* The name is predictable, so that the next run reuses what a killed one left behind. */
static bool open_staging(struct staged_file *file, struct error *error) {
    const char *name = strrchr(file->target, '/') + 1;
    for (int rival = 0; rival < MAX_RIVALS; rival++) {
        if (snprintf(file->staging, PATH_MAX, "%.*s.%.200s.%d.part", (int)(name - file->target),
                     file->target, name, rival) >= PATH_MAX)
            return fail_to_write(file->path, ENAMETOOLONG, error);
        file->descriptor = open(file->staging, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (file->descriptor >= 0) {
            if (claim(file))
                return true;
            close(file->descriptor);
            continue;
        }
        const int failure = errno;
        if (access(file->staging, F_OK) != 0)
            return fail_to_write(file->path, failure, error);
    }
    return fail_to_write(file->path, EBUSY, error);
}

bool staged_open(struct staged_file *file, const char *path, struct error *error) {
    file->path = path;
    if (!resolve_target(path, file->target, error))
        return false;
    struct stat old;
    if (stat(file->target, &old) != 0)
        return errno == ENOENT ? open_staging(file, error) : fail_to_write(path, errno, error);
    if (!S_ISREG(old.st_mode))
        return FAIL_MACHINE(error, "cannot write %s: it is %s; choose another path", path,
                            S_ISDIR(old.st_mode) ? "a directory" : "not a regular file");
    if (access(file->target, W_OK) != 0)
        return fail_to_write(path, errno, error);
    if (!open_staging(file, error))
        return false;
    /* Some file systems have no modes, and the contents matter more. */
    (void)fchmod(file->descriptor, (old.st_mode & 0777) | S_IWUSR);
    return true;
}

bool staged_write(struct staged_file *file, const void *bytes, size_t count, struct error *error) {
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(file->descriptor, (const char *)bytes + done, count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return fail_to_write(file->path, errno, error);
    }
    return true;
}

void staged_reserve(const struct staged_file *file, int64_t bytes) {
    const off_t written = lseek(file->descriptor, 0, SEEK_CUR);
    (void)fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, written, bytes);
}

bool staged_print(struct staged_file *file, struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int written = vdprintf(file->descriptor, format, arguments);
    va_end(arguments);
    return written >= 0 || fail_to_write(file->path, errno, error);
}

bool staged_sync(struct staged_file *file, struct error *error) {
    return fsync(file->descriptor) == 0 || errno == EINVAL ||
           fail_to_write(file->path, errno, error);
}

/* A network file system reports a full disk only on close. Closing a copy keeps the lock. */
static bool flushes(int descriptor) {
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

bool staged_close(struct staged_file *file, bool complete, struct error *error) {
    if (complete && !(flushes(file->descriptor) && rename(file->staging, file->target) == 0))
        complete = fail_to_write(file->path, errno, error);
    if (!complete)
        unlink(file->staging);
    close(file->descriptor);
    return complete;
}
