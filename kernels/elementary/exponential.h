/* The exponential, the logarithm and the functions that follow from them.
 *
 *     exp(x) = 2^k exp(r),              r = x - k ln 2,         |r| <= ln(2) / 2
 *     log(x) = k ln 2 + 2 atanh(s),     s = (f - 1) / (f + 1),  x = 2^k f,  1 / 2 <= f^2 < 2
 *
 * The leading terms of both series are summed in pairs. That leaves bits to spare for the powers
 * and the hyperbolic functions, and makes results such as 10^2 and log2(8) exact. Zeros, infinities
 * and NaN give what they give in C.
 */
#ifndef KERNELS_ELEMENTARY_EXPONENTIAL_H
#define KERNELS_ELEMENTARY_EXPONENTIAL_H

#include "elementary/coefficients.h"
#include "elementary/pair.h"

/* Beyond it, every exponential is 0 or infinite. */
#define EXP_RANGE 760.0

/* The value 2^k (1 + excess). */
struct exponential {
    double k;
    struct pair excess;
};

POISSON_INLINE struct exponential exponential_of(struct pair x) {
    const double series[] = {EXP_SERIES};
    const double k = nearest_whole(x.high, LOG2_E_HIGH);
    const double r = fma(k, -LN2_HIGH, x.high), r_low = fma(k, -LN2_LOW, x.low);
    const double half = 0.5 * r, head = fma(half, r, r);
    const double tail = fma(r * r * r, POLYNOMIAL(r, series), fma(half, r, r - head));
    const struct exponential result = {k, {head, tail + fma(r_low, head + tail, r_low)}};
    return result;
}

/* 1 + excess. */
POISSON_INLINE struct pair exponential_fraction(struct exponential e) {
    const struct pair sum = ordered_sum(1, e.excess.high);
    return ordered_sum(sum.high, sum.low + e.excess.low);
}

POISSON_INLINE double exp_of_pair(struct pair x) {
    const struct exponential e = exponential_of(
        pair_of(clamped(x.high, -EXP_RANGE, EXP_RANGE), fabs(x.high) < EXP_RANGE ? x.low : 0));
    return times_power_of_two(exponential_fraction(e).high, e.k);
}

POISSON_INLINE double elementary_exp(double x) {
    return exp_of_pair(pair_of(x, 0));
}

/* (exp(x) - 1) / 2^k. */
POISSON_INLINE struct pair exponential_less_one(struct exponential e) {
    return pair_sum(exact_sum(1, -power_of_two(-clamped(e.k, -200, 200))), e.excess);
}

POISSON_INLINE double elementary_expm1(double x) {
    const struct exponential e = exponential_of(pair_of(clamped(x, -50, EXP_RANGE), 0));
    return copysign(times_power_of_two(exponential_less_one(e).high, e.k), x);
}

/* (exp(|x|) + sign exp(-|x|)) / 2. */
POISSON_INLINE double hyperbolic(double x, double sign) {
    const struct exponential e = exponential_of(pair_of(clamped(fabs(x), 0, EXP_RANGE), 0));
    const struct pair rising = exponential_fraction(e);
    const double weight = sign * power_of_two(-2 * clamped(e.k, 0, 200));
    const struct pair falling = pair_quotient(pair_of(weight, 0), rising);
    return times_power_of_two(pair_sum(rising, falling).high, e.k - 1);
}

/* Below it, x + c x^3 rounds to x for the series here. */
#define LINEAR_RANGE 0x1p-27

POISSON_INLINE double elementary_sinh(double x) {
    const double value = copysign(hyperbolic(x, -1), x);
    return fabs(x) < LINEAR_RANGE ? x : value;
}

POISSON_INLINE double elementary_cosh(double x) {
    return hyperbolic(x, 1);
}

POISSON_INLINE double elementary_tanh(double x) {
    const struct exponential e = exponential_of(pair_of(2 * clamped(fabs(x), 0, 25), 0));
    const struct pair above = pair_scaled(exponential_less_one(e), power_of_two(e.k));
    return copysign(pair_rounded(pair_quotient(above, pair_sum(above, pair_of(2, 0)))), x);
}

/* For a finite x above 0. */
POISSON_INLINE struct pair logarithm_of(double x) {
    const double series[] = {LOG_SERIES};
    const bool tiny = x < 0x1p-1000;
    const uint64_t bits = bits_of_double(x * (tiny ? 0x1p100 : 1)), one = bits_of_double(1);
    const uint64_t biased = (bits + (one - bits_of_double(M_SQRT1_2))) >> 52;
    const double f = double_of_bits(bits + one - (biased << 52));
    const double k = double_of_bits(bits_of_double(ROUNDING_SHIFT) + biased) -
                     (ROUNDING_SHIFT + 1023) - (tiny ? 100 : 0);

    const struct pair s = pair_quotient(pair_of(f - 1, 0), ordered_sum(1, f));
    const struct pair square = pair_product(s, s), cube = pair_product(square, s);
    const double z = pair_rounded(square);
    const struct pair factor =
        ordered_sum(2 * THIRD_HIGH, fma(z, POLYNOMIAL(z, series), 2 * THIRD_LOW));
    const struct pair rest = pair_product(cube, factor), sum = ordered_sum(2 * s.high, rest.high);
    return pair_sum(pair_product(pair_of(k, 0), pair_of(LN2_HIGH, LN2_LOW)),
                    pair_of(sum.high, sum.low + fma(2.0, s.low, rest.low)));
}

