/* One step of TR-BDF2, for a study whose state is `struct stages` and whose matrix fits the step.
 */
#ifndef STUDY_TR_BDF2_H
#define STUDY_TR_BDF2_H

#include "study/study.h"

#define TR_BDF2_THETA (1 - M_SQRT1_2)

/* Takes the data at times from `span.start` to `span.end`, and those that jump as their means over
 * `means`. If stages_solved(), the increment is in the solver's `current`, and the source is that
 * of the span's end. */
bool tr_bdf2_increment(struct study *study, struct span span, struct span means,
                       struct error *error);

/* Follows that. It moves the increment to the stages' `work`, and solves for the step's error. */
bool tr_bdf2_estimate(struct study *study, struct error *error);

#endif
