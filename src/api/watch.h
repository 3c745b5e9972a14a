/* Listens to a method's progress: tells the caller, and asks for a pause when one is wanted. */
#ifndef API_WATCH_H
#define API_WATCH_H

#include "api/simulation.h"

struct watch {
    poisson_simulation *simulation;
    int64_t limit;
    double next_call;
    bool cancelled; /* By this rank's callback. */
    double next_checkpoint;
    int64_t checkpointed; /* The iteration of the latest checkpoint, or of the start. */
};

/* Becomes the listener of the simulation's run, which ends at `limit` at the latest. */
void watch_start(struct watch *watch, poisson_simulation *simulation, int64_t limit);
void watch_stop(const struct watch *watch);

struct wishes {
    bool cancel, checkpoint;
};

/* While the method is not running: what any rank wants done. Collective. */
struct wishes watch_wishes(struct watch *watch);
void watch_plan_checkpoint(struct watch *watch);

#endif
