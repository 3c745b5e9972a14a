/* Time steps, explicit or implicit, as a method whose iterations are the steps.
 *
 * Between calls the source is loaded for the time reached. Functions that take an error are
 * collective, and have agreed on their failure.
 */
#ifndef STUDY_STEPPER_H
#define STUDY_STEPPER_H

#include "solve/norms.h"
#include "solve/solver.h"
#include "study/schedule.h"

struct stepper {
    /* Set by the caller, who may change them between calls. */
    struct schedule schedule;
    int64_t limit;               /* The run completes at this step, or at the schedule's last. */
    struct progress within_step; /* Asked during an implicit step, which an interruption drops. */

    struct solver *solver;
    enum time_scheme scheme;
    double step; /* The problem's own, which only a last step falls short of. */

    bool intact; /* After a failed run: field, count and source are those of the last good step. */

    /* Explicit steps. */
    struct norms norms;

    /* Implicit steps, whose solver holds the increment and its right-hand side. */
    struct array field, source;
    struct run increment;     /* The solve of the latest step, finished or not. */
    int64_t inner_iterations; /* Of all steps. */
};

/* What stepper_open() allocates on the back end. */
size_t stepper_bytes(const struct solver *solver);

/* Takes an open solver, which must outlive the stepper. */
bool stepper_open(struct stepper *stepper, struct solver *solver, struct error *error);
/* Takes a stepper that is zeroed or half open, and leaves it zeroed. */
void stepper_close(struct stepper *stepper);

/* Begins a run from the loaded field and source. `run->stopping` is for each implicit step. */
bool stepper_start(struct stepper *stepper, struct run *run, struct error *error);

/* Steps until the run stops or has `until` steps. If an implicit step fails, the run stops with its
 * status, and field and count stay those of the step before. */
bool stepper_run(struct stepper *stepper, struct run *run, int64_t until, struct error *error);

/* The step at which the run completes. */
int64_t stepper_last(const struct stepper *stepper);

/* For the schemes: the same as stepper_run(), with `until` within the limits. */
bool explicit_run(struct stepper *stepper, struct run *run, int64_t until, struct error *error);
bool implicit_run(struct stepper *stepper, struct run *run, int64_t until, struct error *error);

/* For the schemes: fits matrix and method to the step that follows so many. */
bool stepper_fit(struct stepper *stepper, int64_t steps, struct error *error);
/* For the schemes: brings the source to the end of the step that follows so many. If the data are
 * refused at that time, it goes back to the step's start. */
bool stepper_load_end(struct stepper *stepper, struct array source, int64_t steps,
                      struct error *error);
/* For the schemes: reports progress between steps, and returns whether any rank wants to stop. */
bool stepper_is_interrupted(const struct stepper *stepper, const struct run *run);

#endif
