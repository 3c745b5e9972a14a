/* What a run keeps, to go on later. hdf5/checkpoint_file.h writes and opens it. */
#ifndef IO_CHECKPOINT_H
#define IO_CHECKPOINT_H

#include "io/backup.h"
#include "io/history.h"
#include "io/reader.h"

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
    const struct history *history;
    struct own_files *own; /* Any other file at the path gets a backup. */
    const struct notes *notes;
};

/* An open checkpoint, which owns all that it points to. */
struct checkpoint_reader {
    struct field_reader *field;
    int64_t iteration;
    double time;
    const char *identity, *state;
    struct history history;
};

/* If not, the message has the line that differs. */
bool checkpoint_has_identity(const struct checkpoint_reader *reader, const char *ours,
                             struct error *error);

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
