/* Writes a snapshot as an HDF5 file. libhdf5 writes only the few kilobytes that describe the
 * contents: it cannot recover from a failed write, and we can. */
#ifndef IO_HDF5_WRITE_H
#define IO_HDF5_WRITE_H

#include "io/snapshot.h"

enum item_type { ITEM_TEXT, ITEM_FLOAT64, ITEM_FLOAT32, ITEM_INT64, ITEM_UINT32 };

/* A dataset, or an attribute of the file. A text that is NULL is left out. */
struct hdf5_item {
    const char *name;
    enum item_type type;
    const void *data;
    bool is_attribute;
    int rank;
    int64_t extents[3]; /* Slowest first. */
};

enum { MAX_EXTRA_ITEMS = 8 };

/* The datasets among the `extra` items are read only after the field's last row. */
bool hdf5_write_items(struct staged_file *file, const struct snapshot *snapshot,
                      const struct hdf5_item *extra, int extra_count, struct error *error);

#endif
