/* The gradient of a snapshot, itself presented as a snapshot, so that every writer takes it.
 * Differences are of second order: central, and one-sided at the ends of an axis that has ends. */
#ifndef IO_GRADIENT_H
#define IO_GRADIENT_H

#include "io/output.h"

/* In place of an axis: rows three times as long, with (x, y, z) components side by side. */
enum { GRADIENT_VECTORS = 3 };

struct gradient {
    struct snapshot snapshot; /* Points back into this struct, which therefore must not move. */
    const struct snapshot *field;
    int axis;
    double *scratch;
};

bool gradient_open(struct gradient *gradient, const struct snapshot *field, int axis,
                   struct error *error);
/* Also after a failure to open. */
void gradient_close(struct gradient *gradient);

/* "_gradient_x" and so on: what a component's file has before its extension. */
const char *gradient_suffix(int axis);

#endif
