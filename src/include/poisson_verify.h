/* Checks that strategies give right results on this machine, as `poisson verify` does. */
#ifndef POISSON_VERIFY_H
#define POISSON_VERIFY_H

#include "poisson.h"

#ifdef __cplusplus
extern "C" {
#endif

/** How many cases of one kind a strategy got right. */
typedef struct poisson_tally {
    int passed;
    int failed;
    int declined; /**< Cases that the strategy's query refused, with a reason. */
} poisson_tally;

/** What was found of one strategy on one back end. It lasts until the callback returns. */
typedef struct poisson_verdict {
    const char *strategy;
    poisson_backend backend;
    const char *device;      /**< The processor's name; NULL if the strategy cannot run here. */
    const char *unavailable; /**< Why it cannot; else NULL. */
    poisson_tally passes;    /**< Single passes, against the reference bit for bit. */
    poisson_tally answers;   /**< Whole solves, against known answers. */
    const char *failure;     /**< The first one, with the first wrong point; NULL if none. */
} poisson_verdict;

/** Receives the verdicts in turn. It must not call the library on this simulation. */
typedef void (*poisson_verdict_callback)(void *context, const poisson_verdict *verdict);

/** Checks the strategies that were registered or loaded, or the built-ins if there are none. It
 * takes a few seconds, uses the current CUDA device, and leaves settings and results as they are.
 *
 * Fails with POISSON_ERROR_MACHINE if a case failed, or if none of the strategies can run here.
 * `callback` may be NULL. */
poisson_code poisson_verify(poisson_simulation *simulation, poisson_verdict_callback callback,
                            void *context);

#ifdef __cplusplus
}
#endif

#endif
