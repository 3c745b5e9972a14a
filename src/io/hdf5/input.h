/* An array in an HDF5 file. Readers of type hdf5_reader have this state. */
#ifndef IO_HDF5_INPUT_H
#define IO_HDF5_INPUT_H

#include "io/hdf5/library.h"
#include "io/reader.h"

struct hdf5_input {
    hid_t file, array;
};

/* Opens the array and sets the reader's shape, once the file is open. A NULL name stands for /u,
 * or the only array. Call it within WITH_HDF5. */
bool hdf5_open_array(struct field_reader *reader, const char *name, struct error *error);

#endif
