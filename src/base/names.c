#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const char *names_keep(struct names *names, const char *name, struct error *error) {
    for (int i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return names->items[i];
    char **items = realloc(names->items, ((size_t)names->count + 1) * sizeof *items);
    if (!items) {
        error_set(error, POISSON_ERROR_MACHINE, "out of memory; free some");
        return NULL;
    }
    names->items = items;
    items[names->count] = text_copy(name, strlen(name), error);
    return items[names->count] ? items[names->count++] : NULL;
}

void names_clear(struct names *names) {
    for (int i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (struct names){0};
}
