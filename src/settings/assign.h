/* Gives a value to a key of any type. Sides, fields and lists are replaced whole or not at all; a
 * group such as `solver` keeps the members that the value does not name. */
#ifndef SETTINGS_ASSIGN_H
#define SETTINGS_ASSIGN_H

#include "settings/document.h"
#include "settings/table.h"

/* One file, or one call of a setter. */
struct assignment {
    struct settings *settings;
    struct error *error;
    bool ends_run; /* Whether it has given `time.steps` or `time.end`. */
};

bool assign(struct assignment *assignment, const struct target *target, const struct value *value);

/* The same from a setter's text, in which a string needs no quotes and a list no brackets. */
bool assign_text(struct assignment *assignment, const struct target *target, const char *text,
                 struct location location);

/* Restores the default. */
bool assign_default(struct assignment *assignment, const struct target *target);

/* Records that a key, or one inside it, was given. */
void mark_given(struct settings *settings, const struct target *target, struct location location);

/* Sets the type that a side's keys imply, unless it was given. */
void infer_side_type(struct side *side);

/* Adds a region with no keys but its name, which may be NULL. */
bool append_region(struct assignment *assignment, const char *name, struct location location);

#endif
