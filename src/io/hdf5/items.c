#include "io/hdf5/items.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "io/hdf5/library.h"

/* Room for the description of MAX_ITEMS items. */
enum { METADATA_BYTES = 16384 };

struct item *items_add(struct item_list *list, struct item item) {
    list->items[list->count] = item;
    return &list->items[list->count++];
}

struct item *items_add_field(struct item_list *list, const char *name,
                             const struct snapshot *snapshot) {
    struct item item = {.name = name,
                        .type =
                            snapshot->precision == POISSON_FLOAT32 ? ITEM_FLOAT32 : ITEM_FLOAT64,
                        .rank = snapshot->shape.dimensions};
    for (int axis = 0; axis < item.rank; axis++)
        item.extents[item.rank - 1 - axis] = snapshot->shape.size[axis];
    return items_add(list, item);
}

static int64_t item_bytes(const struct item *item) {
    if (item->type == ITEM_TEXT)
        return (int64_t)strlen(item->data) + 1;
    int64_t bytes = item->type == ITEM_FLOAT32 || item->type == ITEM_UINT32 ? 4 : 8;
    for (int axis = 0; axis < item->rank; axis++)
        bytes *= item->extents[axis];
    return bytes;
}

static hid_t make_type(const struct item *item) {
    const hid_t bases[] = {H5T_C_S1, H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT, H5T_NATIVE_INT64,
                           H5T_NATIVE_UINT32};
    const hid_t type = H5Tcopy(bases[item->type]);
    if (item->type != ITEM_TEXT ||
        (H5Tset_size(type, (size_t)item_bytes(item)) >= 0 && H5Tset_cset(type, H5T_CSET_UTF8) >= 0))
        return type;
    hdf5_release(type);
    return H5I_INVALID_HID;
}

static bool create_attribute(hid_t file, const struct item *item, hid_t type, hid_t space) {
    const hid_t attribute = H5Acreate2(file, item->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool ok = H5Awrite(attribute, type, item->data) >= 0;
    hdf5_release(attribute);
    return ok;
}

static bool create_dataset(hid_t file, struct item *item, hid_t type, hid_t space) {
    const hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    hid_t dataset = H5I_INVALID_HID;
    if (H5Pset_alloc_time(list, H5D_ALLOC_TIME_EARLY) >= 0 &&
        H5Pset_fill_time(list, H5D_FILL_TIME_NEVER) >= 0 &&
        H5Pset_obj_track_times(list, false) >= 0)
        dataset = H5Dcreate2(file, item->name, type, space, H5P_DEFAULT, list, H5P_DEFAULT);
    item->offset = item_bytes(item) > 0 ? (int64_t)H5Dget_offset(dataset) : 0;
    hdf5_release(dataset);
    hdf5_release(list);
    return dataset >= 0 && item->offset >= 0;
}

static bool create_item(hid_t file, struct item *item) {
    const hsize_t extents[] = {(hsize_t)item->extents[0], (hsize_t)item->extents[1],
                               (hsize_t)item->extents[2]};
    const hid_t type = make_type(item);
    const hid_t space = H5Screate_simple(item->rank, extents, NULL);
    const bool ok = item->is_attribute ? create_attribute(file, item, type, space)
                                       : create_dataset(file, item, type, space);
    hdf5_release(space);
    hdf5_release(type);
    return ok;
}

static bool create_file(const char *path, struct item_list *list) {
    const hid_t access = hdf5_access_list();
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    hid_t file = H5I_INVALID_HID;
    /* 1.8 is the oldest format whose metadata carry checksums. Without times, equal contents give
     * equal files. */
    if (H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18) >= 0 &&
        H5Pset_obj_track_times(creation, false) >= 0)
        file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    bool ok = file >= 0;
    for (int i = 0; ok && i < list->count; i++)
        ok = create_item(file, &list->items[i]);
    ok = file >= 0 && H5Fclose(file) >= 0 && ok;
    hdf5_release(creation);
    hdf5_release(access);
    return ok;
}

/* Meets a full disk or a limit on the size of files before libhdf5 can. */
static bool has_room(const struct item_list *list, struct staged_file *file, struct error *error) {
    int64_t bytes = METADATA_BYTES;
    for (int i = 0; i < list->count; i++)
        bytes += item_bytes(&list->items[i]);
    if (ftruncate(file->descriptor, bytes) != 0)
        return fail_to_write(file->path, errno, error);
    const int failure = posix_fallocate(file->descriptor, 0, METADATA_BYTES);
    return failure == 0 || failure == EOPNOTSUPP || fail_to_write(file->path, failure, error);
}

bool item_seek(const struct item *item, struct staged_file *file, struct error *error) {
    return lseek(file->descriptor, item->offset, SEEK_SET) >= 0 ||
           fail_to_write(file->path, errno, error);
}

bool item_fill(const struct item *item, const void *data, struct staged_file *file,
               struct error *error) {
    return item_seek(item, file, error) &&
           staged_write(file, data, (size_t)item_bytes(item), error);
}

bool items_write(struct item_list *list, struct staged_file *file, struct error *error) {
    if (!has_room(list, file, error))
        return false;
    const struct hdf5_visit visit = hdf5_enter();
    const bool created = create_file(file->staging, list);
    hdf5_leave(visit);
    if (!created)
        return FAIL_MACHINE(
            error, "cannot write %s: libhdf5 failed; check the free space and memory", file->path);
    for (const struct item *item = list->items; item < list->items + list->count; item++)
        if (!item->is_attribute && item->data && !item_fill(item, item->data, file, error))
            return false;
    return true;
}
