/* The text by which a checkpoint knows its problem. Released files hold it, so it must not change.
 */
#ifndef ASSEMBLE_IDENTITY_H
#define ASSEMBLE_IDENTITY_H

#include "assemble/problem.h"
#include <stdio.h>

/* Writes lines of "name = value" for the grid, the equation, the first guess, the sides and the
 * regions, with a hash of the values in place of a file or an array. They are the same for every
 * strategy, back end and rank count. */
bool problem_identify(const struct problem *problem, FILE *text, struct error *error);

/* Whether the problem with such an identity has pictures as `where` that are cut at half. */
bool identity_cuts_pictures(const char *identity);
/* Whether it says that formulas which jump were averaged. Release 1.0 took them at the points. */
bool identity_averages(const char *identity);

#endif
