/* Writes b for a source that uses t, with nothing to wait for. It needs one rank. */
#ifndef ASSEMBLE_MOVING_SOURCE_H
#define ASSEMBLE_MOVING_SOURCE_H

#include "assemble/field_stream.h"
#include "operations/box_list.h"

struct moving_source {
    struct box_list patches; /* Elsewhere b is the scaled source, or no step reads it. */
};

/* False if the loaded source is fixed or factored, or needs means, or if a refresh would be as
 * quick. */
bool moving_source_plan(struct moving_source *source, const struct problem *problem);

/* Enqueues the b of a step, with the bits that problem_refresh_source() gives. Where that might
 * refuse the data, this returns false, or sets `*stop` in the back end's memory to `mark` if it is
 * still 0. The problem's integrals and `source_inside` are stale until the next refresh. */
bool moving_source_enqueue(const struct moving_source *source, struct problem *problem,
                           struct array b, struct span step, int *stop, int mark);

#endif
