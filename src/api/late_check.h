/* Reading large arrays on the host takes a third as long as a GPU's solve. So where they have not
 * changed before, a solve begins on trust, and the host looks at them while it waits for the GPU.
 */
#ifndef API_LATE_CHECK_H
#define API_LATE_CHECK_H

#include "api/simulation.h"

/* Whether the next whole solve from the first guess leaves no trace but its field, and follows a
 * short one. */
bool late_check_serves(const poisson_simulation *simulation);

/* Both do nothing unless `work.late.wanted` is set, which the second clears. The first gives the
 * watcher for the run, which ends one on changed arrays before the caller hears of it. The second
 * returns whether they have changed. */
struct watcher late_check_begin(poisson_simulation *simulation);
bool late_check_end(struct workspace *work);

#endif
