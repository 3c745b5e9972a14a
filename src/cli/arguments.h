/* The command line, and a simulation made from it. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <stdbool.h>

#include "poisson.h"

/* What a command takes. */
enum {
    TAKES_FILE = 1, /* FILE.cfg, which is then required, with --set and --output. */
    TAKES_RESUME = 2,
    TAKES_BENCH = 4 /* The flags below. The file is then optional, and --output names a chart. */
};

enum bench_flag {
    BENCH_CASE,
    BENCH_SIZE,
    BENCH_PRECISION,
    BENCH_STRATEGY,
    BENCH_BLOCK,
    BENCH_DEPTH,
    BENCH_REPEATS,
    BENCH_SECONDS,
    BENCH_FLAGS
};

struct arguments {
    const char *file, *resume, *chart;
    bool json, quiet, help;
    const char **sets, **outputs, **plugins, **bench[BENCH_FLAGS]; /* Each ends with NULL. */
};

/* Reads the words after argv[0], and returns the exit status: 0, or that of a usage error which has
 * been reported. Free the arguments in either case. */
int arguments_read(struct arguments *arguments, unsigned takes, int argc, char **argv);
void arguments_free(struct arguments *arguments);

/* Gives a new simulation the notes, plugins, file, settings and outputs, on every rank. Returns the
 * exit status: 0, or that of an error which has been reported. */
int arguments_apply(const struct arguments *arguments, poisson_simulation *simulation);

#endif
