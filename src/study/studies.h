/* The list of studies. */
#ifndef STUDY_STUDIES_H
#define STUDY_STUDIES_H

#include "study/study.h"

/* The study of this name, which must be there. */
const struct study_type *study_find(const char *name, bool has_step);

/* What `auto` may have chosen for a run. Each is 0 if it has none. */
struct study_choices {
    const struct method *method;
    const struct study_type *type; /* Of steps in time. */
    double step;
};

/* Reads them from a text of study_identify(). */
struct study_choices study_identified(const char *identity);

#endif
