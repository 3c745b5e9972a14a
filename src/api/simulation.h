/* The object behind <poisson.h>, and what the files of this directory ask of each other.
 *
 * Functions that return false have filled in the simulation's error. Those that run between
 * call_begin() and call_end() are collective, and have agreed on their failure.
 */
#ifndef API_SIMULATION_H
#define API_SIMULATION_H

#include <fenv.h>

#include "api/workspace.h"
#include "io/backup.h"
#include "io/history.h"

enum stage {
    STAGE_EMPTY,   /* There is no field. */
    STAGE_FIELD,   /* A failed call has left the field, but no run. */
    STAGE_STARTED, /* A run can go on. */
};

/* Wall time, booked to one account at a time. */
struct timing {
    double setup, solve, output;
    double since;   /* When the time that is not yet booked began. */
    double reading; /* Spent on settings since the last start: part of the next run's set-up. */
    /* What a checkpoint brought along, which rates must leave out. */
    double earlier_seconds;
    int64_t earlier_iterations, earlier_inner_iterations;
};

struct watcher {
    poisson_progress_callback callback;
    void *context;
    double seconds;
};

/* Everything of a run that a new workspace does not know. */
struct position {
    struct run run;
    double time;
    struct schedule schedule;
    int64_t inner_iterations;
};

/* A field on its way into a new workspace. If the new settings are refused it waits on the host
 * until they are mended, so that a mistake does not cost the run. */
struct cargo {
    poisson_array field;     /* Its data are NULL if there is none. */
    struct backend *backend; /* Whose memory it is in; NULL for the host's, as between calls. */
    struct geometry geometry;
    bool transient;
    bool running; /* The run can go on from `position`. */
    struct position position;
};

/* What was handed to the caller, and lasts until it asks again. */
struct answers {
    poisson_report report;
    bool has_report;
    char explanation[512];
    char device[sizeof((poisson_device *)0)->name];

    poisson_diagnostics diagnostics;
    bool has_diagnostics; /* They are those of the present field and settings. */
    double *figures;      /* The numbers that they point to. */
    struct names inflow_names;

    poisson_grid grid;
    poisson_plan plan;
    char advice[512];
    poisson_strategy_info strategy;
    struct error unavailable;
    char *value, *json, *listing;
};

struct poisson_simulation {
    struct settings *settings;
    struct registry registry;
    struct comm comm;
    void *stream;
    struct notes notes;
    struct watcher watcher;
    struct error error;
    fenv_t callers_mode;

    struct backend *backend; /* NULL before the first set-up. */
    struct workspace work;

    enum stage stage;
    struct cargo cargo;
    struct run run;
    struct timing timing;
    struct history history;
    struct own_files own_checkpoints; /* Written or resumed from, in any run so far. */
    char *resumed;                    /* The checkpoint that the run came from; or NULL. */
    char *identity;                   /* For checkpoints; NULL until one is needed. */

    struct answers answers;
};

/* ---- simulation.c ---- */

/* These bracket each public call that may use the back end. */
void call_begin(poisson_simulation *simulation);
poisson_code call_end(poisson_simulation *simulation, bool ok);

/* The host program may round otherwise, flush denormals or trap, and none of that may reach us. */
void take_float_mode(poisson_simulation *simulation);
void restore_float_mode(const poisson_simulation *simulation);

/* The code of a call that needs no back end. */
poisson_code call_code(const poisson_simulation *simulation, bool ok);
/* Refuses a NULL argument of this name. */
bool call_needs(poisson_simulation *simulation, const void *argument, const char *name);

/* Adds the time since the last booking to one of the accounts in `timing`. */
void book_time(poisson_simulation *simulation, double *account);

/* Drops the run, the set-up and the back end, which must not be entered. */
void simulation_reset(poisson_simulation *simulation);

/* ---- setup.c ---- */

/* Sets up for the resolved settings. With `carry`, the old field moves into the new arrays, and
 * stays in the cargo until that is shelved or dropped. */
bool set_up(poisson_simulation *simulation, bool carry);
void shelve_cargo(poisson_simulation *simulation);
void drop_cargo(poisson_simulation *simulation);
/* Whether the field would fit the grid of the resolved settings. */
bool can_carry(const poisson_simulation *simulation);

/* ---- start.c ---- */

enum start {
    START_INITIAL,    /* A new run from `equation.initial`. */
    START_LAST,       /* A new run from the field that is there. */
    START_CHECKPOINT, /* A new run, whose field and state the caller then loads. */
    START_CONTINUE    /* The present run, with whatever has changed. */
};

struct position present_position(const poisson_simulation *simulation);
/* Brings set-up, source and field up to the settings, and leaves the method ready to run. */
bool start_run(poisson_simulation *simulation, enum start start);
/* Puts the method at this point of a run. `schedule` has been followed so far. */
bool start_method(poisson_simulation *simulation, int64_t iterations, double time,
                  const struct schedule *schedule);

/* ---- drive.c ---- */

enum { TO_THE_END = -1 };

/* Takes `count` iterations, or goes TO_THE_END, with the outputs that fall due; then reports. */
bool drive(poisson_simulation *simulation, int64_t count);

/* ---- Results ---- */

/* The time that the run has reached. */
double run_time(const poisson_simulation *simulation);
/* Grid updates per second over 1e9, if the run has taken `seconds` to reach `iterations`. */
double run_glups(const poisson_simulation *simulation, int64_t iterations, double seconds);
/* What one sweep must read and write for each point. A cycle has no such figure. */
double bytes_per_update(const struct solver *solver);
void make_report(poisson_simulation *simulation);

/* Refuses to go on if there is no field; or also if it is no longer that of the settings. */
bool require_field(poisson_simulation *simulation);
bool require_results(poisson_simulation *simulation);
/* The field as users see it. */
bool find_solution(poisson_simulation *simulation, struct solution *solution);

bool make_diagnostics(poisson_simulation *simulation);
void release_diagnostics(struct answers *answers);
/* The report and the diagnostics, to be freed with free(); or NULL. */
char *make_json(poisson_simulation *simulation);

/* Fills in `answers.advice`, which stays empty unless Jacobi's method would take long. */
void make_advice(poisson_simulation *simulation);

#endif
