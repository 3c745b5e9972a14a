/* Separation of variables: f(x, y, z, t) = shape(x, y, z) amplitude(t) + rest(x, y, z). */
#ifndef FORMULA_SEPARATE_H
#define FORMULA_SEPARATE_H

#include "formula/graph.h"

/* Nodes of a graph. */
struct separation {
    bool found;
    int shape, amplitude, rest;
};

/* Opens `parts`, which must be closed also after a failure, and builds the three in it. */
bool separate(const struct graph *graph, int root, struct graph *parts,
              struct separation *separation, struct error *error);

#endif
