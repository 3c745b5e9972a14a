/* The end of an implicit time step. */
#ifndef KERNELS_OPERATIONS_INCREMENT_H
#define KERNELS_OPERATIONS_INCREMENT_H

#include "array.h"
#include "operation.h"

struct add_increment_args {
    poisson_layout layout;
    struct array field, increment;
};

POISSON_INLINE void add_increment_point(const struct add_increment_args *a, int x, int y, int z) {
    const int64_t at = poisson_offset(&a->layout, x, y, z);
    array_set(a->field, at, array_get(a->field, at) + array_get(a->increment, at));
}
FOR_EACH_POINT(add_increment)

#endif
