/* Formulas in x, y, z and t, compiled to programs that both back ends run.
 *
 * For a formula's program, kernels/interpreter has its values over a box (sample.h), its value at
 * one point (values.h), and its bounds and jumps over a box (intervals.h). Any number of threads
 * may use a formula at once. */
#ifndef FORMULA_FORMULA_H
#define FORMULA_FORMULA_H

#include "base/error.h"
#include "interpreter/program.h"

struct formula;

/* Returns NULL for a bad formula. The error has the cause and the remedy, but no place. */
struct formula *formula_compile(const char *text, struct error *error);
void formula_free(struct formula *formula);

/* The text as it was given. */
const char *formula_text(const struct formula *formula);

/* Sets of FORMULA_X and so on: the variables that it names; those along which it can jump, in the
 * sense of intervals.h; and those that the argument of a table depends on. */
unsigned formula_uses(const struct formula *formula);
unsigned formula_jumps(const struct formula *formula);
unsigned formula_tabled(const struct formula *formula);

/* In the host's memory. */
const struct formula_program *formula_program(const struct formula *formula);
/* A hash of that program. */
uint64_t formula_fingerprint(const struct formula *formula);

/* At (x, y, z, t). NaN and infinity are the caller's to refuse. */
double formula_value(const struct formula *formula, const double at[FORMULA_VARIABLES]);

/* f(x, y, z, t) = shape(x, y, z) amplitude(t) + rest(x, y, z), to rounding. Any may be constant. */
struct formula_parts {
    struct formula *shape, *amplitude;
    struct formula *rest; /* NULL if it is 0. */
};

/* Leaves all three NULL if it finds no such form, which is no failure. It sees through sums,
 * products, quotients, && and choices, as in `x < 0.5 && t < 1 ? 5 * sin(t) : 0`. The parts have
 * the text of the whole, for messages. */
bool formula_separate(const struct formula *formula, struct formula_parts *parts,
                      struct error *error);
void formula_parts_free(struct formula_parts *parts);

#endif
