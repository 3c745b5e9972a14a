#include "solve/jacobi/forecast.h"

#include <math.h>

#include "solve/jacobi/jacobi.h"

double sweeps_to_reach(struct sample earlier, struct sample later, double target) {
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

double forecast_update(struct forecast *forecast, struct sample latest, double target) {
    if (latest.iteration - forecast->newer.iteration > latest.iteration / 8) {
        forecast->older = forecast->newer;
        forecast->newer = latest;
    }
    const double left = sweeps_to_reach(forecast->older, latest, target);
    return isfinite(left) ? left : NAN;
}

/* A sweep takes weight * eigenvalue / diagonal off a mode. The smoothest has half a wave between
 * two held sides and a quarter beside one; with none anywhere, half a wave along the longest axis.
 */
double jacobi_expected_sweeps(int dimensions, const int unknowns[3], const double spacing[3],
                              const int held[3], double weight, double tolerance) {
    double diagonal = 0, eigenvalue = 0, without_sides = HUGE_VAL;
    for (int axis = 0; axis < dimensions; axis++) {
        const double face = pow(spacing[0] / spacing[axis], 2);
        const double half_wave = M_PI / (unknowns[axis] + 1.0);
        diagonal += 2 * face;
        eigenvalue += 4 * face * pow(sin(held[axis] * half_wave / 4), 2);
        without_sides = fmin(without_sides, 4 * face * pow(sin(half_wave / 2), 2));
    }
    const double loss = weight * (eigenvalue > 0 ? eigenvalue : without_sides) / diagonal;
    return fmax(1, log(tolerance) / log1p(-fmin(loss, 1)));
}
