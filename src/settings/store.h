/* Keys that hold one plain value or a list of them. A failure leaves the old value. */
#ifndef SETTINGS_STORE_H
#define SETTINGS_STORE_H

#include "settings/convert.h"

bool store_plain(const struct target *target, const struct conversion *conversion,
                 const struct value *value);

/* Frees what a key of any type holds, and leaves it zero and not given. */
void release(const struct target *target);

#endif
