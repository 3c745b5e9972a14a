/* Formulas in x, y, z and t: checked by our own front end, evaluated by muparser. */
#ifndef FORMULA_FORMULA_H
#define FORMULA_FORMULA_H

#include "base/error.h"

enum { FORMULA_X = 1, FORMULA_Y = 2, FORMULA_Z = 4, FORMULA_T = 8 };

struct formula;

/* Returns NULL for a bad formula. The error has the cause and the remedy, but no place. */
struct formula *formula_compile(const char *text, struct error *error);
void formula_free(struct formula *formula);

/* The text as it was given. */
const char *formula_text(const struct formula *formula);

/* The variables that it names, as a set of FORMULA_X, FORMULA_Y, FORMULA_Z and FORMULA_T. */
unsigned formula_uses(const struct formula *formula);

/* Sets values[i] to the formula at (x[i], y, z, t). NaN and infinity are the caller's to refuse.
 * A point's value does not depend on the row that it is in, nor on the thread.
 *
 * Any number of threads may call this at once. Pass whole rows with the same x where you can:
 * terms in x alone are then computed once for all rows. Returns false only if memory ran out. */
bool formula_row(const struct formula *formula, const double *x, size_t count, double y, double z,
                 double t, double *values);

#endif
