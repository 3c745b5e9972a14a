/* The caller's arrays that set-up has built into the operator, and that may change in place. */
#ifndef API_BORROWED_H
#define API_BORROWED_H

#include "backend.h"
#include "settings/settings.h"

/* The fingerprint of this rank's arrays of coefficients, transfers and regions' shapes; 0 if there
 * are none. The settings are resolved and have been set up on `backend`, which is entered. It
 * allocates nothing and is not collective. */
uint64_t operator_fingerprint(const struct settings *settings, struct backend *backend);

#endif
