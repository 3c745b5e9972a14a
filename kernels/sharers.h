/* On a GPU some neighbouring threads may share an item, so that their loads coalesce or are in
 * flight together. There are 2^shift of them, and at most a warp. On the CPU there is one. */
#ifndef KERNELS_SHARERS_H
#define KERNELS_SHARERS_H

#include "array.h"

struct sharing {
    int items, shift;
};

/* Threads that only fill up a warp repeat the last item. One sharer of each item `writes`. */
struct sharer {
    int item, rank, count;
    bool writes;
};

static inline struct sharing sharing_of(const struct backend *backend, int items, int shift) {
    const struct sharing sharing = {items, backend->device.backend == POISSON_CUDA ? shift : 0};
    return sharing;
}

/* The length along x of the operation's box. */
static inline int sharing_threads(struct sharing sharing) {
    const int warp = sharing.shift ? 32 : 1;
    return warp * (int)divide_up((int64_t)sharing.items << sharing.shift, warp);
}

POISSON_INLINE struct sharer sharer_at(struct sharing sharing, int x) {
#ifdef __CUDA_ARCH__
    const int item = x >> sharing.shift, count = 1 << sharing.shift, rank = x & (count - 1);
    return {min(item, sharing.items - 1), rank, count, rank == 0 && item < sharing.items};
#else
    (void)sharing;
    const struct sharer alone = {x, 0, 1, true};
    return alone;
#endif
}

/* A statement for all threads: leaves each the `value`s of its item's sharers, joined by `with`. */
#ifdef __CUDA_ARCH__
#define JOIN_SHARERS(sharer, value, with)                                                          \
    for (int apart = 1; apart < (sharer).count; apart *= 2)                                        \
    value = value with __shfl_xor_sync(~0U, value, apart)
#else
#define JOIN_SHARERS(sharer, value, with) (void)(sharer)
#endif

#endif
