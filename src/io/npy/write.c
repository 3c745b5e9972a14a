#include <inttypes.h>
#include <stdio.h>

#include "io/chunks.h"
#include "io/npy/header.h"

/* NumPy pads the header so that the data start at a multiple of 64 bytes. */
enum { PREAMBLE_BYTES = 10, DICTIONARY_BYTES = 128 - PREAMBLE_BYTES };

bool npy_write(struct staged_file *file, const struct snapshot *snapshot, struct error *error) {
    const int64_t *size = snapshot->shape.size;
    char slices[32] = "";
    if (snapshot->shape.dimensions == 3)
        snprintf(slices, sizeof slices, "%" PRId64 ", ", size[2]);
    char dictionary[2 * DICTIONARY_BYTES];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%cf%d', 'fortran_order': False, 'shape': (%s%" PRId64 ", %" PRId64 "), }",
             HOST_IS_LITTLE_ENDIAN ? '<' : '>', snapshot_value_bytes(snapshot), slices, size[1],
             size[0]);
    const unsigned char version_and_length[] = {1, 0, DICTIONARY_BYTES, 0};
    return staged_write(file, NPY_MAGIC, NPY_MAGIC_BYTES, error) &&
           staged_write(file, version_and_length, sizeof version_and_length, error) &&
           staged_print(file, error, "%-*s\n", DICTIONARY_BYTES - 1, dictionary) &&
           write_raw_values(file, snapshot, error);
}
