/* A fingerprint of a caller's arrays, which tells whether they have changed since it was taken:
 *
 *     sum over the values of scramble(bits + (offset + salt) * odd constant), modulo 2^64.
 *
 * `scramble` is one to one, so the change of a single value always shows; any other change, such as
 * values that trade places, hides with a chance of about 2^-64. The sum is exact, so threads may
 * add in any order. It depends on where values lie in memory, and is not for files.
 */
#ifndef KERNELS_FINGERPRINT_H
#define KERNELS_FINGERPRINT_H

#include "array.h"
#include "scramble.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Start with `backend` and `threads` set, and the rest zero. */
struct array_fingerprint {
    struct backend *backend; /* Entered. */
    int threads;             /* For arrays on the host. */
    uint64_t arrays, device_arrays;
    uint64_t host_sum;
};

/* Reads an array where it lies. One that the back end would refuse adds nothing. */
void fingerprint_add(struct array_fingerprint *fingerprint, const poisson_array *array);
/* Waits for the device, if it took part. A failure there is left for the next backend_wait(). */
uint64_t fingerprint_finish(const struct array_fingerprint *fingerprint);

/* ---- For the back ends ---- */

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

uint64_t cpu_fingerprint_sum(const struct fingerprint_rows *rows, int threads);
/* Enqueues the addition of these rows to the back end's sum, which `first` clears. */
void cuda_fingerprint_add(struct backend *backend, const struct fingerprint_rows *rows, bool first);
uint64_t cuda_fingerprint_sum(struct backend *backend);

#ifdef __cplusplus
}
#endif

#endif
