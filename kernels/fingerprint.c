#include "fingerprint.h"

#include <stdlib.h>

#include "fingerprint_rows.h"

/* Keeps the first `count` axes sorted by stride. */
static void insert_axis(struct fingerprint_rows *rows, int count, int64_t size, int64_t stride) {
    int at = count;
    for (; at > 0 && rows->stride[at - 1] > stride; at--) {
        rows->size[at] = rows->size[at - 1];
        rows->stride[at] = rows->stride[at - 1];
    }
    rows->size[at] = size;
    rows->stride[at] = stride;
}

/* Rows that follow each other without a gap become one. */
static void join_rows(struct fingerprint_rows *rows) {
    while (rows->size[1] > 1 && rows->stride[1] == rows->size[0] * rows->stride[0]) {
        rows->size[0] *= rows->size[1];
        rows->size[1] = rows->size[2];
        rows->stride[1] = rows->stride[2];
        rows->size[2] = 1;
    }
}

/* A transposed or reversed array is then read as fast as a dense one, and a repeated row once. */
static struct fingerprint_rows rows_of(const poisson_array *array, uint64_t salt) {
    struct fingerprint_rows rows = {.size = {1, 1, 1}, .salt = salt};
    const bool dense = !array->stride[0] && !array->stride[1] && !array->stride[2];
    int64_t length = 1, lowest = 0;
    for (int axis = 0, count = 0; axis < 3; axis++) {
        const int64_t size = array->size[axis], stride = dense ? length : array->stride[axis];
        if (size <= 1 || stride == 0)
            continue;
        length *= size;
        lowest += stride < 0 ? (size - 1) * stride : 0;
        insert_axis(&rows, count++, size, llabs(stride));
    }
    join_rows(&rows);
    rows.values = (struct array){
        (char *)array->data + lowest * (int64_t)given_bytes(array->precision), array->precision};
    return rows;
}

void fingerprint_add(struct array_fingerprint *fingerprint, const poisson_array *array) {
    const struct fingerprint_rows rows = rows_of(array, random_bits(fingerprint->arrays++));
#ifdef HAVE_CUDA
    struct backend *backend = fingerprint->backend;
    const int device = backend->device.backend == POISSON_CUDA ? cuda_device_of(array->data) : -1;
    if (device >= 0) {
        if (device == backend->device.index && fingerprint->memory == POISSON_CUDA)
            cuda_fingerprint_add(backend, &rows, fingerprint->device_arrays++ == 0);
        return;
    }
#endif
    if (array->memory == POISSON_CPU && fingerprint->memory == POISSON_CPU)
        fingerprint->host_sum += cpu_fingerprint_sum(&rows, fingerprint->threads,
                                                     fingerprint->slice, fingerprint->slices);
}

uint64_t fingerprint_finish(const struct array_fingerprint *fingerprint) {
#ifdef HAVE_CUDA
    if (fingerprint->device_arrays)
        return cuda_fingerprint_sum(fingerprint->backend);
#endif
    return fingerprint->host_sum;
}
