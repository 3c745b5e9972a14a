/* The parameters and tables that a problem's formulas may name. */
#ifndef FORMULA_SCOPE_H
#define FORMULA_SCOPE_H

#include <stdint.h>

#include "base/error.h"
#include "base/limits.h"

struct definition {
    const char *name; /* Borrowed, and in lower case. */
    double value;     /* Of a parameter. */
    int rows;         /* Of a table; 0 for a parameter. */
    bool steps;       /* The table holds each value until the next row. */
    int64_t start;    /* Its place in `tables`. */
    uint64_t hash;    /* Of its rows. Checkpoints hold it, so its rule must never change. */
};

/* It starts zeroed. The tables come first among the definitions. */
struct formula_scope {
    struct definition definitions[LIMIT_TABLES + LIMIT_PARAMETERS];
    int count, table_count;
    double *tables; /* One after another, as interpreter/table.h lays them out. */
    int64_t table_length;
    uint64_t table_hash; /* Of them all. */
};

/* Leaves it zeroed. */
void scope_clear(struct formula_scope *scope);
void scope_drop_parameters(struct formula_scope *scope);

/* The caller keeps to the limits. */
void scope_add_parameter(struct formula_scope *scope, const char *name, double value);
/* Takes finite pairs of an argument and a value, before any parameter. It refuses arguments that do
 * not rise. Formulas that were compiled in the scope must be compiled again. */
bool scope_add_table(struct formula_scope *scope, const char *name, bool steps, const double *pairs,
                     int rows, struct error *error);

/* The definition that `length` bytes of `text` name, whatever their case; or NULL. */
const struct definition *scope_find(const struct formula_scope *scope, const char *text,
                                    size_t length);

#endif
