/* When each time step ends. Times are computed from the step's number, so no rounding gathers. */
#ifndef STUDY_SCHEDULE_H
#define STUDY_SCHEDULE_H

#include <stdint.h>

struct schedule {
    double step;
    /* After `first` steps the time is `start`. Both are 0 unless the steps have changed mid-run. */
    int64_t first;
    double start;
    /* Step number `last` is `last_step` long, and lands on `end`. INT64_MAX if there is no end. */
    int64_t last;
    double last_step, end;
};

/* `end` is 0 if there is none. */
struct schedule schedule_make(double step, int64_t first, double start, double end);

/* The schedule for a run that has reached `time` in `steps`, and goes on with this step and end. It
 * keeps the old one's times if it can. */
struct schedule schedule_continue(const struct schedule *old, int64_t steps, double time,
                                  double step, double end);

/* The time after so many steps, and the length of the step that follows. */
double schedule_time(const struct schedule *schedule, int64_t steps);
double schedule_next_step(const struct schedule *schedule, int64_t steps);

#endif
