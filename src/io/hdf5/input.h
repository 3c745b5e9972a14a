/* An HDF5 file that is open for reading, and one array in it. Call only after hdf5_enter. */
#ifndef IO_HDF5_INPUT_H
#define IO_HDF5_INPUT_H

#include "io/hdf5/library.h"
#include "io/rows.h"

struct hdf5_input {
    hid_t file, array;
    struct shape shape; /* Of the array. */
};

/* Close it even if this fails. */
bool hdf5_open_file(struct hdf5_input *input, const char *path, struct error *error);

/* The messages of these two lack the path. A NULL name stands for /u, or the only array. */
bool hdf5_open_array(struct hdf5_input *input, const char *name, struct error *error);
bool hdf5_read_rows(const struct hdf5_input *input, int64_t first_row, int64_t rows, double *values,
                    int64_t stride, struct error *error);

void hdf5_close(struct hdf5_input *input);

#endif
