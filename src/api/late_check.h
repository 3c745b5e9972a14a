/* Reading large arrays on the host takes a third as long as a GPU's solve. So where they have not
 * changed before, a solve begins on trust, and the host looks at them while it waits for the GPU.
 */
#ifndef API_LATE_CHECK_H
#define API_LATE_CHECK_H

#include "api/simulation.h"

/* Whether the next whole solve from the first guess is short, and leaves no trace but its field. */
bool late_check_serves(const poisson_simulation *simulation);

/* Both do nothing unless `work->late.wanted` is set, which the second clears. It returns whether
 * the arrays have changed. */
void late_check_begin(struct workspace *work);
bool late_check_fails(struct workspace *work);

#endif
