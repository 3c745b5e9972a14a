/* The gradient of a snapshot, itself presented as a snapshot, so that every writer takes it. */
#ifndef IO_GRADIENT_H
#define IO_GRADIENT_H

#include "io/snapshot.h"

/* In place of an axis: rows three times as long, with (x, y, z) components side by side. */
enum { GRADIENT_VECTORS = 3 };

struct gradient {
    struct snapshot snapshot;
    const struct snapshot *field;
    int axis;
};

/* The result lives in `gradient`, which needs no release. */
const struct snapshot *gradient_of(struct gradient *gradient, const struct snapshot *field,
                                   int axis);

/* "_gradient_x" and so on: what a component's file has before its extension. */
const char *gradient_suffix(int axis);

#endif
