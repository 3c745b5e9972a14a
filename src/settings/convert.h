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

/* Checks a value and stores it in a key that is all zeros, and is no group, list or file. If there
 * are `formulas`, a number may name parameters: its text goes there and into the target's origin.
 */
bool convert(struct target *target, const struct value *value, struct names *formulas,
             struct error *error);

/* Works out a field or numbers whose formulas have names. Raises `*changed` if they differ. */
bool convert_again(const struct target *target, const struct formula_scope *scope, bool *changed,
                   struct error *error);

static inline bool names_parameters(const struct origin *origin) {
    return origin->formulas[0] || origin->formulas[1] || origin->formulas[2];
}

#endif
