/* From a value as written to numbers, a word, a name or a formula, or to a message that says why.
 */
#ifndef SETTINGS_CONVERT_H
#define SETTINGS_CONVERT_H

#include "base/text.h"
#include "settings/document.h"
#include "settings/table.h"

/* What a key takes, as "a whole number from 1 to 32". */
struct phrase expectation(const struct setting *setting);

/* Says what the value is, and what the key takes instead. Returns false. */
bool refuse_value(const struct target *target, const struct value *value, struct error *error);

/* Checks a value and stores it in a key that is all zeros, and is no group, list or file. */
bool convert(const struct target *target, const struct value *value, struct error *error);

#endif
