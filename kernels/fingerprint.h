/* A fingerprint of a caller's arrays, which tells whether they have changed since it was taken:
 *
 *     sum over the words of scramble(bits + (offset + salt) * odd constant), modulo 2^64.
 *
 * `scramble` is one to one, so the change of a single value always shows; any other change, such as
 * values that trade places, hides with a chance of about 2^-64. The sum is exact, so threads may
 * add in any order. It depends on where values lie in memory, and is not for files.
 */
#ifndef KERNELS_FINGERPRINT_H
#define KERNELS_FINGERPRINT_H

#include "array.h"

/* Start with `arrays` and what follows it zero. */
struct array_fingerprint {
    struct backend *backend; /* Entered. */
    poisson_backend memory;  /* Arrays that lie elsewhere add nothing. */
    /* For arrays on the host. The fingerprints of all slices add up to that of the whole. */
    int threads, slice, slices;
    uint64_t arrays, device_arrays;
    uint64_t host_sum;
};

/* Reads an array where it lies. One that the back end would refuse adds nothing. */
void fingerprint_add(struct array_fingerprint *fingerprint, const poisson_array *array);
/* Waits for the device, if it took part. A failure there is left for the next backend_wait(). */
uint64_t fingerprint_finish(const struct array_fingerprint *fingerprint);

#endif
