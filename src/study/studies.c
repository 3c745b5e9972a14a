#include "study/studies.h"

#include <string.h>

/* A study is a file that defines `const struct study_type NAME_study`, and one line here. */
#define FOR_EACH_STUDY(X)                                                                          \
    X(steady)                                                                                      \
    X(explicit)                                                                                    \
    X(backward_euler)                                                                              \
    X(crank_nicolson)

#define DECLARE(name) extern const struct study_type name##_study;
FOR_EACH_STUDY(DECLARE)

#define ROW(name) &name##_study,
static const struct study_type *const studies[] = {FOR_EACH_STUDY(ROW) NULL};

const struct study_type *study_find(const char *name) {
    const struct study_type *const *study = studies;
    while (*study && strcmp((*study)->name, name) != 0)
        study++;
    return *study;
}
