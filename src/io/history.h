/* How a run went, record by record, and its file: a table (.csv) or a chart (.png). */
#ifndef IO_HISTORY_H
#define IO_HISTORY_H

#include <stdint.h>

#include "base/error.h"

enum history_column {
    HISTORY_ITERATION,
    HISTORY_NORM, /* NaN where none was measured. */
    HISTORY_SECONDS,
    HISTORY_TIME,
    HISTORY_FIRST_PROBE
};

/* All zeros but for `probes` is an empty history. */
struct history {
    int probes;
    int64_t records, capacity;
    double *values; /* Record after record, of history_columns() values each. */
};

static inline int history_columns(const struct history *history) {
    return HISTORY_FIRST_PROBE + history->probes;
}

/* Adds a record for the caller to fill in; or returns NULL. */
double *history_append(struct history *history, struct error *error);

/* Leaves it empty. */
void history_release(struct history *history);

/* A chart of a transient run has the time along its axis, any other the iteration. */
bool history_write(const char *path, const struct history *history, bool transient,
                   struct error *error);

#endif
