/* The list of studies. */
#ifndef STUDY_STUDIES_H
#define STUDY_STUDIES_H

#include "study/study.h"

/* The study of this name, which must be there. */
const struct study_type *study_find(const char *name);

#endif
