/* Disjoint sets as a forest, which many threads may change at once.
 *
 * A root is its own parent, and any other node has a lower one. So a set's root is its least node,
 * in whatever order the sets were united. A node's former parents all stay in its set, which makes
 * a stale read harmless: only a root is ever linked, by compare-and-swap. Node 0 is always a root.
 */
#ifndef KERNELS_UNION_FIND_H
#define KERNELS_UNION_FIND_H

#include "atomics.h"

/* With `shorten`, each node on the way is given its grandparent for a parent. */
POISSON_INLINE uint32_t find_root(uint32_t *parent, uint32_t node, bool shorten) {
    uint32_t above = node ? shared_read(parent + node) : 0;
    while (above != node && above != 0) {
        const uint32_t next = shared_read(parent + above);
        if (shorten && next != above)
            shared_write(parent + node, next);
        node = above;
        above = next;
    }
    return above;
}

POISSON_INLINE void unite(uint32_t *parent, uint32_t a, uint32_t b) {
    for (;;) {
        a = find_root(parent, a, true);
        b = find_root(parent, b, true);
        if (a == b)
            return;
        const uint32_t low = a < b ? a : b, high = a < b ? b : a;
        a = shared_replace(parent + high, high, low);
        if (a == high)
            return;
        b = low;
    }
}

#endif
