/* When a singular problem's net source is removed, and when it is refused. Not collective. */
#ifndef ASSEMBLE_NET_SOURCE_H
#define ASSEMBLE_NET_SOURCE_H

#include "assemble/problem.h"

/* The net source that is removed unasked, as a share of the absolute total. Exactly 1 % passes in
 * either precision. */
static const double harmless_share = 0.01 * (1 + 1e-6);

/* The share of the source's peak up to which what is left of it counts as zero. */
double net_source_rounding(poisson_precision precision);

enum { WHOLE_GRID = -1 };

/* Always false. The integrals are in full cells, and `point` is the part's first, as files number
 * them. */
bool net_source_refuse(const struct problem *problem, double net, double gross, int64_t point,
                       struct error *error);

#endif
