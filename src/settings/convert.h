/* From a value as written to a number, a word or a name, or to a message that says why not. */
#ifndef SETTINGS_CONVERT_H
#define SETTINGS_CONVERT_H

#include "base/text.h"
#include "settings/document.h"
#include "settings/table.h"

/* The key that is being given a value. */
struct conversion {
    const struct setting *setting;
    struct origin origin;
    struct error *error;
};

#define REFUSE(conversion, ...)                                                                    \
    FAIL_SETTING((conversion)->error, &(conversion)->origin, __VA_ARGS__)

/* What a key takes, as "a whole number from 1 to 32". */
struct phrase expectation(const struct setting *setting);

/* Says what the value is, and what the key takes instead. Returns false. */
bool refuse_value(const struct conversion *conversion, const struct value *value);

/* Whether the text is one plain number, which may then be NaN if it does not fit a double. */
bool is_literal(const char *text, double *number);

/* The value of a formula without variables. */
bool constant_value(const struct formula *formula, double *number, struct error *error);

/* Checks that a number is finite, in the key's range, and whole if the key counts something. */
bool check_number(const struct conversion *conversion, double number);

/* A literal or a constant formula, checked likewise. */
bool convert_number(const struct conversion *conversion, const struct value *value, double *number);

/* A list of `fewest` to `most` of them. Returns how many; or 0 for a failure. */
int convert_numbers(const struct conversion *conversion, const struct value *value, int fewest,
                    int most, double *numbers);

bool convert_word(const struct conversion *conversion, const struct value *value, int *index);
bool convert_flag(const struct conversion *conversion, const struct value *value, bool *flag);

/* A name or a path, to be freed with free(); or NULL. */
char *convert_text(const struct conversion *conversion, const struct value *value);

#endif
