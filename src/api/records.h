/* The records behind `output.history`.
 *
 * A record needs a pause, so only the first thousand iterations all get one. After that the count
 * keeps three digits: every tenth iteration up to 10,000, every hundredth up to 100,000, and so on.
 * Multiples of `output.every`, output times and the last iteration are recorded too.
 */
#ifndef API_RECORDS_H
#define API_RECORDS_H

#include "io/history.h"
#include "settings/settings.h"
#include "study/study.h"

/* The next iteration, from `now` on, that the history lacks. */
int64_t next_record(const struct history *history, const struct settings *settings, int64_t now);

/* Records the present iteration, if that is due or the run has stopped. Collective. */
bool record_if_due(struct history *history, const struct settings *settings,
                   const struct study *study, double seconds, struct error *error);

#endif
