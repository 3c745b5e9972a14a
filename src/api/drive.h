/* Runs a study: tells the caller its progress, and pauses it at the iterations that outputs need.
 */
#ifndef API_DRIVE_H
#define API_DRIVE_H

#include "api/outputs.h"

struct watcher {
    poisson_progress_callback callback; /* May be NULL. */
    void *context;
    double seconds;
};

/* Takes `count` iterations, or goes TO_THE_END, and writes the outputs that fall due on the way.
 * After a failure, a study that is `intact` has been stopped and saved. Collective. */
bool drive(struct study *study, int64_t count, const struct watcher *watcher,
           struct outputs *outputs, struct error *error);

#endif
