/* How many sweeps Jacobi's method still needs. */
#ifndef SOLVE_JACOBI_FORECAST_H
#define SOLVE_JACOBI_FORECAST_H

#include <stdint.h>

struct norm_sample {
    int64_t iteration;
    double norm; /* NaN if there is none. */
};

/* The sweeps after `later` that reach `target`, if the norm keeps falling as it did since
 * `earlier`. Infinite if it did not fall; NaN if the samples cannot tell. The rate of a steadily
 * falling norm only ever slows, so this is then a lower bound. */
double sweeps_to_reach(struct norm_sample earlier, struct norm_sample later, double target);

/* Follows a run, and forgets all but about its last quarter. */
struct forecast {
    struct norm_sample older, newer;
};

struct forecast forecast_begin(void);
/* Takes the latest sample, and returns the sweeps left; NaN if there is no telling. */
double forecast_update(struct forecast *forecast, struct norm_sample latest, double target);

#endif
