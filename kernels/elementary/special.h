/* The error function, and Bessel's functions of orders 0 and 1.
 *
 * Away from 0, erfc(x) is exp(-x^2) / (1 + 2 x) times a function that hardly varies. Beyond 8,
 *
 *     J_n(x) = sqrt(2 / (pi x)) (P cos(c) - Q sin(c)),   c = x - (2 n + 1) pi / 4,
 *
 * which is Hankel's form. The error of J_n is small against its amplitude, not against its value
 * beside a zero.
 */
#ifndef KERNELS_ELEMENTARY_SPECIAL_H
#define KERNELS_ELEMENTARY_SPECIAL_H

#include "elementary/exponential.h"
#include "elementary/trigonometric.h"

/* erf(x) / x - 1, for |x| <= 1. */
POISSON_INLINE double erf_excess(double x) {
    const double series[] = {ERF_SERIES};
    return POLYNOMIAL(x * x, series);
}

/* erfc(|x|), for |x| >= 1 / 2. */
POISSON_INLINE double erfc_tail(double x) {
    const double series[] = {ERFC_SERIES};
    const double size = clamped(fabs(x), 0, 28);
    const struct exponential e = exponential_of(exact_product(size, -size));
    const struct pair slow = ordered_sum(1.25, POLYNOMIAL((size - 4) / (size + 4), series));
    const struct pair value =
        pair_quotient(pair_product(exponential_fraction(e), slow), exact_sum(1, 2 * size));
    return times_power_of_two(pair_rounded(value), e.k);
}

POISSON_INLINE double elementary_erf(double x) {
    const double inner = fma(x, erf_excess(x), x), outer = copysign(1 - erfc_tail(x), x);
    return fabs(x) < 1 ? inner : outer;
}

POISSON_INLINE double elementary_erfc(double x) {
    const struct pair head = exact_sum(1, -x);
    const double inner = head.high + fma(-x, erf_excess(x), head.low), tail = erfc_tail(x);
    const double outer = x < 0 ? 2 - tail : tail;
    return fabs(x) < 0.5 ? inner : outer;
}

/* For x >= 8, from P - 1 and x Q. */
POISSON_INLINE double hankel_form(int order, double x, double p_excess, double x_q) {
    const struct angle angle = angle_of(x);
    const struct pair sine = sine_of(angle, 0), cosine = sine_of(angle, 1);
    const double sum = pair_sum(sine, cosine).high, difference = pair_difference(sine, cosine).high;
    const double with_p = order ? difference : sum, with_q = order ? sum : -difference;
    const double wave = with_p + fma(p_excess, with_p, x_q / x * with_q);
    return x == HUGE_VAL ? 0 : wave * (M_2_SQRTPI / 2) / sqrt(x);
}

POISSON_INLINE double elementary_j0(double x) {
    const double near[] = {J0_NEAR_SERIES}, about_3[] = {J0_ABOUT_3_SERIES},
                 about_5[] = {J0_ABOUT_5_SERIES}, about_7[] = {J0_ABOUT_7_SERIES},
                 p[] = {J0_P_SERIES}, q[] = {J0_Q_SERIES};
    const double size = fabs(x), square = x * x;
    return size < 2   ? fma(square * square, POLYNOMIAL(square, near), fma(-0.25 * x, x, 1.0))
           : size < 4 ? POLYNOMIAL(size - 3, about_3)
           : size < 6 ? POLYNOMIAL(size - 5, about_5)
           : size < 8 ? POLYNOMIAL(size - 7, about_7)
                      : hankel_form(0, size, POLYNOMIAL(1 / square, p), POLYNOMIAL(1 / square, q));
}

POISSON_INLINE double elementary_j1(double x) {
    const double near[] = {J1_NEAR_SERIES}, about_3[] = {J1_ABOUT_3_SERIES},
                 about_5[] = {J1_ABOUT_5_SERIES}, about_7[] = {J1_ABOUT_7_SERIES},
                 p[] = {J1_P_SERIES}, q[] = {J1_Q_SERIES};
    const double size = fabs(x), square = x * x;
    const double value =
        size < 2   ? fma(size * square, POLYNOMIAL(square, near), 0.5 * size)
        : size < 4 ? POLYNOMIAL(size - 3, about_3)
        : size < 6 ? POLYNOMIAL(size - 5, about_5)
        : size < 8 ? POLYNOMIAL(size - 7, about_7)
                   : hankel_form(1, size, POLYNOMIAL(1 / square, p), POLYNOMIAL(1 / square, q));
    return copysign(1.0, x) * value;
}

#endif
