/* The files that a call writes. A failure is kept for the end, so it costs no other output. */
#ifndef API_OUTPUTS_H
#define API_OUTPUTS_H

#include "api/simulation.h"
#include "io/output.h"

struct outputs {
    poisson_simulation *simulation;
    struct error failure; /* The first. Its code is POISSON_OK until then. */
    bool history_lost;
    int64_t framed;        /* The iteration of the latest frame, or of the start. */
    bool continues;        /* Earlier calls may have written frames of this run. */
    struct frames *frames; /* One for each file; NULL until the first is due. */
};

/* Tries every path of the resolved settings, and leaves no file behind. */
bool check_outputs(poisson_simulation *simulation);
/* The same for one more file. */
bool check_output(poisson_simulation *simulation, const char *path);

void outputs_begin(struct outputs *outputs, poisson_simulation *simulation);
/* Returns false, with the simulation's error set, if any output failed. */
bool outputs_end(struct outputs *outputs);
/* Ends without touching the simulation's error. */
void outputs_abandon(struct outputs *outputs);

/* The next iteration, from the present one on, that needs a frame or a record. */
int64_t outputs_next(const struct outputs *outputs);
void outputs_write_due(struct outputs *outputs);
void outputs_write_checkpoint(struct outputs *outputs);
/* Files, history and checkpoint. */
void outputs_write_final(struct outputs *outputs);

/* ---- history.c ---- */

/* The next iteration, from the present one on, that the history lacks. */
int64_t next_record(const poisson_simulation *simulation);
/* Records the present iteration, if that is due or the run has stopped. */
bool keep_record(poisson_simulation *simulation);

/* ---- snapshot.c ---- */

typedef bool snapshot_writer(void *context, const struct snapshot *snapshot, struct error *error);

struct shape grid_shape(const poisson_simulation *simulation);

/* Calls `write` on rank 0, while the other ranks serve the rows that it asks for. If `path` names
 * a format that holds them, the snapshot has the settings and the report. */
bool write_snapshot(poisson_simulation *simulation, const struct solution *solution,
                    const char *path, snapshot_writer *write, void *context);

/* ---- resume.c ---- */

bool write_checkpoint(poisson_simulation *simulation);

#endif
