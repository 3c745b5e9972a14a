#include "io/hdf5/input.h"

#include <stdio.h>
#include <string.h>

#include "io/format.h"

enum { MAX_CACHE_BYTES = 1 << 30, CACHE_SLOTS = 100003, MAX_LINKS_SEEN = 10000 };

struct causes {
    bool truncated, locked_otherwise;
};

static herr_t find_causes(unsigned depth, const H5E_error2_t *entry, void *context) {
    (void)depth;
    struct causes *causes = context;
    causes->truncated |= entry->min_num == H5E_TRUNCATED;
    causes->locked_otherwise |= entry->desc && strstr(entry->desc, "locking");
    return 0;
}

bool hdf5_open_file(struct hdf5_input *input, const char *path, struct error *error) {
    const hid_t access = hdf5_access_list();
    *input = (struct hdf5_input){.array = H5I_INVALID_HID};
    input->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    struct causes causes = {0};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_causes, &causes);
    hdf5_release(access);
    /* The host program has the file open, and libhdf5 shares it only on the same terms. */
    if (input->file < 0 && causes.locked_otherwise)
        input->file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (input->file >= 0)
        return true;
    if (causes.truncated)
        return FAIL_INPUT(error, "%s: the file is truncated; use a complete copy", path);
    return FAIL_INPUT(error, "%s: the file is corrupt or truncated, or is not an HDF5 file", path);
}

/* The datasets of a file that could be fields. */
struct catalogue {
    int links, arrays;
    char first[512], names[512];
};

static herr_t add_to_catalogue(hid_t file, const char *name, const H5L_info_t *link,
                               void *context) {
    struct catalogue *catalogue = context;
    const hid_t dataset =
        link->type == H5L_TYPE_HARD ? H5Dopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
    const hid_t space = H5Dget_space(dataset);
    if (H5Sget_simple_extent_ndims(space) >= 2) {
        const size_t used = strlen(catalogue->names);
        snprintf(catalogue->names + used, sizeof catalogue->names - used, "%s/%s", used ? ", " : "",
                 name);
        if (catalogue->arrays++ == 0)
            snprintf(catalogue->first, sizeof catalogue->first, "/%s", name);
    }
    hdf5_release(space);
    hdf5_release(dataset);
    return ++catalogue->links >= MAX_LINKS_SEEN;
}

/* Rows cut across chunks. Unless a whole layer of them stays in the cache, each is unpacked again
 * for every run of rows. */
static hid_t open_dataset(hid_t file, const char *name) {
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t creation = H5Dget_create_plist(dataset);
    const hid_t space = H5Dget_space(dataset);
    hsize_t chunk[3] = {0};
    hsize_t extents[3] = {0};
    const int rank = H5Pget_chunk(creation, 3, chunk);
    if (rank >= 2 && rank <= 3 && H5Sget_simple_extent_ndims(space) == rank &&
        H5Sget_simple_extent_dims(space, extents, NULL) == rank) {
        double bytes = 2.0 * sizeof(double) * (double)chunk[0];
        for (int axis = 1; axis < rank; axis++)
            bytes *= (double)extents[axis] + (double)chunk[axis];
        H5Pset_chunk_cache(access, CACHE_SLOTS,
                           bytes < MAX_CACHE_BYTES ? (size_t)bytes : MAX_CACHE_BYTES, 1.0);
        hdf5_release(dataset);
        dataset = H5Dopen2(file, name, access);
    }
    hdf5_release(space);
    hdf5_release(creation);
    hdf5_release(access);
    return dataset;
}

static bool find_array(struct hdf5_input *input, const char *name, struct error *error) {
    input->array = open_dataset(input->file, name ? name : "/u");
    if (input->array >= 0)
        return true;
    struct catalogue catalogue = {0};
    H5Lvisit(input->file, H5_INDEX_NAME, H5_ITER_INC, add_to_catalogue, &catalogue);
    if (catalogue.arrays == 0)
        return FAIL_INPUT(error, "the file holds no array of two or three dimensions");
    if (name)
        return FAIL_INPUT(error, "there is no dataset \"%s\"; the file has %s", name,
                          catalogue.names);
    if (catalogue.arrays == 1)
        input->array = open_dataset(input->file, catalogue.first);
    return input->array >= 0 ||
           FAIL_INPUT(error, "say which array is meant, as in dataset = \"%s\"; the file has %s",
                      catalogue.first, catalogue.names);
}

static bool holds_numbers(hid_t dataset) {
    const hid_t type = H5Dget_type(dataset);
    const H5T_class_t kind = H5Tget_class(type);
    hdf5_release(type);
    return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM; /* Booleans are enums. */
}

bool hdf5_open_array(struct hdf5_input *input, const char *name, struct error *error) {
    if (!find_array(input, name, error))
        return false;
    if (!holds_numbers(input->array))
        return FAIL_INPUT(error, "the dataset holds no real numbers; save floats, integers or "
                                 "booleans");
    hsize_t found[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(input->array);
    const int rank = H5Sget_simple_extent_dims(space, found, NULL);
    hdf5_release(space);
    const int64_t extents[] = {(int64_t)found[0], (int64_t)found[1], (int64_t)found[2]};
    return shape_from_extents(&input->shape, rank, extents, error);
}

/* Rows that lie in one slice. */
static bool read_run(const struct hdf5_input *input, int64_t first_row, int64_t rows,
                     double *values, int64_t stride) {
    const int64_t *size = input->shape.size;
    const int absent = 3 - input->shape.dimensions;
    const hsize_t start[] = {(hsize_t)(first_row / size[1]), (hsize_t)(first_row % size[1]), 0};
    const hsize_t count[] = {1, (hsize_t)rows, (hsize_t)size[0]};
    const hsize_t room[] = {1, (hsize_t)rows, (hsize_t)stride};
    const hsize_t zero[] = {0, 0, 0};
    const hid_t in_file = H5Dget_space(input->array);
    const hid_t in_memory = H5Screate_simple(3 - absent, room + absent, NULL);
    const hsize_t *block = count + absent;
    const bool ok =
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start + absent, NULL, block, NULL) >= 0 &&
        H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, zero, NULL, block, NULL) >= 0 &&
        H5Dread(input->array, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0;
    hdf5_release(in_memory);
    hdf5_release(in_file);
    return ok;
}

bool hdf5_read_rows(const struct hdf5_input *input, int64_t first_row, int64_t rows, double *values,
                    int64_t stride, struct error *error) {
    const int64_t ny = input->shape.size[1];
    for (int64_t row = 0, run = 0; row < rows; row += run) {
        const int64_t left_in_slice = ny - (first_row + row) % ny;
        run = rows - row < left_in_slice ? rows - row : left_in_slice;
        if (!read_run(input, first_row + row, run, values + row * stride, stride))
            return FAIL_INPUT(error, "the dataset is corrupt, or compressed by a filter that "
                                     "libhdf5 lacks here; save it plain or with gzip");
    }
    return true;
}

void hdf5_close(struct hdf5_input *input) {
    hdf5_release(input->array);
    hdf5_release(input->file);
}
