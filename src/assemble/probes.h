/* Multilinear values between the points that conduct; NaN inside a void. */
#ifndef ASSEMBLE_PROBES_H
#define ASSEMBLE_PROBES_H

#include "assemble/problem.h"

/* One value for each probe, in one launch and one wait for every 32. It needs a loaded source. */
bool problem_probe(struct problem *problem, const struct solution *solution,
                   const struct probe *probes, int count, double *values, struct error *error);

#endif
