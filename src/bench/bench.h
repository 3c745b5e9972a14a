/* One call of poisson_bench(), and what the files of this directory ask of each other.
 *
 * Functions that return false have filled in the bench's error.
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "api/processor.h"
#include "api/simulation.h"
#include "bench/drawing.h"

enum { MOST_REPEATS = 1000, SOURCE_SEED = 1, FIELD_SEED = 2, STALE_SEED = 3 };

struct bench {
    poisson_bench_options options; /* With the defaults filled in, but for the lists. */
    poisson_simulation *owner;
    poisson_timing_callback callback;
    void *context;
    struct error *error;

    struct processor processor;
    bool backend_given; /* Not left to "auto". */
    poisson_device device;
    double deadline;
    double padding;  /* Seconds spent only to make samples long enough to time. */
    double triad[2]; /* GB/s by precision; NaN until measured. */
    bool cancelled;
    int timed;                /* Results other than triads. */
    struct error wrong, skip; /* The first of each. */
    struct drawing drawing;
};

/* ---- bench.c ---- */

/* A result of this case with no figures yet. */
poisson_timing bench_timing(const struct bench *bench, poisson_bench_case kind,
                            poisson_precision precision);
bool bench_publish(struct bench *bench, poisson_timing *timing);
/* Publishes a result that was not timed. */
bool bench_skip(struct bench *bench, poisson_timing timing, const struct error *why);
/* Whether work of this length would end after the deadline; if so, `why` says that. */
bool bench_is_late(const struct bench *bench, double seconds, struct error *why);

/* ---- sampling.c ---- */

/* Enqueues `count` units of the work to be timed. */
typedef void enqueue_units(void *context, int64_t count);

/* Warms up, and fills in the median for one unit and the spread. */
bool sample_queue(struct bench *bench, struct backend *backend, enqueue_units *enqueue,
                  void *context, poisson_timing *timing);
/* The same figures from `repeats` samples, which it sorts. */
void summarise_samples(const struct bench *bench, double *samples, poisson_timing *timing);

/* ---- triads.c ---- */

bool time_triads(struct bench *bench, struct backend *backend, poisson_precision precision);

/* ---- variants.c ---- */

struct variant {
    const poisson_strategy *named; /* NULL for "auto". */
    int block[3], depth;           /* The wishes; 0 leaves them to the strategy. */
    struct plan plan;              /* Chosen, not created. */
    char kernel[256];
};

/* The variants of one problem, and the simulation that holds it, set up and entered. */
struct contest {
    struct bench *bench;
    poisson_simulation *simulation;
    poisson_timing blank; /* What its results have in common. */
    struct variant *variants;
    int count;
};

/* Lists those that differ, to be freed with free(). A refused wish is published as skipped. */
bool list_variants(struct contest *contest);
poisson_timing variant_timing(const struct contest *contest, const struct variant *variant);

/* ---- sweeps.c and solves.c ---- */

bool time_sweeps(const struct contest *contest);
bool time_solves(const struct contest *contest);

/* Seeded values between -1 and 1 for an array of the simulation, halo included. */
void fill_with_noise(const poisson_simulation *simulation, struct array array, int seed);

/* ---- cases.c ---- */

/* Makes the next start set up for this kernel. The settings borrow the name. */
void wish_for(poisson_simulation *simulation, const char *strategy, const int block[3], int depth);

bool time_own_problem(struct bench *bench);
bool time_built_in_cases(struct bench *bench);

#endif
