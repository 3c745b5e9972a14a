/* Reads, changes and lists the settings.
 *
 * Create, read a file and set keys in any order, then resolve. The members may be read, and
 * pointers in them kept, from a successful settings_resolve() until the next change.
 */
#ifndef SETTINGS_SETTINGS_H
#define SETTINGS_SETTINGS_H

#include "settings/values.h"

/* Every key at its default. */
struct settings *settings_create(struct error *error);
void settings_free(struct settings *settings);

/* These two set the keys that the text names. A failure changes nothing, here and in setters. */
bool settings_read_file(struct settings *settings, const char *path, struct error *error);
/* `name` stands for the file in messages, and inputs are relative to its directory. */
bool settings_read_text(struct settings *settings, const char *name, const char *text, size_t size,
                        struct error *error);

/* Sets one key from text as `--set` takes it: "per_row", "[64, 4]", "sin(x)", "{ type = ... }".
 * Keys nest: "boundary.x_min.type", "regions.core.value", "regions[0].where". A NULL value restores
 * the default. `place` starts messages, such as "--set", and may be NULL. */
bool settings_set(struct settings *settings, const char *place, const char *key, const char *value,
                  struct error *error);

/* Sets a key to one number, or to a list of them, with no rounding. */
bool settings_set_numbers(struct settings *settings, const char *key, const double *values,
                          size_t count, struct error *error);

/* Makes a field FIELD_ARRAY. Like setting a number, it allocates nothing but a new region. */
bool settings_set_array(struct settings *settings, const char *key, const poisson_array *array,
                        struct error *error);

/* A key's value as text that settings_set() takes; empty if it has none. It needs no resolving.
 * Free it with free(). */
char *settings_get(const struct settings *settings, const char *key, struct error *error);

/* Fills in what depends on other keys, and checks all that needs no field's values. It may be
 * called again after more changes. It is cheap and allocates nothing, unless a table, a parameter
 * or a formula that names one has been set. */
bool settings_resolve(struct settings *settings, const struct notes *notes, struct error *error);

/* The resolved settings as a .cfg file that means the same. Free it with free(). */
char *settings_describe(const struct settings *settings, struct error *error);

/* Calls `visit` for each field of the equation, the sides in use and the regions, until it returns
 * false. Returns whether none did. */
bool settings_each_field(const struct settings *settings,
                         bool (*visit)(const struct field *field, void *context), void *context);

/* The word for the present value of a key that takes one of a few: "multigrid", "float32". */
const char *settings_word(const struct settings *settings, enum key key);

#endif
