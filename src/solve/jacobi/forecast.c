#include "solve/jacobi/forecast.h"

#include <math.h>

double sweeps_to_reach(struct norm_sample earlier, struct norm_sample later, double target) {
    if (later.iteration <= earlier.iteration || isnan(earlier.norm) || isnan(later.norm))
        return NAN;
    if (later.norm <= target)
        return 0;
    if (later.norm >= earlier.norm || target == 0)
        return HUGE_VAL;
    const double sweeps = (double)(later.iteration - earlier.iteration);
    return sweeps * (log(later.norm) - log(target)) / log(earlier.norm / later.norm);
}

struct forecast forecast_begin(void) {
    return (struct forecast){{0, NAN}, {0, NAN}};
}

double forecast_update(struct forecast *forecast, struct norm_sample latest, double target) {
    if (latest.iteration - forecast->newer.iteration > latest.iteration / 8) {
        forecast->older = forecast->newer;
        forecast->newer = latest;
    }
    const double left = sweeps_to_reach(forecast->older, latest, target);
    return isfinite(left) ? left : NAN;
}
