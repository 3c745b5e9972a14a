/* The caller's arrays, which may change in place between calls. */
#ifndef API_BORROWED_H
#define API_BORROWED_H

#include "assemble/problem.h"

/* The fingerprint of this rank's arrays of coefficients, transfers and regions' shapes that lie in
 * `memory`; 0 if there are none. On the host it is that of one slice of so many. The back end is
 * entered. It allocates nothing and is not collective. */
uint64_t operator_fingerprint(const struct problem *problem, poisson_backend memory, int slice,
                              int slices);

/* Whether the source or the data of a side or a region are such arrays. */
bool data_are_borrowed(const struct model *model);

#endif
