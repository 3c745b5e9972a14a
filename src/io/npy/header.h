/* The header of a NumPy .npy file, versions 1 to 3. */
#ifndef IO_NPY_HEADER_H
#define IO_NPY_HEADER_H

#include "io/format.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MAGIC_BYTES = 6, NPY_MAX_HEADER = 65535 };

struct npy_header {
    char kind; /* 'f'loat, 'i'nteger, 'u'nsigned or 'b'oolean. */
    int item_bytes;
    bool swapped; /* The byte order is not the host's. */
    bool fortran_order;
    struct shape shape;
    int64_t data_offset;
};

/* Also makes sure that the file is long enough for its array. */
bool npy_read_header(const struct field_reader *reader, struct npy_header *header,
                     struct error *error);

#endif
