/* Keys as setters name them: "solver.method", "boundary.x_min.flux", "regions.core.value". */
#ifndef SETTINGS_PATH_H
#define SETTINGS_PATH_H

#include "settings/assign.h"

enum { LONGEST_PATH = 5 }; /* The root, regions, one region, its value, the file of that. */

struct path {
    struct target steps[LONGEST_PATH]; /* From the root to the key. */
    int count;
};

/* With an `assignment`, a region that does not exist yet is added. Without, the path is for reading
 * alone, and a side that is not named stands for `all`. */
bool path_find(const struct settings *settings, struct assignment *assignment, const char *key,
               struct location location, struct path *path, struct error *error);

static inline const struct target *path_end(const struct path *path) {
    return &path->steps[path->count - 1];
}

#endif
