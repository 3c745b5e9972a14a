/* Watches what float32 loses of the increments of time steps. In float64 it does nothing. */
#ifndef STUDY_ROUNDING_H
#define STUDY_ROUNDING_H

#include "study/study.h"

/* Starts at the present time and field. */
bool rounding_begin(struct study *study, struct error *error);

/* Books the time since the last call as steps of this length with this increment; or, if it is
 * absent, with that of an explicit step. */
bool rounding_watch(struct study *study, struct array increment, double step, struct error *error);

/* The step, at most `until`, at which explicit steps must pause to be watched, because the data are
 * about to change. */
int64_t rounding_next_look(const struct study *study, int64_t until);

/* Whether the loss is more than `time.tolerance` allows. */
bool rounding_has_frozen(const struct study *study);
void rounding_explain(const struct study *study, char *text, size_t size);

#endif
