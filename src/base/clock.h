#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <time.h>

/* Wall time from an arbitrary start. It never steps back. */
static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
