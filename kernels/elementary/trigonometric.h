/* The circular functions and their inverses.
 *
 * An angle is reduced to k pi / 2 + r with |r| <= pi / 4: by three parts of pi / 2 while it is
 * moderate, and beyond that by the digits of 2 / pi that matter (Payne and Hanek, "Radian reduction
 * for trigonometric functions", 1983). The inverses all come from the angle of a point, which
 * symmetry and atan(t) = pi / 4 + atan((t - 1) / (t + 1)) bring below pi / 8.
 */
#ifndef KERNELS_ELEMENTARY_TRIGONOMETRIC_H
#define KERNELS_ELEMENTARY_TRIGONOMETRIC_H

#include "elementary/coefficients.h"
#include "elementary/pair.h"

#define MODERATE_ANGLE 0x1p30

struct angle {
    uint64_t quarters; /* Only k mod 4 counts. */
    struct pair rest;
};

POISSON_INLINE struct angle moderate_angle(double x) {
    const double shifted = fma(x, M_2_PI, ROUNDING_SHIFT), k = shifted - ROUNDING_SHIFT;
    const struct pair second = exact_product(k, -HALF_PI_LOW);
    const struct pair rest = exact_sum(fma(k, -HALF_PI_HIGH, x), second.high);
    const struct angle angle = {
        bits_of_double(shifted),
        ordered_sum(rest.high, fma(k, -HALF_PI_LOWER, rest.low + second.low))};
    return angle;
}

/* The upper half of a product of 128 bits. */
POISSON_INLINE uint64_t product_overflow(uint64_t a, uint64_t b) {
    const uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    const uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint32_t)middle) >> 32);
}

/* The 64 bits of 2 / pi that start with the one worth 2^-place. */
POISSON_INLINE uint64_t digits_of_two_over_pi(int place) {
    static const uint64_t words[] = {TWO_OVER_PI_WORDS};
    const int word = (place + 63) / 64, shift = (place + 63) % 64;
    return words[word] << shift | words[word + 1] >> 1 >> (63 - shift);
}

/* With |x| = m 2^e, the digits before place e - 1 add only whole turns. */
OUT_OF_LINE struct angle large_angle(double x) {
    const uint64_t bits = bits_of_double(fabs(x)), hidden = (uint64_t)1 << 52;
    const uint64_t m = bits % hidden + hidden;
    const int place = (int)(bits >> 52) - 1076;
    const uint64_t second = digits_of_two_over_pi(place + 64);
    const uint64_t carried = product_overflow(m, digits_of_two_over_pi(place + 128));
    const uint64_t low = m * second + carried;
    /* Two bits of quarters and then the fraction, plus a half so that it rounds to nearest. */
    const uint64_t high = m * digits_of_two_over_pi(place) + product_overflow(m, second) +
                          (low < carried) + ((uint64_t)1 << 61);
    const struct pair fraction = pair_sum(
        exact_sum((double)(high << 2 >> 32) * 0x1p-32 - 0.5, (double)(high << 34 >> 34) * 0x1p-62),
        exact_sum((double)(low >> 32) * 0x1p-94, (double)(uint32_t)low * 0x1p-126));
    const struct pair rest = pair_product(fraction, pair_of(HALF_PI_HIGH, HALF_PI_LOW));
    const struct angle angle = {x < 0 ? 0 - (high >> 62) : high >> 62,
                                pair_scaled(rest, x < 0 ? -1 : 1)};
    return angle;
}

POISSON_INLINE struct angle angle_of(double x) {
    return fabs(x) > MODERATE_ANGLE && fabs(x) < HUGE_VAL ? large_angle(x) : moderate_angle(x);
}

