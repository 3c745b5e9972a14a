/* The caller's arrays, which may change in place between calls. */
#ifndef API_BORROWED_H
#define API_BORROWED_H

#include "fingerprint.h"
#include "model/model.h"

/* The fingerprint of this rank's arrays of coefficients, transfers and regions' shapes; 0 if there
 * are none. The model has been set up on the back end of `fingerprint`, which is empty. It
 * allocates nothing and is not collective. */
uint64_t operator_fingerprint(const struct model *model, struct array_fingerprint fingerprint);

/* Whether the source or the data of a side or a region are such arrays. */
bool data_are_borrowed(const struct model *model);

#endif
