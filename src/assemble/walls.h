/* The data of the sides. Neither call is collective. */
#ifndef ASSEMBLE_WALLS_H
#define ASSEMBLE_WALLS_H

#include "assemble/field_check.h"

/* Samples the transfers, and joins them into `transfers`. */
bool walls_prepare(struct problem *problem, struct extremes *transfers, struct error *error);
/* Samples every side's data, or only those that use t, and joins all but fluxes into `values`. */
bool walls_load(struct problem *problem, double time, bool all, struct extremes *values,
                struct error *error);

/* What walls_load() asks of a side's value, flux or ambient, at time 0. */
struct field_check walls_check(const struct problem *problem, int side);

#endif
