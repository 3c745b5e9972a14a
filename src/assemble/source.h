/* From the source and the data of sides and regions to b, which is 0 at fixed points. */
#ifndef ASSEMBLE_SOURCE_H
#define ASSEMBLE_SOURCE_H

#include "assemble/problem.h"

/* Samples them at `time` and writes b, halos filled. Removes the mean of a singular problem, or
 * refuses its net source. Once it returns the caller's arrays have been read. It allocates only
 * when a region's value or, beside regions, the source first stops being a number. */
bool problem_load_source(struct problem *problem, struct array b, double time, struct error *error);

/* Brings a loaded b to another time, touching only the points whose data depend on it. Afterwards
 * `source_inside` may differ. Fields and diagnostics show the fixed values of the latest time. */
bool problem_refresh_source(struct problem *problem, struct array b, double time,
                            struct error *error);

#endif
