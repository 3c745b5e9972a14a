/* From a name to its key, or to a message with the key that was likely meant. */
#ifndef SETTINGS_LOOKUP_H
#define SETTINGS_LOOKUP_H

#include "base/limits.h"
#include "settings/table.h"

/* The first name of a setter's key, such as "regions.core.value" or "regions[0].where". */
struct key_step {
    char name[LIMIT_NAME_BYTES + 2]; /* One that is too long stays too long. */
    bool is_index;
    const char *rest; /* NULL after the last. */
};

struct key_step first_step(const char *key);

/* The index of the item that a step names. For an unknown name it is the list's count. */
int lookup_index(const struct target *list, const struct key_step *step);

/* Replace `target` by its member of that name; or by the member or item that a step names. */
bool lookup_member(struct target *target, const char *name, struct error *error);
bool lookup_step(struct target *target, const struct key_step *step, struct error *error);

#endif
