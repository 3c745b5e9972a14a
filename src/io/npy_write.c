/* NumPy's .npy format, version 1. */
#include <inttypes.h>

#include "io/writers.h"

/* NumPy pads the header so that the data start at a multiple of 64 bytes. */
enum { PREAMBLE_BYTES = 10, DICTIONARY_BYTES = 128 - PREAMBLE_BYTES };

bool npy_write(struct staged_file *file, const struct snapshot *snapshot, struct error *error) {
    fprintf(file->stream, "\x93NUMPY%c%c%c%c", 1, 0, DICTIONARY_BYTES, 0);
    int length = fprintf(file->stream, "{'descr': '%cf%d', 'fortran_order': False, 'shape': (",
                         HOST_IS_LITTLE_ENDIAN ? '<' : '>', snapshot_value_bytes(snapshot));
    for (int axis = snapshot->shape.dimensions - 1; axis >= 0; axis--)
        length += fprintf(file->stream, "%" PRId64 "%s", snapshot->shape.size[axis],
                          axis > 0 ? ", " : "), }");
    fprintf(file->stream, "%*s\n", DICTIONARY_BYTES - 1 - length, "");
    return snapshot_write_raw(file, snapshot, error);
}
