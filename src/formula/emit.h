/* From an expression's graph to a program. */
#ifndef FORMULA_EMIT_H
#define FORMULA_EMIT_H

#include "formula/graph.h"

/* Fills in a program whose code and constants the caller must free, also after a failure. */
bool emit_program(const struct graph *graph, int root, struct formula_program *program,
                  struct error *error);

#endif
