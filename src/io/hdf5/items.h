/* Writes an HDF5 file from a list of its contents. libhdf5 writes only the few kilobytes that
 * describe them: it cannot recover from a failed write, and we can. */
#ifndef IO_HDF5_ITEMS_H
#define IO_HDF5_ITEMS_H

#include "io/output.h"
#include "io/staged_file.h"

enum item_type { ITEM_TEXT, ITEM_FLOAT64, ITEM_FLOAT32, ITEM_INT64, ITEM_UINT32 };

/* A dataset, or an attribute of the file. */
struct item {
    const char *name;
    enum item_type type;
    bool is_attribute;
    int rank;
    int64_t extents[3]; /* Slowest first. */
    const void *data;   /* NULL for a dataset that the caller fills in later. */
    int64_t offset;     /* Of a dataset's bytes, once the list is written. */
};

enum { MAX_ITEMS = 24 };

struct item_list {
    struct item items[MAX_ITEMS];
    int count;
};

struct item *items_add(struct item_list *list, struct item item);

/* A dataset of the snapshot's shape and precision, to be filled in. */
struct item *items_add_field(struct item_list *list, const char *name,
                             const struct snapshot *snapshot);

bool items_write(struct item_list *list, struct staged_file *file, struct error *error);

/* The file's next bytes are then the item's, in the host's byte order. */
bool item_seek(const struct item *item, struct staged_file *file, struct error *error);
bool item_fill(const struct item *item, const void *data, struct staged_file *file,
               struct error *error);

/* Adds what outputs and checkpoints share to `list`, and writes all of it. */
bool hdf5_write_snapshot(struct item_list *list, struct staged_file *file,
                         const struct snapshot *snapshot, struct error *error);

#endif
