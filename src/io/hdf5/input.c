#include "io/hdf5/input.h"

#include <stdio.h>
#include <string.h>

#include "io/hdf5/sources.h"

enum { MAX_CACHE_BYTES = 1 << 30, CACHE_SLOTS = 100003, MAX_LINKS_SEEN = 10000 };

/* The datasets of a file that could be fields. */
struct array_names {
    int links, arrays;
    char first[512], all[512];
};

static herr_t add_name(hid_t file, const char *name, const H5L_info_t *link, void *context) {
    struct array_names *names = context;
    const hid_t dataset =
        link->type == H5L_TYPE_HARD ? H5Dopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
    const hid_t space = H5Dget_space(dataset);
    if (H5Sget_simple_extent_ndims(space) >= 2) {
        const size_t used = strlen(names->all);
        snprintf(names->all + used, sizeof names->all - used, "%s/%s", used ? ", " : "", name);
        if (names->arrays++ == 0)
            snprintf(names->first, sizeof names->first, "/%s", name);
    }
    H5Sclose(space);
    H5Dclose(dataset);
    return ++names->links >= MAX_LINKS_SEEN;
}

/* Rows cut across chunks. Unless a whole layer of them stays in the cache, each is unpacked again
 * for every run of rows. */
static hid_t open_dataset(hid_t file, const char *name) {
    const hid_t first_look = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t creation = H5Dget_create_plist(first_look);
    const hid_t space = H5Dget_space(first_look);
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    hsize_t chunk[H5S_MAX_RANK] = {0};
    hsize_t extents[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(space, extents, NULL);
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) > 0) {
        double bytes = 2.0 * sizeof(double) * (double)chunk[0];
        for (int axis = 1; axis < rank; axis++)
            bytes *= (double)extents[axis] + (double)chunk[axis];
        H5Pset_chunk_cache(access, CACHE_SLOTS,
                           bytes < MAX_CACHE_BYTES ? (size_t)bytes : MAX_CACHE_BYTES, 1.0);
    }
    /* A virtual dataset of unlimited size then has no gaps. */
    H5Pset_virtual_view(access, H5D_VDS_FIRST_MISSING);
    H5Sclose(space);
    H5Pclose(creation);
    H5Dclose(first_look);
    const hid_t dataset = H5Dopen2(file, name, access);
    H5Pclose(access);
    return dataset;
}

static bool find_array(struct hdf5_input *input, const char *name, struct error *error) {
    const char *wanted = name ? name : "/u";
    input->array = open_dataset(input->file, wanted);
    if (input->array >= 0)
        return true;
    if (H5Lexists(input->file, wanted, H5P_DEFAULT) > 0 &&
        H5Oexists_by_name(input->file, wanted, H5P_DEFAULT) <= 0)
        return FAIL_INPUT(error,
                          "\"%s\" is a link to a file or a dataset that is missing or being "
                          "written; restore or close it",
                          wanted);
    struct array_names names = {0};
    H5Lvisit(input->file, H5_INDEX_NAME, H5_ITER_INC, add_name, &names);
    if (names.arrays == 0)
        return FAIL_INPUT(error, "the file holds no array of two or three dimensions");
    if (name)
        return FAIL_INPUT(error, "there is no dataset \"%s\"; the file has %s", name, names.all);
    if (names.arrays == 1)
        input->array = open_dataset(input->file, names.first);
    return input->array >= 0 ||
           FAIL_INPUT(error, "say which array is meant, as in dataset = \"%s\"; the file has %s",
                      names.first, names.all);
}

bool hdf5_open_array(struct field_reader *reader, const char *name, struct error *error) {
    struct hdf5_input *input = reader->state;
    if (!find_array(input, name, error))
        return false;
    const hid_t type = H5Dget_type(input->array);
    const hid_t space = H5Dget_space(input->array);
    const H5T_class_t kind = H5Tget_class(type);
    hsize_t found[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(space, found, NULL);
    H5Sclose(space);
    H5Tclose(type);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) /* Booleans are enums. */
        return FAIL_INPUT(error, "the dataset holds no real numbers; save floats, integers or "
                                 "booleans");
    const int64_t extents[] = {(int64_t)found[0], (int64_t)found[1], (int64_t)found[2]};
    return shape_from_extents(&reader->shape, rank, extents, error) &&
           hdf5_has_sources(input->array, 0, error);
}

static bool open_input(struct field_reader *reader, const struct field_file *file,
                       const struct shape *grid, struct error *error) {
    (void)grid;
    struct hdf5_input *input = reader->state;
    bool ok = false;
    WITH_HDF5(input->file = hdf5_open_file(file->path, error);
              ok = input->file >= 0 && hdf5_open_array(reader, file->dataset, error));
    return ok;
}

/* Rows that lie in one slice. */
static bool read_run(const struct field_reader *reader, int64_t first_row, int64_t rows,
                     double *values, int64_t stride) {
    const struct hdf5_input *input = reader->state;
    const int64_t *size = reader->shape.size;
    const int absent = 3 - reader->shape.dimensions;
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
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return ok;
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const int64_t ny = reader->shape.size[1];
    bool ok = true;
    for (int64_t row = 0, run = 0; ok && row < rows; row += run) {
        const int64_t left_in_slice = ny - (first_row + row) % ny;
        run = rows - row < left_in_slice ? rows - row : left_in_slice;
        WITH_HDF5(ok = read_run(reader, first_row + row, run, values + row * stride, stride));
    }
    return ok || FAIL_INPUT(error, "the dataset is corrupt, or compressed by a filter that libhdf5 "
                                   "lacks here; save it plain or with gzip");
}

static void close_input(struct field_reader *reader) {
    const struct hdf5_input *input = reader->state;
    WITH_HDF5(H5Dclose(input->array); H5Fclose(input->file));
}

const struct reader_type hdf5_reader = {sizeof(struct hdf5_input), open_input, read_rows,
                                        close_input};
