/* Voids may cut the grid into parts. One that no fixed value, transfer or reaction reaches is
 * isolated: a singular problem of its own. */
#ifndef ASSEMBLE_PARTS_H
#define ASSEMBLE_PARTS_H

#include "assemble/problem.h"

/* Finds the isolated parts of a steady problem's matrix, which must have voids, and tells the
 * system of them. It keeps `problem->parts` unless there is none, or one that is all there is. */
bool parts_find(struct problem *problem, struct error *error);

#endif
