/* When explicit steps are cheaper than chosen ones, and as right at the end. */
#ifndef STUDY_SHORT_RUN_H
#define STUDY_SHORT_RUN_H

#include "model/model.h"

/* The longest explicit step that keeps the error at `end` within the promise of the tolerance, for
 * data that do not use t. */
double short_run_step(double end, double tolerance);

/* Whether the model's numbers show that few enough such steps will do. */
bool is_short_run(const struct model *model, double end, double tolerance);

#endif
