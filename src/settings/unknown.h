/* The message for a key that does not exist, with the one that was likely meant. */
#ifndef SETTINGS_UNKNOWN_H
#define SETTINGS_UNKNOWN_H

#include "settings/document.h"
#include "settings/table.h"

/* `length` bytes of `name` are no member of `parent`. Returns false. */
bool refuse_unknown_key(const struct target *parent, const char *name, size_t length,
                        struct location location, struct error *error);

#endif
