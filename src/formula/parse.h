/* From a formula's text to its graph. */
#ifndef FORMULA_PARSE_H
#define FORMULA_PARSE_H

#include "formula/graph.h"

struct expression {
    struct graph graph;
    int root;
    unsigned names; /* The variables in the text, also those that folding has removed. */
};

/* The graph must be closed, also after a failure. */
bool parse_formula(const char *text, struct expression *expression, struct error *error);

#endif
