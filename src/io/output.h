/* Writes fields to files whose extension names their format. Each file is written beside its
 * target and then renamed. Messages name the path. */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include "io/rows.h"

#include "io/backup.h"

/* A field at one moment, and what files say about it. */
struct snapshot {
    struct shape shape;
    double origin[3]; /* Where the first value lies: on a cell grid, the first cell's centre. */
    double spacing[3];
    bool cell_centred;
    bool periodic[3];
    poisson_precision precision; /* Of the files. The values must be exact in it. */
    int64_t iteration;
    bool transient;
    double time;
    bool gradient;        /* Write the gradient too. */
    const char *settings; /* The resolved settings as .cfg text, or NULL. */
    const char *report;   /* JSON, or NULL. */
    struct row_source source;
    int threads; /* 0 for OpenMP's default. */
};

/* Everything that a run will write, and the files that it must leave alone. */
struct output_plan {
    const char *const *files;
    int file_count;
    bool frames, gradient;  /* Each makes further names from those in `files`. */
    const char *history;    /* Or NULL. */
    const char *checkpoint; /* Or NULL. */
    const char *const *inputs;
    int input_count;
    const char *resumed;         /* An input that only `checkpoint` may replace; or NULL. */
    const struct own_files *own; /* Needed with a `checkpoint`. */
};

/* Finds before the solve what would fail after it: an unknown extension, a format that was not
 * built, a place that cannot be written, an output that is an input or another output. Leaves no
 * file behind. On failure `*key` is "output.files", "output.history" or "output.checkpoint". */
bool output_plan_check(const struct output_plan *plan, const char **key, struct error *error);

bool output_write(const char *path, const struct snapshot *snapshot, struct error *error);

/* The numbered frames of one output: u.vti gives u_000100.vti and so on, listed in u.pvd. */
struct series;

/* If `resumed`, the index keeps the frames that it lists before the first new one. */
struct series *series_open(const char *path, bool resumed, struct error *error);
/* The frame's number is the snapshot's iteration. */
bool series_write(struct series *series, const struct snapshot *snapshot, struct error *error);
/* A long series' index lags a little. Bring it up to date before a checkpoint. */
bool series_flush(struct series *series, struct error *error);
/* Flushes, and frees the series even if that fails. Takes NULL. */
bool series_close(struct series *series, struct error *error);

#endif
