/* From conductivity, reaction, capacity and transfer to the matrix. */
#ifndef ASSEMBLE_COEFFICIENTS_H
#define ASSEMBLE_COEFFICIENTS_H

#include "assemble/problem.h"

/* Describes the system as far as the model's numbers tell. Not collective. */
void coefficients_plan(struct problem *problem);
bool coefficients_build(struct problem *problem, struct error *error);

/* Rewrites the system's shift for another rate above 0. What a method made of the matrix is then
 * stale; b is not. */
bool problem_set_mass_rate(struct problem *problem, double rate, struct error *error);

#endif
