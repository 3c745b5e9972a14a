/* The back ends' share of fingerprint.h: the sum over one array. */
#ifndef KERNELS_FINGERPRINT_ROWS_H
#define KERNELS_FINGERPRINT_ROWS_H

#include "array.h"
#include "scramble.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An array's values in the order of memory, as rows along the first axis. */
struct fingerprint_rows {
    struct array values; /* From the lowest address. */
    int64_t size[3],
        stride[3]; /* The strides of axes with several values are positive, and rise. */
    uint64_t salt; /* Tells the arrays of one fingerprint apart. */
};

POISSON_INLINE int64_t fingerprint_row_start(const struct fingerprint_rows *rows, int64_t row) {
    return row % rows->size[1] * rows->stride[1] + row / rows->size[1] * rows->stride[2];
}

POISSON_INLINE uint64_t fingerprint_term(uint64_t bits, int64_t offset, uint64_t salt) {
    return scramble(bits + ((uint64_t)offset + salt) * 0x9e3779b97f4a7c15U);
}

uint64_t cpu_fingerprint_sum(const struct fingerprint_rows *rows, int threads, int slice,
                             int slices);
/* Enqueues the addition of these rows to the back end's sum, which `first` clears. */
void cuda_fingerprint_add(struct backend *backend, const struct fingerprint_rows *rows, bool first);
uint64_t cuda_fingerprint_sum(struct backend *backend);

#ifdef __cplusplus
}
#endif

#endif
