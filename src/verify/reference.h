/* What a pass must compute, done in the plainest way on arrays of the host. */
#ifndef VERIFY_REFERENCE_H
#define VERIFY_REFERENCE_H

#include "array.h"

/* The points within `reach` of a box that lie between the sides and can be read. */
poisson_box reach_around(const poisson_layout *layout, poisson_box box, int reach);

/* Each writes what the strategy's entry of that name does, but gives the measure, or the sum of
 * `source * out`, whole. `host` is a CPU back end that has been entered. */
bool reference_relax(struct backend *host, const poisson_pass *pass, double *measured,
                     struct error *error);
bool reference_descend(struct backend *host, const poisson_pass *pass,
                       const poisson_transfer *coarse, struct error *error);
bool reference_ascend(struct backend *host, const poisson_pass *pass,
                      const poisson_transfer *coarse, double *sum, struct error *error);

#endif
