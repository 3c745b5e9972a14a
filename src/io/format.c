#include "io/format.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#ifdef HAVE_HDF5
#define WITH_HDF5(entry) entry
#else
#define WITH_HDF5(entry) NULL
#endif

#ifdef HAVE_PNG
#define WITH_PNG(entry) entry
#else
#define WITH_PNG(entry) NULL
#endif

#ifdef HAVE_CAIRO
#define WITH_CAIRO(entry) entry
#else
#define WITH_CAIRO(entry) NULL
#endif

static const struct format formats[] = {
    {".npy", &npy_reader, npy_write, NULL, NULL, true},
    {".csv", &table_reader, table_write, NULL, NULL, true},
    {".tsv", &table_reader, table_write, NULL, NULL, true},
    {".txt", &table_reader, table_write, NULL, NULL, true},
    {".dat", &points_reader, points_write, NULL, NULL, true},
    {".h5", WITH_HDF5(&hdf5_reader), WITH_HDF5(hdf5_write), "libhdf5", "libhdf5", false},
    {".hdf5", WITH_HDF5(&hdf5_reader), WITH_HDF5(hdf5_write), "libhdf5", "libhdf5", false},
    {".png", WITH_PNG(&png_reader), WITH_CAIRO(picture_write), "libpng", "Cairo", false},
    {".vti", NULL, vti_write, NULL, NULL, false},
};

const char *path_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

bool path_has_extension(const char *path, const char *extension) {
    return strcasecmp(path_extension(path), extension) == 0;
}

bool path_with_suffix(char result[PATH_MAX], const char *path, const char *suffix,
                      struct error *error) {
    const char *extension = path_extension(path);
    const int stem = (int)(extension - path);
    if (snprintf(result, PATH_MAX, "%.*s%s%s", stem, path, suffix, extension) >= PATH_MAX)
        return FAIL_INPUT(error, "%.60s...: the path is too long; shorten it", path);
    return true;
}

bool fail_in(const char *path, struct error *error) {
    error_prefix(error, "%s: ", path);
    return false;
}

bool fail_without_library(const char *path, const char *library, struct error *error) {
    return FAIL_INPUT(error,
                      "%s: this file needs %s, and poisson was built without it; use another "
                      "format, or run ./bootstrap to install the library and build again",
                      path, library);
}

static const struct format *find_format(const char *path) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (path_has_extension(path, formats[i].extension))
            return &formats[i];
    return NULL;
}

const struct format *format_for_reading(const char *path, struct error *error) {
    const struct format *format = find_format(path);
    if (format && format->reader)
        return format;
    if (format && format->reader_needs)
        fail_without_library(path, format->reader_needs, error);
    else
        error_set(error, POISSON_ERROR_INPUT,
                  "%s: cannot read a field from a file with this extension; use .npy, .csv, .tsv, "
                  ".txt, .dat, .h5 or .png",
                  path);
    return NULL;
}

const struct format *format_for_writing(const char *path, struct error *error) {
    const struct format *format = find_format(path);
    if (format && format->write)
        return format;
    if (format)
        fail_without_library(path, format->writer_needs, error);
    else
        error_set(error, POISSON_ERROR_INPUT,
                  "%s: the extension names no output format; use .npy, .h5, .vti, .png, .csv, "
                  ".tsv, .txt or .dat",
                  path);
    return NULL;
}
