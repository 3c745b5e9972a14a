/* From a formula's text to its graph. */
#ifndef FORMULA_PARSE_H
#define FORMULA_PARSE_H

#include "formula/graph.h"
#include "formula/scope.h"

/* What a text names, even where folding removes it. */
struct mentions {
    unsigned variables;
    bool any_definition;
    int count;
    uint8_t definitions[LIMIT_TABLES + LIMIT_PARAMETERS]; /* In the scope, by first appearance. */
};

struct expression {
    struct graph graph;
    int root;
    struct mentions mentions;
};

/* The scope may be NULL, as for `formula_compile`. The graph must be closed, also after a failure.
 */
bool parse_formula(const char *text, const struct formula_scope *scope,
                   struct expression *expression, struct error *error);

#endif
