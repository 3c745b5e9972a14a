/* Numbers of twice a double's precision, as unevaluated sums of two doubles (Dekker, "A
 * floating-point technique for extending the available precision", 1971), and what else the
 * elementary functions share.
 *
 * Those functions use only operations that IEEE 754 defines to the bit, so the CPU and the GPU
 * agree, as their own libraries do not. They choose by `?:` between finished values, so that loops
 * over them vectorise.
 */
#ifndef KERNELS_ELEMENTARY_PAIR_H
#define KERNELS_ELEMENTARY_PAIR_H

#include <math.h>
#include <string.h>

#include "poisson_strategy.h"

/* For a long function of both back ends, of which a file should hold one copy. */
#ifdef __CUDACC__
#define OUT_OF_LINE [[maybe_unused]] static __host__ __device__ __noinline__
#elif defined(__clang__)
#define OUT_OF_LINE static __attribute__((noinline, unused))
#else
#define OUT_OF_LINE static __attribute__((noinline, noclone, unused))
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define UNROLLED_FULLY _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED_FULLY
#else
#define UNROLLED_FULLY _Pragma("GCC unroll 32")
#endif

POISSON_INLINE uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

POISSON_INLINE double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A sum with this is rounded to a whole number, which its lowest bits then hold. */
#define ROUNDING_SHIFT 0x1.8p52

/* The whole number nearest to a b, which must be below 2^51. */
POISSON_INLINE double nearest_whole(double a, double b) {
    return fma(a, b, ROUNDING_SHIFT) - ROUNDING_SHIFT;
}

/* For a whole k from -1022 to 1023. */
POISSON_INLINE double power_of_two(double k) {
    return double_of_bits(bits_of_double(k + (ROUNDING_SHIFT + 1023)) << 52);
}

/* For twice that range. */
POISSON_INLINE double times_power_of_two(double value, double k) {
    const double half = nearest_whole(k, 0.5);
    return value * power_of_two(half) * power_of_two(k - half);
}

/* Keeps a NaN. */
POISSON_INLINE double clamped(double value, double least, double greatest) {
    const double raised = value < least ? least : value;
    return raised > greatest ? greatest : raised;
}

POISSON_INLINE double horner(double x, const double *terms, int count) {
    double sum = terms[count - 1];
    UNROLLED_FULLY
    for (int i = count - 2; i >= 0; i--)
        sum = fma(sum, x, terms[i]);
    return sum;
}

#define POLYNOMIAL(x, terms) horner(x, terms, (int)(sizeof(terms) / sizeof *(terms)))

struct pair {
    double high, low;
};

POISSON_INLINE struct pair pair_of(double high, double low) {
    const struct pair pair = {high, low};
    return pair;
}

POISSON_INLINE double pair_rounded(struct pair a) {
    return a.high + a.low;
}

POISSON_INLINE struct pair pair_choice(bool first, struct pair a, struct pair b) {
    return pair_of(first ? a.high : b.high, first ? a.low : b.low);
}

/* Exact if the factor is a power of two, of either sign. */
POISSON_INLINE struct pair pair_scaled(struct pair a, double factor) {
    return pair_of(a.high * factor, a.low * factor);
}

/* Exact if a is 0 or no smaller than b in size. */
POISSON_INLINE struct pair ordered_sum(double a, double b) {
    const double sum = a + b;
    return pair_of(sum, b - (sum - a));
}

POISSON_INLINE struct pair exact_sum(double a, double b) {
    const double sum = a + b, from_b = sum - a;
    return pair_of(sum, (a - (sum - from_b)) + (b - from_b));
}

POISSON_INLINE struct pair exact_product(double a, double b) {
    const double product = a * b;
    return pair_of(product, fma(a, b, -product));
}

POISSON_INLINE struct pair pair_sum(struct pair a, struct pair b) {
    const struct pair sum = exact_sum(a.high, b.high);
    return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

POISSON_INLINE struct pair pair_difference(struct pair a, struct pair b) {
    return pair_sum(a, pair_of(-b.high, -b.low));
}

POISSON_INLINE struct pair pair_product(struct pair a, struct pair b) {
    const struct pair product = exact_product(a.high, b.high);
    return pair_of(product.high, fma(a.high, b.low, fma(a.low, b.high, product.low)));
}

/* 1 / b must not overflow. */
POISSON_INLINE struct pair pair_quotient(struct pair a, struct pair b) {
    const double inverse = 1 / b.high, quotient = a.high * inverse;
    const double rest = fma(-quotient, b.low, fma(-quotient, b.high, a.high) + a.low);
    return pair_of(quotient, rest * inverse);
}

POISSON_INLINE struct pair pair_root(struct pair a) {
    const double root = sqrt(a.high);
    const double correction = (fma(-root, root, a.high) + a.low) / (2 * root);
    return pair_of(root, root == 0 ? 0 : correction);
}

#endif
