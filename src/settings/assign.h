/* Gives a value to a key of any type, by a walk over the table.
 *
 * The value is first read into empty storage, where it may fail. Only then is it moved into the
 * settings, which cannot fail. So a failure changes nothing. */
#ifndef SETTINGS_ASSIGN_H
#define SETTINGS_ASSIGN_H

#include "settings/document.h"
#include "settings/table.h"

/* One file, or one call of a setter. With neither text nor value, it restores the default. */
struct assignment {
    struct settings *settings;
    const char *text; /* A setter's, in which a string needs no quotes and a list no brackets. */
    const struct value *value;
    struct error *error;
};

/* Assigns to the key with that dotted name inside `target`; or, if `key` is NULL, to `target`. */
bool assign(const struct assignment *assignment, const struct target *target, const char *key);

/* Frees what a key holds. */
void release(const struct target *target);

#endif
