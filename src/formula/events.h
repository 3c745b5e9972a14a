/* The times at which a formula may turn, so that steps which land on them miss nothing. */
#ifndef FORMULA_EVENTS_H
#define FORMULA_EVENTS_H

#include "formula/formula.h"

/* The first event after `from` and up to `to`, at the point `at` in space; or HUGE_VAL. It is right
 * to a few roundings. Times must not be negative. */
double formula_next_event(const struct formula *formula, const double at[3], double from,
                          double to);

#endif
