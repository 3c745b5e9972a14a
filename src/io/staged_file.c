#include "io/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_WRITERS = 1000 };

bool fail_to_write(const char *path, int number, struct error *error) {
    const char *remedy = number == ENOENT ? "create its directory first" : "choose another path";
    if (number == ENOSPC || number == EDQUOT)
        remedy = "free some space, or write elsewhere";
    return FAIL_MACHINE(error, "cannot write %s: %s; %s", path, strerror(number), remedy);
}

/* False if another writer holds the file, or has just renamed it. */
static bool lock_and_empty(int descriptor, const char *path) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(descriptor, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
        return false;
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && lstat(path, &named) == 0 &&
           opened.st_ino == named.st_ino && S_ISREG(opened.st_mode) && opened.st_nlink == 1 &&
           (opened.st_size == 0 || ftruncate(descriptor, 0) == 0);
}

/* The name is predictable, so that the next run reuses what a killed one left behind. Returns 0 or
 * an errno. */
static int open_staging(struct staged_file *file) {
    const char *name = path_name(file->target);
    for (int writer = 0; writer < MAX_WRITERS; writer++) {
        if (snprintf(file->staging, PATH_MAX, "%.*s.%.200s.%d.part", (int)(name - file->target),
                     file->target, name, writer) >= PATH_MAX)
            return ENAMETOOLONG;
        const int descriptor = open(file->staging, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        const int failure = errno;
        if (descriptor < 0 && access(file->staging, F_OK) != 0)
            return failure;
        if (descriptor < 0)
            continue;
        if (lock_and_empty(descriptor, file->staging) && (file->stream = fdopen(descriptor, "w")))
            return 0;
        close(descriptor);
    }
    return EBUSY;
}

bool staged_open(struct staged_file *file, const char *path, struct error *error) {
    *file = (struct staged_file){.path = path};
    int failure = path_resolve(path, file->target);
    struct stat old;
    const bool exists = !failure && stat(file->target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return FAIL_MACHINE(error, "cannot write %s: it is %s; choose another path", path,
                            S_ISDIR(old.st_mode) ? "a directory" : "not a regular file");
    if (!failure)
        failure = access(file->target, W_OK) == 0 || errno == ENOENT ? open_staging(file) : errno;
    if (failure)
        return fail_to_write(path, failure, error);
    if (exists) /* Some file systems have no modes, and the contents matter more. */
        (void)fchmod(fileno(file->stream), (old.st_mode & 0777) | S_IWUSR);
    return true;
}

bool staged_write(struct staged_file *file, const void *bytes, size_t count, struct error *error) {
    return count == 0 || fwrite(bytes, count, 1, file->stream) == 1 ||
           fail_to_write(file->path, errno, error);
}

/* A network file system reports a full disk only on close. Closing a copy keeps the lock. */
static bool flush(FILE *stream) {
    if (fflush(stream) != 0 || ferror(stream))
        return false;
    const int copy = fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

bool staged_close(struct staged_file *file, bool complete, struct error *error) {
    if (complete && !(flush(file->stream) && rename(file->staging, file->target) == 0))
        complete = fail_to_write(file->path, errno, error);
    if (!complete)
        unlink(file->staging);
    fclose(file->stream);
    return complete;
}

/* One byte is enough to find a disk that is already full. */
bool staged_try(const char *path, struct error *error) {
    struct staged_file file;
    if (!staged_open(&file, path, error))
        return false;
    fputc(0, file.stream);
    const bool ok = flush(file.stream) || fail_to_write(path, errno, error);
    staged_close(&file, false, error);
    return ok;
}
