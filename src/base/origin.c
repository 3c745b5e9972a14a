#include "base/origin.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/c_locale.h"

void origin_prefix(struct error *error, const struct origin *origin) {
    if (origin->key[0])
        error_prefix(error, "%s: ", origin->key);
    if (origin->place && origin->line > 0)
        error_prefix(error, "%s:%d: ", origin->place, origin->line);
    else if (origin->place)
        error_prefix(error, "%s: ", origin->place);
}

void origin_note(const struct notes *notes, const struct origin *origin, const char *format, ...) {
    struct error remark;
    va_list arguments;
    va_start(arguments, format);
    c_vsnprintf(remark.message, sizeof remark.message, format, arguments);
    va_end(arguments);
    origin_prefix(&remark, origin);
    note(notes, "%s", remark.message);
}
