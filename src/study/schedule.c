#include "study/schedule.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

static double regular_time(const struct schedule *schedule, int64_t steps) {
    return schedule->start + (double)(steps - schedule->first) * schedule->step;
}

struct schedule schedule_make(double step, int64_t first, double start, double end) {
    struct schedule schedule = {.step = step,
                                .first = first,
                                .start = start,
                                .last = INT64_MAX,
                                .last_step = step,
                                .end = fmax(end, start)};
    /* 0.3 / 0.1 is three whole steps, not two and nearly one, nor three and a sliver. */
    const double slack = 4 * DBL_EPSILON * end;
    const double count = fmax(ceil((end - start - slack) / step), end > start ? 1 : 0);
    if (end == 0 || count > 0x1p62)
        return schedule;
    schedule.last = first + (int64_t)count;
    const double left = end - regular_time(&schedule, schedule.last - 1);
    if (count > 0 && left < step - slack)
        schedule.last_step = left;
    return schedule;
}

struct schedule schedule_continue(const struct schedule *old, int64_t steps, double time,
                                  double step, double end) {
    const bool on_time = fabs(regular_time(old, steps) - time) <= 4 * DBL_EPSILON * time;
    if (step == old->step && on_time && (end == 0 || end > time))
        return schedule_make(step, old->first, old->start, end);
    return schedule_make(step, steps, time, end);
}

double schedule_time(const struct schedule *schedule, int64_t steps) {
    return steps == schedule->last ? schedule->end : regular_time(schedule, steps);
}

double schedule_next_step(const struct schedule *schedule, int64_t steps) {
    return steps + 1 == schedule->last ? schedule->last_step : schedule->step;
}
