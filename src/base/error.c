#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_locale.h"

void error_set(struct error *error, poisson_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    c_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
}

void error_prefix(struct error *error, const char *format, ...) {
    const struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    c_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->message);
    const int room = (int)(sizeof error->message - used - 1);
    snprintf(error->message + used, (size_t)room + 1, "%.*s", room, cause.message);
}

void *allocate(size_t count, size_t size, struct error *error) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        error_set(error, POISSON_ERROR_MACHINE,
                  "out of memory: %.3g MB more are needed; free some, or use a smaller grid",
                  1e-6 * (double)count * (double)size);
    return memory;
}

void note(const struct notes *notes, const char *format, ...) {
    if (!notes || !notes->receive)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    c_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    notes->receive(notes->context, text);
}
