/* Numbers as text, the same in every locale. */
#ifndef IO_TEXT_NUMBER_H
#define IO_TEXT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The longest is -1.2345678901234567e-308. */
enum { NUMBER_MAX_LENGTH = 24 };

/* Each returns the end of what it wrote, and adds no NUL. A double gets the fewest digits that read
 * back as the same bits; below 1e-15 and above 1e16, at times one more. */
char *number_put(char *text, double value);
char *number_put_count(char *text, uint64_t count);

/* For printing in place: printf("%s", number_text(value).text). */
struct number_text {
    char text[NUMBER_MAX_LENGTH + 1];
};
struct number_text number_text(double value);

/* Whether the whole text is one number, with a decimal point or comma, and an exponent after e or
 * Fortran's d. "nan" and "inf" count as numbers. With a NULL `value` it only checks, and faster. */
bool number_parse(const char *text, size_t length, double *value);

#endif
