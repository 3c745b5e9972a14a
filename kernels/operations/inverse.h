/* Solves multigrid's coarsest level in one launch: a product with its dense inverse. */
#ifndef KERNELS_OPERATIONS_INVERSE_H
#define KERNELS_OPERATIONS_INVERSE_H

#include "array.h"
#include "operation.h"

enum { MOST_INVERSE_UNKNOWNS = 768 };

struct apply_inverse_args {
    poisson_layout layout;
    int unknowns;
    const double *inverse; /* Symmetric; unknowns are numbered with x fastest. */
    struct array source, solution;
};

POISSON_INLINE int64_t unknown_offset(const poisson_layout *layout, int unknown) {
    if (layout->size[1] == 1 && layout->size[2] == 1)
        return unknown;
    const int row = unknown / layout->size[0];
    return poisson_offset(layout, unknown % layout->size[0], row % layout->size[1],
                          row / layout->size[1]);
}

OPERATION_LINKAGE void cpu_apply_inverse(struct backend *backend,
                                         const struct apply_inverse_args *args);
OPERATION_LINKAGE void cuda_apply_inverse(struct backend *backend,
                                          const struct apply_inverse_args *args);

static inline void run_apply_inverse(struct backend *backend,
                                     const struct apply_inverse_args *args) {
    ON_BACKEND(backend, apply_inverse)(backend, args);
}

#endif
