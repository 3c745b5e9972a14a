/* Checks a field's samples, and stores them. A refusal names the first bad point. */
#ifndef ASSEMBLE_FIELD_CHECK_H
#define ASSEMBLE_FIELD_CHECK_H

#include "assemble/field_stream.h"

enum demand {
    DEMAND_FINITE,
    DEMAND_STORABLE, /* Finite in the working precision. */
    DEMAND_POSITIVE,
    DEMAND_NOT_NEGATIVE
};

enum { EVERY_POINT = -1 };

struct intake {
    struct sampling sampling;
    enum demand demand;
    int region;       /* Only this label's points are looked at: 0 for those of no region. */
    poisson_box kept; /* The points that are stored and that count toward the extremes. */
    struct view to;   /* May be absent. */
};

/* Joins what it kept into `extremes`, unless that is NULL. Not collective, nor are the others. */
bool intake_run(const struct problem *problem, const struct intake *intake,
                struct extremes *extremes, struct error *error);

/* The check alone. */
bool intake_check(const struct problem *problem, const struct sampling *sampling, int region,
                  struct error *error);

/* Whether the field is one good value everywhere, so that there is nothing to store or to run. */
bool intake_is_number(const struct problem *problem, const struct intake *intake, double *value);

#endif
