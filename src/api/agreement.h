/* Ranks that share a simulation must have been given the same problem. */
#ifndef API_AGREEMENT_H
#define API_AGREEMENT_H

#include "parallel/comm.h"
#include "settings/settings.h"

/* Collective, for resolved settings. If any rank has a change, all ranks get its CHANGED_ bits, so
 * that they redo the same work, and the first key whose meaning differs from rank 0's is refused.
 * Ranks may differ in kernel.device, kernel.threads, the values in arrays, the way to an input
 * file, and the directory of an output. */
bool agree_on_settings(struct settings *settings, const struct comm *comm, struct error *error);

#endif
