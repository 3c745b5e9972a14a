/* The points of regions, and their values. */
#ifndef ASSEMBLE_REGIONS_H
#define ASSEMBLE_REGIONS_H

#include "assemble/problem.h"

bool regions_mark(struct problem *problem, struct error *error);
/* Samples every region's value, or only those that use t, and joins them into `values`. */
bool regions_load(struct problem *problem, double time, bool all, struct extremes *values,
                  struct error *error);

/* Whether a picture gives some region's `where`. */
bool regions_have_picture(const struct model *model);

#endif