/* The sine of an angle plus some quarter turns. */
POISSON_INLINE struct pair sine_of(struct angle angle, unsigned more_quarters) {
    const double sine_series[] = {SIN_SERIES}, cosine_series[] = {COS_SERIES};
    const uint64_t quarters = angle.quarters + more_quarters;
    const double r = angle.rest.high, low = angle.rest.low;
    const struct pair square = exact_product(r, r);
    const double z = square.high;
    const struct pair head = ordered_sum(1, -0.5 * z);
    const double sine_tail =
        fma(fma(r, z, r * square.low), POLYNOMIAL(z, sine_series), low * head.high);
    const double cosine_tail =
        fma(z * z, POLYNOMIAL(z, cosine_series), fma(-r, low, fma(-0.5, square.low, head.low)));
    /* The bits become signs of doubles, since vectors cannot mix them with narrower truths. */
    const bool odd = double_of_bits(quarters << 63 | bits_of_double(1)) < 0;
    const double sign = double_of_bits(quarters >> 1 << 63 | bits_of_double(1));
    return pair_scaled(ordered_sum(odd ? head.high : r, odd ? cosine_tail : sine_tail), sign);
}

/* These three take the reduction of x, so that a loop over moderate angles has no branch. */
POISSON_INLINE double elementary_sin(double x, struct angle angle) {
    const double value = sine_of(angle, 0).high;
    return x == 0 ? x : value;
}

POISSON_INLINE double elementary_cos(struct angle angle) {
    return sine_of(angle, 1).high;
}

POISSON_INLINE double elementary_tan(double x, struct angle angle) {
    const double value = pair_rounded(pair_quotient(sine_of(angle, 0), sine_of(angle, 1)));
    return x == 0 ? x : value;
}

/* The angle of the point (x, y), or of (-x, y) if `left`. Both are at least 0, and the larger is
 * far from overflow and underflow. */
POISSON_INLINE double angle_to(struct pair y, struct pair x, bool left) {
    const double series[] = {ATAN_SERIES};
    const bool steep = y.high > x.high;
    const struct pair less = pair_choice(steep, x, y), more = pair_choice(steep, y, x);
    const bool turned = less.high > (M_SQRT2 - 1) * more.high;
    const struct pair t = pair_quotient(pair_choice(turned, pair_difference(less, more), less),
                                        pair_choice(turned, pair_sum(less, more), more));
    const double z = t.high * t.high;
    const struct pair rest =
        pair_of(t.high, fma(t.high * z, POLYNOMIAL(z, series), fma(-z, t.low, t.low)));
    const double flat_quarters = turned ? 0.5 : 0, mirror = left ? -1 : 1;
    const double right_quarters = steep ? 1 - flat_quarters : flat_quarters;
    const double quarters = left ? 2 - right_quarters : right_quarters;
    return pair_sum(pair_product(pair_of(quarters, 0), pair_of(HALF_PI_HIGH, HALF_PI_LOW)),
                    pair_scaled(rest, steep ? -mirror : mirror))
        .high;
}

POISSON_INLINE double elementary_atan2(double y, double x) {
    const double larger = fabs(x) > fabs(y) ? fabs(x) : fabs(y);
    const double scale = larger == HUGE_VAL ? 0
                         : larger > 0x1p900 ? 0x1p-200
                         : larger < 1       ? 0x1p200
                                            : 1;
    const double up = fabs(y) == HUGE_VAL ? 1 : fabs(y) * scale;
    const double along = fabs(x) == HUGE_VAL ? 1 : fabs(x) * scale;
    const struct pair not_both_zero = pair_of(up + along == 0 ? 1 : along, 0);
    return copysign(angle_to(pair_of(up, 0), not_both_zero, copysign(1.0, x) < 0), y);
}

POISSON_INLINE double elementary_atan(double x) {
    return copysign(angle_to(pair_of(clamped(fabs(x), 0, 0x1p100), 0), pair_of(1, 0), false), x);
}

/* sqrt(1 - x^2). */
POISSON_INLINE struct pair other_leg(double x) {
    return pair_root(pair_difference(pair_of(1, 0), exact_product(x, x)));
}

POISSON_INLINE double elementary_asin(double x) {
    return copysign(angle_to(pair_of(fabs(x), 0), other_leg(x), false), x);
}

POISSON_INLINE double elementary_acos(double x) {
    return angle_to(other_leg(x), pair_of(fabs(x), 0), x < 0);
}

#endif
