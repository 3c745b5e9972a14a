/* Whole solves whose answers are known in closed form. They find what a strategy and the reference
 * would get wrong together. */
#ifndef VERIFY_ANSWERS_H
#define VERIFY_ANSWERS_H

#include "base/error.h"
#include "poisson_strategy.h"
#include "poisson_verify.h"

/* `added` says that the strategy is no built-in. Each failure goes to `failures`. */
poisson_tally check_known_answers(const poisson_strategy *strategy, bool added,
                                  const struct notes *failures);

#endif
