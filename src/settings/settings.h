/* What the user asked for: every key of the .cfg file, as plain values.
 *
 * Create, read a file and set keys in any order, then resolve. The members may be read, and
 * pointers in them kept, from a successful settings_resolve() until the next change.
 */
#ifndef SETTINGS_SETTINGS_H
#define SETTINGS_SETTINGS_H

#include <stdint.h>

#include "base/error.h"
#include "base/names.h"
#include "base/origin.h"
#include "model/model.h"
#include "solve/choices.h"

enum solver_method { METHOD_AUTO }; /* The others follow in the order of FOR_EACH_METHOD. */
enum backend_choice { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA };
enum time_scheme { SCHEME_EXPLICIT, SCHEME_BACKWARD_EULER, SCHEME_CRANK_NICOLSON };

/* Indices of `origins`. Fields, sides, regions and probes carry their own origin. */
enum key {
    KEY_GRID,
    KEY_GRID_SIZE,
    KEY_GRID_X,
    KEY_GRID_Y,
    KEY_GRID_Z,
    KEY_GRID_CENTERING,
    KEY_EQUATION,
    KEY_EQUATION_REMOVE_MEAN,
    KEY_BOUNDARY,
    KEY_REGIONS,
    KEY_SOLVER,
    KEY_SOLVER_METHOD,
    KEY_SOLVER_PRECISION,
    KEY_SOLVER_NORM,
    KEY_SOLVER_TOLERANCE,
    KEY_SOLVER_MAX_ITERATIONS,
    KEY_SOLVER_WEIGHT,
    KEY_KERNEL,
    KEY_KERNEL_STRATEGY,
    KEY_KERNEL_BACKEND,
    KEY_KERNEL_BLOCK,
    KEY_KERNEL_DEPTH,
    KEY_KERNEL_DEVICE,
    KEY_KERNEL_THREADS,
    KEY_TIME,
    KEY_TIME_SCHEME,
    KEY_TIME_STEP,
    KEY_TIME_STEPS,
    KEY_TIME_END,
    KEY_OUTPUT,
    KEY_OUTPUT_FILES,
    KEY_OUTPUT_GRADIENT,
    KEY_OUTPUT_EVERY,
    KEY_OUTPUT_HISTORY,
    KEY_OUTPUT_PROBES,
    KEY_OUTPUT_CHECKPOINT,
    KEY_OUTPUT_CHECKPOINT_SECONDS,
    KEY_COUNT
};

/* What has to be made again after a change. */
enum {
    CHANGED_OPERATOR = 1, /* Grid, k, c, m, a side's type or transfer, a region's shape. */
    CHANGED_DATA = 2,     /* Source, remove_mean, values, fluxes and ambients, regions' values. */
    CHANGED_INITIAL = 4,
    CHANGED_EXACT = 8,
    CHANGED_METHOD = 16,   /* solver.method, precision, norm and weight. */
    CHANGED_STOPPING = 32, /* solver.tolerance and max_iterations, time.steps. */
    CHANGED_KERNEL = 64,
    CHANGED_TIME = 128, /* The group's presence, scheme, step and end. */
    CHANGED_OUTPUT = 256
};

struct settings {
    struct {
        int dimensions;
        int size[3];      /* At least 3 nodes or 1 cell; size[2] is 1 in 2D. */
        double box[3][2]; /* Lower and upper end of each axis. */
        enum centering centering;
    } grid;
    struct {
        struct field source, conductivity, reaction, capacity, initial;
        struct field exact; /* Only if exact.origin.given. */
        bool remove_mean;
    } equation;
    struct side sides[SIDE_COUNT]; /* With `all` filled in. In 2D only the first four count. */
    struct region *regions;
    int region_count;
    struct {
        enum solver_method method;
        poisson_precision precision;
        enum solver_norm norm;
        double tolerance;
        int64_t max_iterations; /* The method's default unless given. */
        double weight;          /* 1 unless given: only the problem knows if it is singular. */
    } solver;
    struct {
        char *strategy; /* In lower case, with `_` for `-` and spaces. It may not exist. */
        enum backend_choice backend;
        int block[3]; /* Padded with ones; all 0 unless given. */
        int depth;    /* 0 unless given. */
        int device, threads;
    } kernel;
    struct {
        bool transient;
        enum time_scheme scheme;
        double step;   /* 0 unless given, which only the explicit scheme allows. */
        int64_t steps; /* Exactly one of `steps` and `end` is above 0. */
        double end;
    } time;
    struct {
        struct names files; /* Their extensions are not checked here. */
        bool gradient;
        int64_t every;
        char *history; /* Or NULL. */
        struct probe *probes;
        int probe_count;
        char *checkpoint; /* Or NULL. */
        double checkpoint_seconds;
    } output;

    struct origin origins[KEY_COUNT];
    struct names inputs; /* The .cfg files that were read, included ones too. */
    unsigned changed;    /* CHANGED_ bits. They gather until the caller clears them. */

    /* For this layer alone. */
    struct side named_sides[SIDE_COUNT + 1];
    struct names places;
    uint64_t revision;
    unsigned unnoted; /* Like `changed`, since notes were last given. */
};

/* Every key at its default. */
struct settings *settings_create(struct error *error);
void settings_free(struct settings *settings);

/* These two set the keys that the text names. A failure changes nothing, here and in setters. */
bool settings_read_file(struct settings *settings, const char *path, struct error *error);
/* `name` stands for the file in messages, and inputs are relative to its directory. */
bool settings_read_text(struct settings *settings, const char *name, const char *text, size_t size,
                        struct error *error);

/* Sets one key from text as `--set` takes it: "per_row", "[64, 4]", "sin(x)", "{ type = ... }".
 * Keys nest: "boundary.x_min.type", "regions.core.value", "regions[0].where". A NULL value restores
 * the default. `place` starts messages, such as "--set", and may be NULL. */
bool settings_set(struct settings *settings, const char *place, const char *key, const char *value,
                  struct error *error);

/* Sets a key to one number, or to a list of them, with no rounding. */
bool settings_set_numbers(struct settings *settings, const char *key, const double *values,
                          size_t count, struct error *error);

/* Makes a field FIELD_ARRAY. Like setting a number, it allocates nothing but a new region. */
bool settings_set_array(struct settings *settings, const char *key, const poisson_array *array,
                        struct error *error);

/* A key's value as text that settings_set() takes; empty if it has none. It needs no resolving.
 * Free it with free(). */
char *settings_get(const struct settings *settings, const char *key, struct error *error);

/* Fills in what depends on other keys, and checks all that needs no field's values. It is cheap,
 * allocates nothing, and may be called again after more changes. */
bool settings_resolve(struct settings *settings, const struct notes *notes, struct error *error);

/* The resolved settings as a .cfg file that means the same. Free it with free(). */
char *settings_describe(const struct settings *settings, struct error *error);

/* Calls `visit` for each field of the equation, the sides in use and the regions, until it returns
 * false. Returns whether none did. */
bool settings_each_field(const struct settings *settings,
                         bool (*visit)(const struct field *field, void *context), void *context);

/* The word for the present value of a key that takes one of a few: "multigrid", "float32". */
const char *settings_word(const struct settings *settings, enum key key);

static inline bool settings_given(const struct settings *settings, enum key key) {
    return settings->origins[key].given;
}

#endif
