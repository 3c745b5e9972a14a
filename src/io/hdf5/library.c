#include "io/hdf5/library.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Global because the state that they guard, libhdf5's, is global. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void silence(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

/* After a corrupt file, libhdf5 1.10 leaks, and complains of that in its own handler at exit.
 * Ours is registered later, so it runs just before. */
static void silence_at_exit(void) {
    H5open();
    atexit(silence);
}

void hdf5_lock(void) {
    pthread_mutex_lock(&turn);
    pthread_once(&once, silence_at_exit);
}

void hdf5_unlock(void) {
    pthread_mutex_unlock(&turn);
}

hid_t hdf5_without_locks(void) {
    const hid_t list = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && H5_VERS_MINOR == 10)
    H5Pset_file_locking(list, false, true);
#endif
    return list;
}

enum open_failure { OPEN_CORRUPT, OPEN_TRUNCATED, OPEN_BUSY, OPEN_CANNOT_LOCK };

/* libhdf5 tells most of these apart only in words. */
static herr_t find_failure(unsigned depth, const H5E_error2_t *entry, void *context) {
    (void)depth;
    enum open_failure *failure = context;
    const char *words = entry->desc ? entry->desc : "";
    const char *number = strstr(words, "lock file, errno = ");
    if (entry->min_num == H5E_TRUNCATED)
        *failure = OPEN_TRUNCATED;
    else if (number)
        *failure =
            strtol(strchr(number, '=') + 1, NULL, 10) == EAGAIN ? OPEN_BUSY : OPEN_CANNOT_LOCK;
    else if (strstr(words, "already open for write"))
        *failure = OPEN_BUSY;
    else if (strstr(words, "file locking"))
        *failure = OPEN_CANNOT_LOCK;
    return 0;
}

hid_t hdf5_open_file(const char *path, struct error *error) {
    static const char *const causes[] = {
        "the file is corrupt or truncated, or is not an HDF5 file",
        "the file is truncated; use a complete copy",
        "a program has the file open for writing, or ended without closing it; close it there",
        "the file is open elsewhere in this program; close it there"};
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    enum open_failure failure = OPEN_CORRUPT;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_failure, &failure);
    /* Cluster file systems often refuse locks. And if the host program has the file open without
     * one, libhdf5 shares it only on the same terms. */
    if (failure == OPEN_CANNOT_LOCK) {
        const hid_t access = hdf5_without_locks();
        file = H5Fopen(path, H5F_ACC_RDONLY, access);
        failure = OPEN_CORRUPT;
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_failure, &failure);
        H5Pclose(access);
    }
    if (file < 0)
        error_set(error, POISSON_ERROR_INPUT, "%s", causes[failure]);
    return file;
}
