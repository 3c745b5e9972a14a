/* The file from which a run resumes. doc/checkpoints.md describes its format. */
#ifndef IO_CHECKPOINT_H
#define IO_CHECKPOINT_H

#include "io/history.h"
#include "io/output.h"

/* A number that a method needs to go on as if it had never stopped. Its name becomes part of the
 * file format: letters, digits and underscores. */
struct state_value {
    const char *name;
    double value;
};

struct checkpoint {
    /* All that makes this problem differ from another, as lines of "name = value". Whoever resumes
     * must give the same text, and is told the first line that differs. */
    const char *identity;
    const struct state_value *state;
    int state_count;
    const struct history *history; /* Or NULL. */
    struct own_files *own;         /* Any other file at the path gets a backup. */
    const struct notes *notes;
};

/* Has reached the disk when it returns. Ignores the snapshot's `gradient`. */
bool checkpoint_write(const char *path, const struct snapshot *snapshot,
                      const struct checkpoint *checkpoint, struct error *error);

struct checkpoint_reader;

/* Refuses a file that is truncated, corrupt, of a newer format or of another problem. With
 * no identity and no grid it takes any problem, but gives no field. */
struct checkpoint_reader *checkpoint_open(const char *path, const char *identity,
                                          const struct shape *grid, struct error *error);

const char *checkpoint_identity(const struct checkpoint_reader *reader);
int64_t checkpoint_iteration(const struct checkpoint_reader *reader);
double checkpoint_time(const struct checkpoint_reader *reader);

/* False, with `*value` untouched, if the file has no such value. */
bool checkpoint_state(const struct checkpoint_reader *reader, const char *name, double *value);

/* Appends the saved records. If they have another number of probes, the probes read NaN. */
bool checkpoint_history(const struct checkpoint_reader *reader, struct history *history,
                        struct error *error);

/* Puts row first_row + r at values + r * stride. Each row has a checksum of its own, so that a
 * process need read only its part; damage to the field therefore shows here. */
bool checkpoint_read(const struct checkpoint_reader *reader, int64_t first_row, int64_t rows,
                     double *values, int64_t stride, struct error *error);

/* Takes NULL. */
void checkpoint_close(struct checkpoint_reader *reader);

#endif
