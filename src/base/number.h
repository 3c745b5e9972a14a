/* The one way to print a number and the one way to read it, the same in every locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/text.h"

/* The longest is -1.2345678901234567e-308. */
enum { NUMBER_MAX_LENGTH = 24 };

/* As "%.15g" if that reads back as the same bits, else with 16 or 17 digits. Checkpoints hold this
 * text and compare it, so it must never change. */
struct phrase number_phrase(double number);

/* Whether all `length` bytes are one number, which is then rounded to the nearest double. It may
 * have a sign, a decimal point or comma, and an exponent as C or Fortran writes it: 1.5e3, 1,5D+03,
 * 0.15-100. "nan" and "inf" count as numbers. */
bool number_parse(const char *text, size_t length, double *number);

/* The length of the unsigned number with a decimal point at `text`, such as 1.5e3 or 1d-6; or 0. */
size_t number_length(const char *text);

/* Its value; NaN if it is too large for a double, or so small that it would become 0. */
double number_value(const char *text, size_t length);

#endif
