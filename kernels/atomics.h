/* Whole numbers that several threads of one operation change. Nothing else is ordered by these
 * calls, and a read may give any value that the number has had since the operation began. */
#ifndef KERNELS_ATOMICS_H
#define KERNELS_ATOMICS_H

#include "poisson_strategy.h"

/* NOLINTBEGIN(readability-non-const-parameter): the check does not see what the built-ins write. */

POISSON_INLINE uint32_t shared_read(const uint32_t *number) {
#ifdef __CUDA_ARCH__
    return *number; /* From the nearest cache, so that a popular number is no bottleneck. */
#else
    return __atomic_load_n(number, __ATOMIC_RELAXED);
#endif
}

POISSON_INLINE void shared_write(uint32_t *number, uint32_t value) {
#ifdef __CUDA_ARCH__
    *number = value;
#else
    __atomic_store_n(number, value, __ATOMIC_RELAXED);
#endif
}

/* Writes `value` if the number is `expected`, and returns what it was. */
POISSON_INLINE uint32_t shared_replace(uint32_t *number, uint32_t expected, uint32_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(number, expected, value);
#else
    __atomic_compare_exchange_n(number, &expected, value, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return expected;
#endif
}

/* Modulo 2^64. Returns what the number was. */
POISSON_INLINE uint64_t shared_add(uint64_t *number, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicAdd((unsigned long long *)number, (unsigned long long)value);
#else
    return __atomic_fetch_add(number, value, __ATOMIC_RELAXED);
#endif
}

/* Makes the number at least `value`. */
POISSON_INLINE void shared_raise(uint64_t *number, uint64_t value) {
#ifdef __CUDA_ARCH__
    if (*number < value)
        atomicMax((unsigned long long *)number, (unsigned long long)value);
#else
    uint64_t seen = __atomic_load_n(number, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(number, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* NOLINTEND(readability-non-const-parameter) */

#endif
