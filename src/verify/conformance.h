/* Holds a strategy to its contract: the reference's bits, written in the box and nowhere else. */
#ifndef VERIFY_CONFORMANCE_H
#define VERIFY_CONFORMANCE_H

#include "verify/trial.h"

struct conformance {
    struct backend *backend;
    const poisson_strategy *strategy;
    struct notes failures; /* Takes the first fault of each failed trial, and the whole case. */
    int passed, failed, declined;
};

/* Runs the strategy's trials, and goes on past those that fail. It returns false only if it cannot
 * go on, because memory ran out or the back end failed. */
bool conformance_run(struct conformance *check, enum trial_effort effort, struct error *error);

#endif