POISSON_INLINE struct pair logarithm_of_pair(struct pair x) {
    const double ratio = x.low / x.high;
    return pair_sum(logarithm_of(x.high), pair_of(ratio, -0.5 * ratio * ratio));
}

/* `value` if x is finite and above 0, and else the logarithm's limit. */
POISSON_INLINE double logarithm_or_limit(double x, double value) {
    const double at_most_zero = x == 0 ? -HUGE_VAL : (double)NAN;
    const double above_zero = x == HUGE_VAL ? x : value;
    return x > 0 ? above_zero : at_most_zero;
}

POISSON_INLINE double elementary_log(double x) {
    return logarithm_or_limit(x, logarithm_of(x).high);
}

POISSON_INLINE double elementary_log2(double x) {
    const struct pair value = pair_product(logarithm_of(x), pair_of(LOG2_E_HIGH, LOG2_E_LOW));
    return logarithm_or_limit(x, pair_rounded(value));
}

POISSON_INLINE double elementary_log10(double x) {
    const struct pair value = pair_product(logarithm_of(x), pair_of(LOG10_E_HIGH, LOG10_E_LOW));
    return logarithm_or_limit(x, pair_rounded(value));
}

POISSON_INLINE double elementary_log1p(double x) {
    const struct pair sum = exact_sum(1, x);
    return copysign(logarithm_or_limit(sum.high, logarithm_of_pair(sum).high), x);
}

/* log(x + sqrt(x^2 + sign)), for x >= 0. For a large x that is log(x) + ln 2. */
POISSON_INLINE double inverse_hyperbolic(double x, double sign) {
    const bool large = x > 0x1p40;
    const struct pair root = pair_root(pair_sum(exact_product(x, x), pair_of(sign, 0)));
    const struct pair sum = pair_choice(large, pair_of(x, 0), pair_sum(pair_of(x, 0), root));
    const struct pair doubling = pair_scaled(pair_of(LN2_HIGH, LN2_LOW), large ? 1 : 0);
    return logarithm_or_limit(sum.high, pair_sum(logarithm_of_pair(sum), doubling).high);
}

POISSON_INLINE double elementary_asinh(double x) {
    const double value = copysign(inverse_hyperbolic(fabs(x), 1), x);
    return fabs(x) < LINEAR_RANGE ? x : value;
}

POISSON_INLINE double elementary_acosh(double x) {
    const double value = inverse_hyperbolic(x, -1);
    return x < 1 ? (double)NAN : value;
}

POISSON_INLINE double elementary_atanh(double x) {
    const double size = fabs(x);
    const struct pair ratio = pair_quotient(exact_sum(1, size), exact_sum(1, -size));
    const double twice = logarithm_or_limit(ratio.high, logarithm_of_pair(ratio).high);
    const double value = copysign(size == 1 ? HUGE_VAL : 0.5 * twice, x);
    return size < LINEAR_RANGE ? x : value;
}

POISSON_INLINE bool is_odd(double whole) {
    return trunc(0.5 * whole) != 0.5 * whole;
}

POISSON_INLINE double elementary_pow(double x, double y) {
    const double size = fabs(x);
    const struct pair logarithm = logarithm_of(size);
    const struct pair exponent = pair_product(
        pair_of(logarithm_or_limit(size, logarithm.high), logarithm.low), pair_of(y, 0));
    const double value = exp_of_pair(exponent);
    const double magnitude = y == 0 ? 1 : size == 1 ? 1 : value;
    const double of_whole = is_odd(y) ? copysign(magnitude, x) : magnitude;
    const double of_negative = x == -HUGE_VAL ? value : (double)NAN;
    const double of_fraction = x < 0 ? of_negative : magnitude;
    return trunc(y) == y ? of_whole : of_fraction;
}

POISSON_INLINE double elementary_cbrt(double x) {
    const double size = fabs(x);
    const double root =
        exp_of_pair(pair_product(logarithm_of(size), pair_of(THIRD_HIGH, THIRD_LOW)));
    const double finite = size == 0 ? 0 : root;
    return copysign(size < HUGE_VAL ? finite : size, x);
}

/* All but always the nearest double, so that a point on a circle lies on it. */
POISSON_INLINE double elementary_hypot(double x, double y) {
    const double larger = fabs(x) > fabs(y) ? fabs(x) : fabs(y);
    const double k = larger > 0x1p300 ? 600 : larger < 0x1p-300 ? -700 : 0;
    const double a = x * power_of_two(-k), b = y * power_of_two(-k);
    const struct pair root = pair_root(pair_sum(exact_product(a, a), exact_product(b, b)));
    const double value = pair_rounded(root) * power_of_two(k);
    return fabs(x) == HUGE_VAL ? HUGE_VAL : fabs(y) == HUGE_VAL ? HUGE_VAL : value;
}

#endif
