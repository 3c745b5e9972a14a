/* Hashing, for fingerprints and for pseudo-random data: SplitMix64, after Steele, Lea and Flood
 * (OOPSLA 2014). */
#ifndef KERNELS_SCRAMBLE_H
#define KERNELS_SCRAMBLE_H

#include "poisson_strategy.h"

/* The finaliser of SplitMix64. Checkpoints hold fingerprints made with it, so it cannot change. */
POISSON_INLINE uint64_t scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* What SplitMix64 draws after `key` earlier draws. */
POISSON_INLINE uint64_t random_bits(uint64_t key) {
    return scramble((key + 1) * 0x9e3779b97f4a7c15U);
}

POISSON_INLINE double random_between(uint64_t key, double low, double high) {
    return low + (high - low) * 0x1p-53 * (double)(random_bits(key) >> 11);
}

#endif
