/* Checkpoints in a build without libhdf5. */
#include "io/hdf5/checkpoint_file.h"

bool checkpoint_write(const char *path, const struct snapshot *snapshot,
                      const struct checkpoint *checkpoint, struct error *error) {
    (void)snapshot, (void)checkpoint;
    return fail_without_library(path, "libhdf5", error);
}

struct checkpoint_reader *checkpoint_open(const char *path, const char *identity,
                                          const struct shape *grid, struct error *error) {
    (void)identity, (void)grid;
    fail_without_library(path, "libhdf5", error);
    return NULL;
}
