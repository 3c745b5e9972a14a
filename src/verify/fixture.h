/* The arrays of a trial. Each lies on the back end, and has a twin on the host that holds what it
 * ought to. */
#ifndef VERIFY_FIXTURE_H
#define VERIFY_FIXTURE_H

#include "verify/trial.h"

enum twin_role {
    TWIN_OUT,
    TWIN_COARSE,
    TWIN_IN,
    TWIN_SOURCE,
    TWIN_STEP,
    TWIN_FACE_X,
    TWIN_FACE_Y,
    TWIN_FACE_Z,
    TWIN_SHIFT,
    TWIN_SCRATCH,
    TWIN_PARTIALS,
    TWIN_STOP,
    TWINS
};

/* Fills guard bands, and what a pass is to write. In either precision it makes a NaN. */
enum { UNWRITTEN_BYTE = 0xff };

struct twin {
    char *expected, *actual; /* On the host and on the back end; NULL if the array is absent. */
    size_t bytes;            /* Guard bands included. */
    size_t origin;           /* The bytes before point (0, 0, 0). */
};

struct fixture {
    const struct trial *trial;
    struct backend *backend, *host;
    poisson_layout layout, coarse_layout;
    struct twin twins[TWINS];
};

/* Completes a fixture that has its first three members, and copies its arrays to the back end.
 * Release it even after a failure. */
bool fixture_fill(struct fixture *fixture, const poisson_offer *offer, struct error *error);
void fixture_release(struct fixture *fixture);

/* The trial's pass and transfer, on the arrays of the host or on those of the back end. */
poisson_pass fixture_pass(const struct fixture *fixture, bool on_host);
poisson_transfer fixture_transfer(const struct fixture *fixture, bool on_host);

#endif
