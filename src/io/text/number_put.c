/* printf would take ten times as long, and give needless digits. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/number.h"

__extension__ typedef unsigned __int128 uint128;

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* A significand, two more bits and this power of five fit in 128 bits. */
enum { MAX_SCALE = 31 };

static uint128 power_of_five(int exponent) {
    uint128 power = 1;
    for (uint128 square = 5; exponent; exponent /= 2, square *= square)
        if (exponent % 2)
            power *= square;
    return power;
}

/* Scales the interval of numbers that round to `value` until it holds an integer, in exact
 * arithmetic, and then drops digits for as long as it still holds one. False if out of range. */
static bool shortest_decimal(double value, struct decimal *decimal) {
    int binary = 0;
    const uint64_t significand = (uint64_t)(frexp(value, &binary) * 0x1p53);
    const int scale = 16 - (int)floor((binary - 1) * 0.30102999566398120);
    const int shift = 55 - binary - scale;
    if (scale < 0 || scale > MAX_SCALE || shift < 1)
        return false;
    const uint128 quarter = power_of_five(scale); /* Of the gap to the next double. */
    const uint128 exact = quarter * significand * 4;
    const bool gap_halves = significand == UINT64_C(1) << 52;
    uint64_t below = (uint64_t)((exact - (gap_halves ? 1 : 2) * quarter) >> shift);
    uint64_t highest = (uint64_t)((exact + 2 * quarter - 1) >> shift);
    uint64_t halves = (uint64_t)(exact >> (shift - 1));
    decimal->exponent = -scale;
    for (; highest / 10 > below / 10; decimal->exponent++) {
        highest /= 10;
        below /= 10;
        halves /= 10;
    }
    const uint64_t nearest = (halves + 1) / 2;
    decimal->digits = nearest <= below ? below + 1 : nearest;
    return decimal->digits <= highest;
}

static struct decimal decimal_by_printf(double value) {
    char text[64];
    snprintf(text, sizeof text, "%.14e", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.16e", value);
    struct decimal decimal = {0, 1};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9') {
            decimal.digits = 10 * decimal.digits + (uint64_t)(*at - '0');
            decimal.exponent--;
        }
    decimal.exponent += (int)strtol(at + 1, NULL, 10);
    for (; decimal.digits % 10 == 0; decimal.exponent++)
        decimal.digits /= 10;
    return decimal;
}

char *number_put_count(char *text, uint64_t count) {
    char digits[20];
    char *first = digits + sizeof digits;
    do {
        *--first = (char)('0' + count % 10);
        count /= 10;
    } while (count);
    return mempcpy(text, first, (size_t)(digits + sizeof digits - first));
}

static char *put_zeros(char *text, int count) {
    memset(text, '0', (size_t)count);
    return text + count;
}

/* With the point after `whole` of the digits. */
static char *put_positional(char *text, const char *digits, int count, int whole) {
    if (whole >= count)
        return put_zeros(mempcpy(text, digits, (size_t)count), whole - count);
    if (whole <= 0)
        return mempcpy(put_zeros(stpcpy(text, "0."), -whole), digits, (size_t)count);
    text = mempcpy(text, digits, (size_t)whole);
    *text++ = '.';
    return mempcpy(text, digits + whole, (size_t)(count - whole));
}

static char *put_decimal(char *text, struct decimal decimal) {
    char digits[20];
    const int count = (int)(number_put_count(digits, decimal.digits) - digits);
    const int leading = count - 1 + decimal.exponent;
    if (leading >= -4 && leading < 16)
        return put_positional(text, digits, count, leading + 1);
    text = stpcpy(put_positional(text, digits, count, 1), leading < 0 ? "e-" : "e+");
    return number_put_count(put_zeros(text, abs(leading) < 10), (uint64_t)abs(leading));
}

char *number_put(char *text, double value) {
    if (isnan(value))
        return mempcpy(text, "nan", 3);
    if (signbit(value))
        *text++ = '-';
    if (isinf(value))
        return mempcpy(text, "inf", 3);
    if (value == 0)
        return put_zeros(text, 1);
    struct decimal decimal;
    if (!shortest_decimal(fabs(value), &decimal))
        decimal = decimal_by_printf(fabs(value));
    return put_decimal(text, decimal);
}

struct number_text number_text(double value) {
    struct number_text result;
    *number_put(result.text, value) = '\0';
    return result;
}
