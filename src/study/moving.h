/* Explicit steps with data that use t, many at a time and with no wait between them. They give the
 * bits of single steps, and leave to those whatever they cannot do: ranks, and data that go bad. */
#ifndef STUDY_MOVING_H
#define STUDY_MOVING_H

#include "assemble/moving_source.h"
#include "assemble/source_table.h"
#include "study/study.h"

/* All zeros is a valid start. */
struct moving {
    enum { MOVING_NOT, MOVING_FUSED, MOVING_SOURCE } way;
    int depth; /* The steps in a pass. */
    struct source_table table;
    struct moving_source source;
    char *memory; /* The back end's: the stop flag, and the bands' scratch. */
    size_t bytes;
};

/* Chooses the way for the source that is loaded. Short memory only makes that a slower one. */
void moving_plan(struct moving *moving, const struct study *study);

/* Takes up to `count` steps of the length that the stencil has, adds them to the run, and loads the
 * source for the time reached. It fails only if the machine does. */
bool moving_advance(struct moving *moving, struct study *study, int64_t count, struct error *error);

void moving_close(struct moving *moving, struct backend *backend);

#endif
