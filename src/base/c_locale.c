/* Asking for the "C" locale allocates nothing, so it cannot fail, and takes no lock. */
#include "base/c_locale.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

int c_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t previous = uselocale(plain);
    const int length = vsnprintf(text, size, format, arguments);
    uselocale(previous);
    freelocale(plain);
    return length;
}

int c_snprintf(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = c_vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}

double c_strtod(const char *text, char **end) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const double number = strtod_l(text, end, plain);
    freelocale(plain);
    return number;
}
