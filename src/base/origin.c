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

__attribute__((format(printf, 3, 0))) static void
compose(struct error *error, const struct origin *origin, const char *format, va_list arguments) {
    c_vsnprintf(error->message, sizeof error->message, format, arguments);
    error->code = POISSON_ERROR_INPUT;
    origin_prefix(error, origin);
}

void origin_error(struct error *error, const struct origin *origin, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, origin, format, arguments);
    va_end(arguments);
}

void origin_note(const struct notes *notes, const struct origin *origin, const char *format, ...) {
    struct error remark;
    va_list arguments;
    va_start(arguments, format);
    compose(&remark, origin, format, arguments);
    va_end(arguments);
    note(notes, "%s", remark.message);
}
