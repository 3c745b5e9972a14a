#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/text/number.h"

/* Every double can be written exactly in fewer. */
enum { MAX_DIGITS = 1100, MAX_EXPONENT = 100000 };

/* Without a decimal mark, strtod reads it the same in every locale. */
struct plain_number {
    char digits[MAX_DIGITS + 32];
    int count, exponent;
};

static bool is_digit(const char *at, const char *end) {
    return at < end && *at >= '0' && *at <= '9';
}

static bool take_sign(const char **at, const char *end) {
    if (*at == end || (**at != '-' && **at != '+'))
        return false;
    return *(*at)++ == '-';
}

static int take_digits(const char **at, const char *end, struct plain_number *number) {
    const char *start = *at;
    const char *stop = start;
    while (is_digit(stop, end))
        stop++;
    const int count = (int)(stop - start);
    memcpy(number->digits + number->count, start, (size_t)count);
    number->count += count;
    *at = stop;
    return count;
}

static bool take_exponent(const char *at, const char *end, struct plain_number *number) {
    const bool marked = *at == 'e' || *at == 'E' || *at == 'd' || *at == 'D';
    /* Fortran drops the letter before three digits: 0.1234-100. */
    const bool implied = number->exponent < 0 && end - at == 4 && (*at == '-' || *at == '+');
    if (!marked && !implied)
        return false;
    at += marked;
    const bool negative = take_sign(&at, end);
    if (at == end)
        return false;
    int exponent = 0;
    for (; is_digit(at, end); at++)
        if (exponent < MAX_EXPONENT)
            exponent = 10 * exponent + (*at - '0');
    number->exponent += negative ? -exponent : exponent;
    return at == end;
}

static double convert(struct plain_number *number) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const int size = abs(number->exponent);
    if (number->count <= 15 && size <= 15) {
        /* Both operands are exact, so the result is rounded correctly. */
        int64_t whole = 0;
        for (int i = 0; i < number->count; i++)
            whole = 10 * whole + (number->digits[i] - '0');
        return number->exponent < 0 ? (double)whole / powers[size] : (double)whole * powers[size];
    }
    char *end = stpcpy(number->digits + number->count, number->exponent < 0 ? "e-" : "e");
    *number_put_count(end, (uint64_t)size) = '\0';
    return strtod(number->digits, NULL);
}

static bool is_word(const char *at, const char *end, const char *word) {
    return (size_t)(end - at) == strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

static bool parse_unsigned(const char *at, const char *end, bool converts, double *size) {
    const char *start = at;
    struct plain_number number;
    number.count = number.exponent = 0;
    take_digits(&at, end, &number);
    if (at < end && (*at == '.' || *at == ',')) {
        at++;
        number.exponent = -take_digits(&at, end, &number);
    }
    if (number.count == 0) {
        *size = is_word(start, end, "nan") ? NAN : INFINITY;
        return isnan(*size) || is_word(start, end, "inf") || is_word(start, end, "infinity");
    }
    if (at < end && !take_exponent(at, end, &number))
        return false;
    *size = converts ? convert(&number) : 0;
    return true;
}

bool number_parse(const char *text, size_t length, double *value) {
    const char *end = text + length;
    const bool negative = take_sign(&text, end);
    double size = 0;
    if (length > MAX_DIGITS || !parse_unsigned(text, end, value != NULL, &size))
        return false;
    if (value)
        *value = negative ? -size : size;
    return true;
}
