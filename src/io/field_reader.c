#include "io/field_reader.h"

#include <inttypes.h>
#include <math.h>

/* A thread's share at a time: still in its cache when the values are checked. */
enum { BLOCK_VALUES = 1 << 16 };

static const struct {
    const char *extension;
    const struct reader_type *type;
    const char *lacks; /* The library without which there is no reader. */
} formats[] = {
    {".npy", .type = &npy_reader},    {".csv", .type = &table_reader},
    {".tsv", .type = &table_reader},  {".txt", .type = &table_reader},
    {".dat", .type = &points_reader},
#ifdef HAVE_HDF5
    {".h5", .type = &hdf5_reader},    {".hdf5", .type = &hdf5_reader},
#else
    {".h5", .lacks = "libhdf5"},      {".hdf5", .lacks = "libhdf5"},
#endif
#ifdef HAVE_PNG
    {".png", .type = &png_reader},
#else
    {".png", .lacks = "libpng"},
#endif
};

static bool find_type(const struct field_file *file, const struct reader_type **type,
                      struct error *error) {
    const char *path = file->path;
    if (file->range && !path_has_extension(path, ".png"))
        return FAIL_INPUT(error, "%s: only a .png picture takes a range; remove it", path);
    if (file->dataset && !path_is_hdf5(path))
        return FAIL_INPUT(error, "%s: only an .h5 file has datasets; remove `dataset`", path);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        *type = formats[i].type;
        if (path_has_extension(path, formats[i].extension))
            return *type || fail_without_library(path, formats[i].lacks, error);
    }
    return FAIL_INPUT(error,
                      "%s: cannot read a field from a file with this extension; use .npy, .csv, "
                      ".tsv, .txt, .dat, .h5 or .png",
                      path);
}

struct field_reader *field_reader_open(const struct field_file *file, const struct shape *grid,
                                       struct error *error) {
    const struct reader_type *type = NULL;
    return find_type(file, &type, error) ? reader_open(type, file, grid, error) : NULL;
}

static bool fail_not_finite(const struct shape *shape, int64_t row, int64_t x, double value,
                            struct error *error) {
    error_set(error, POISSON_ERROR_INPUT,
              "row %" PRId64 ", column %" PRId64 " (counting from 1) is %s; every value must be a "
              "finite number",
              row % shape->size[1] + 1, x + 1, isnan(value) ? "NaN" : "infinite");
    if (shape->dimensions == 3)
        error_prefix(error, "slice %" PRId64 ", ", row / shape->size[1] + 1);
    return false;
}

static bool read_block(const struct field_reader *reader, int64_t first_row, int64_t rows,
                       double *values, int64_t stride, struct error *error) {
    if (!reader->type->read(reader, first_row, rows, values, stride, error))
        return false;
    for (int64_t row = 0; row < rows && !reader->takes_any; row++, values += stride)
        for (int64_t x = 0; x < reader->shape.size[0]; x++)
            if (!isfinite(values[x]))
                return fail_not_finite(&reader->shape, first_row + row, x, values[x], error);
    return true;
}

bool field_reader_read(const struct field_reader *reader, int64_t first_row, int64_t rows,
                       double *values, int64_t stride, struct error *error) {
    if (first_row < 0 || rows < 0 || first_row + rows > shape_rows(&reader->shape))
        return FAIL_INPUT(error, "%s: the file has too few rows", reader->path);
    const int64_t block = 1 + BLOCK_VALUES / reader->shape.size[0];
    /* The earliest fault is the one reported, however the threads run. */
    int64_t failed_at = rows;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(io_threads(reader->threads)) if (rows > block)
    for (int64_t row = 0; row < rows; row += block) {
        struct error fault;
        if (read_block(reader, first_row + row, row + block < rows ? block : rows - row,
                       values + row * stride, stride, &fault))
            continue;
#pragma omp critical(field_reader_fault)
        if (row < failed_at) {
            failed_at = row;
            *error = fault;
        }
    }
    return failed_at == rows || reader_fail(reader->path, error);
}
