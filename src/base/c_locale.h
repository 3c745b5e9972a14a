/* The C library's conversions as in the "C" locale. The host program may have chosen a decimal
 * comma, which no file or setting of ours takes: print every %g, %f and %e through these. */
#ifndef BASE_C_LOCALE_H
#define BASE_C_LOCALE_H

#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((format(printf, 3, 4))) int c_snprintf(char *text, size_t size, const char *format,
                                                     ...);
__attribute__((format(printf, 3, 0))) int c_vsnprintf(char *text, size_t size, const char *format,
                                                      va_list arguments);
double c_strtod(const char *text, char **end);

#ifdef __cplusplus
}
#endif

#endif
