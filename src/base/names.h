/* A list of strings that owns them. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/error.h"

struct names {
    char **items;
    int count;
};

/* The list's own copy of `name`, which is added unless it is there. It lasts as long as the list.
 */
const char *names_keep(struct names *names, const char *name, struct error *error);

void names_clear(struct names *names);

#endif
