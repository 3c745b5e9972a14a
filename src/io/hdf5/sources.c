#include "io/hdf5/sources.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "io/path.h"

enum { MAX_DEPTH = 8 };

static hid_t open_in(const char *directory, size_t length, const char *name, struct error *error) {
    char path[2 * PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%.*s/%s", (int)length, directory, name);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? hdf5_open_file(path, error)
                                                               : H5I_INVALID_HID;
}

/* Looks where libhdf5 does: at an absolute name, and then in the directories of HDF5_VDS_PREFIX,
 * beside the dataset's file, in the working directory, and beside what that file is a link to. */
static hid_t open_source(hid_t dataset, const char *prefix, const char *name, struct error *error) {
    if (strcmp(name, ".") == 0)
        return H5Iget_file_id(dataset);
    error_set(error, POISSON_ERROR_INPUT, "the file is missing; put it back");
    char home[PATH_MAX] = "";
    char homes[2][PATH_MAX] = {"", ""};
    H5Fget_name(dataset, home, sizeof home);
    (void)path_resolve_directory(home, homes[0]);
    (void)path_resolve(home, homes[1]);
    hid_t file = *name == '/' ? open_in("", 0, name, error) : H5I_INVALID_HID;
    name = *name == '/' ? path_name(name) : name;
    for (; file < 0 && *prefix; prefix += strcspn(prefix, ":"), prefix += *prefix == ':')
        file = open_in(prefix, strcspn(prefix, ":"), name, error);
    const char *const neighbours[] = {homes[0], "./", homes[1]};
    for (int i = 0; file < 0 && i < 3; i++)
        file =
            open_in(neighbours[i], (size_t)(path_name(neighbours[i]) - neighbours[i]), name, error);
    return file;
}

/* The names in a mapping are printf formats. */
static void unescape(char *name) {
    for (; (name = strstr(name, "%%")); name++)
        memmove(name, name + 1, strlen(name));
}

/* Whether the source has all the values that the mapping takes from it. */
static bool covers(hid_t source, hid_t creation, size_t mapping, hssize_t values) {
    const hid_t space = H5Dget_space(source);
    const hid_t taken = H5Pget_virtual_srcspace(creation, mapping);
    const bool ok = H5Sget_select_type(taken) == H5S_SEL_ALL
                        ? H5Sget_simple_extent_npoints(space) == values
                        : H5Sextent_copy(taken, space) >= 0 && H5Sselect_valid(taken) > 0;
    H5Sclose(taken);
    H5Sclose(space);
    return ok;
}

static bool has_virtual_source(hid_t dataset, hid_t creation, hid_t access, size_t mapping,
                               int depth, struct error *error) {
    const hid_t part = H5Pget_virtual_vspace(creation, mapping);
    const hssize_t values = H5Sget_select_npoints(part);
    H5Sclose(part);
    if (values <= 0) /* Of unlimited size: the dataset then ends where its sources do. */
        return true;
    char prefix[PATH_MAX] = "";
    char path[PATH_MAX] = "";
    char name[PATH_MAX] = "";
    H5Pget_virtual_prefix(access, prefix, sizeof prefix - 1);
    H5Pget_virtual_filename(creation, mapping, path, sizeof path - 1);
    H5Pget_virtual_dsetname(creation, mapping, name, sizeof name - 1);
    unescape(path);
    unescape(name);
    const hid_t file = open_source(dataset, prefix, path, error);
    const hid_t source = H5Dopen2(file, name, H5P_DEFAULT);
    const bool ok = file >= 0 &&
                    (covers(source, creation, mapping, values) ||
                     FAIL_INPUT(error, "it is missing or has another size; restore it")) &&
                    hdf5_has_sources(source, depth + 1, error);
    H5Dclose(source);
    H5Fclose(file);
    if (!ok)
        error_prefix(error, "the dataset takes values from %s in %s: ", name, path);
    return ok;
}

/* Raw files hold the dataset's bytes, one file after another. */
static bool has_external_storage(hid_t dataset, hid_t creation, hid_t access, struct error *error) {
    hsize_t left = H5Dget_storage_size(dataset);
    char prefix[PATH_MAX] = "";
    H5Pget_efile_prefix(access, prefix, sizeof prefix - 1);
    for (int i = 0; left > 0 && i < H5Pget_external_count(creation); i++) {
        char name[PATH_MAX] = "";
        char path[2 * PATH_MAX];
        off_t offset = 0;
        hsize_t bytes = 0;
        H5Pget_external(creation, (unsigned)i, sizeof name - 1, name, &offset, &bytes);
        const bool prefixed = *prefix && *name != '/';
        snprintf(path, sizeof path, "%s%s%s", prefixed ? prefix : "", prefixed ? "/" : "", name);
        bytes = bytes < left ? bytes : left;
        left -= bytes;
        struct stat status;
        if (stat(path, &status) != 0 || (hsize_t)status.st_size < (hsize_t)offset + bytes)
            return FAIL_INPUT(
                error,
                "the dataset keeps its values in %s, which is missing or truncated; restore it",
                path);
    }
    return true;
}

bool hdf5_has_sources(hid_t dataset, int depth, struct error *error) {
    if (depth > MAX_DEPTH)
        return FAIL_INPUT(error, "virtual datasets nest more than %d deep; save a plain one",
                          MAX_DEPTH);
    const hid_t creation = H5Dget_create_plist(dataset);
    const hid_t access = H5Dget_access_plist(dataset);
    size_t mappings = 0;
    H5Pget_virtual_count(creation, &mappings);
    bool ok = has_external_storage(dataset, creation, access, error);
    for (size_t i = 0; ok && i < mappings; i++)
        ok = has_virtual_source(dataset, creation, access, i, depth, error);
    H5Pclose(access);
    H5Pclose(creation);
    return ok;
}
