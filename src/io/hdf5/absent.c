/* Checkpoints in a build without libhdf5. None opens, so the reader's other calls never run. */
#include "io/checkpoint.h"
#include "io/format.h"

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

const char *checkpoint_identity(const struct checkpoint_reader *reader) {
    (void)reader;
    return "";
}

int64_t checkpoint_iteration(const struct checkpoint_reader *reader) {
    (void)reader;
    return 0;
}

double checkpoint_time(const struct checkpoint_reader *reader) {
    (void)reader;
    return 0;
}

bool checkpoint_state(const struct checkpoint_reader *reader, const char *name, double *value) {
    (void)reader, (void)name, (void)value;
    return false;
}

bool checkpoint_history(const struct checkpoint_reader *reader, struct history *history,
                        struct error *error) {
    (void)reader, (void)history;
    return fail_without_library("the checkpoint", "libhdf5", error);
}

bool checkpoint_read(const struct checkpoint_reader *reader, int64_t first_row, int64_t rows,
                     double *values, int64_t stride, struct error *error) {
    (void)reader, (void)first_row, (void)rows, (void)values, (void)stride;
    return fail_without_library("the checkpoint", "libhdf5", error);
}

void checkpoint_close(struct checkpoint_reader *reader) {
    (void)reader;
}
