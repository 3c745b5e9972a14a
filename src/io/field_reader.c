#include "io/field_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/format.h"

/* A thread's share at a time: still in its cache when the values are checked. */
enum { BLOCK_VALUES = 1 << 16 };

int open_input(const char *path, int64_t *bytes, struct error *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for ever. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        error_set(error, POISSON_ERROR_INPUT, "%s: cannot open it: %s; check the path", path,
                  strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        error_set(error, POISSON_ERROR_INPUT, "%s: this is %s; name a file", path,
                  S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    } else if (status.st_size == 0) {
        error_set(error, POISSON_ERROR_INPUT, "%s: the file is empty", path);
    } else {
        *bytes = status.st_size;
        return descriptor;
    }
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

bool read_bytes(const struct field_reader *reader, int64_t offset, size_t count, void *bytes,
                struct error *error) {
    for (size_t done = 0; done < count;) {
        const ssize_t got =
            pread(reader->descriptor, (char *)bytes + done, count - done, offset + (int64_t)done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return FAIL_INPUT(error, "%s: the file is truncated; save or copy it again",
                              reader->path);
        else if (errno != EINTR)
            return FAIL_MACHINE(error, "%s: cannot read it: %s", reader->path, strerror(errno));
    }
    return true;
}

static bool open_as(struct field_reader *reader, const struct field_file *file,
                    const struct shape *grid, struct error *error) {
    const size_t path_size = strlen(file->path) + 1;
    reader->path = allocate(path_size, 1, error);
    reader->state = reader->path ? allocate(1, reader->type->state_size, error) : NULL;
    if (!reader->state)
        return false;
    memcpy(reader->path, file->path, path_size);
    reader->descriptor = open_input(file->path, &reader->bytes, error);
    return reader->descriptor >= 0 && reader->type->open(reader, file, grid, error);
}

static bool options_apply(const struct field_file *file, struct error *error) {
    const char *path = file->path;
    if (file->range && !path_has_extension(path, ".png"))
        return FAIL_INPUT(error, "%s: only a .png picture takes a range; remove it", path);
    if (file->dataset && !path_has_extension(path, ".h5") && !path_has_extension(path, ".hdf5"))
        return FAIL_INPUT(error, "%s: only an .h5 file has datasets; remove `dataset`", path);
    return true;
}

struct field_reader *field_reader_open(const struct field_file *file, const struct shape *grid,
                                       struct error *error) {
    const struct format *format = format_for_reading(file->path, error);
    if (!format || !options_apply(file, error))
        return NULL;
    struct field_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    reader->type = format->reader;
    reader->descriptor = -1;
    reader->threads = io_threads(file->threads);
    if (open_as(reader, file, grid, error))
        return reader;
    field_reader_close(reader);
    return NULL;
}

struct shape field_reader_shape(const struct field_reader *reader) {
    return reader->shape;
}

static bool fail_not_finite(const struct field_reader *reader, int64_t row, int64_t x, double value,
                            struct error *error) {
    const int64_t y = row % reader->shape.size[1];
    const int64_t z = row / reader->shape.size[1];
    error_set(error, POISSON_ERROR_INPUT,
              "row %" PRId64 ", column %" PRId64 " (counting from 1) is %s; every value must be a "
              "finite number",
              y + 1, x + 1, isnan(value) ? "NaN" : "infinite");
    if (reader->shape.dimensions == 3)
        error_prefix(error, "slice %" PRId64 ", ", z + 1);
    return fail_in(reader->path, error);
}

static bool read_block(const struct field_reader *reader, int64_t first_row, int64_t rows,
                       double *values, int64_t stride, struct error *error) {
    if (!reader->type->read(reader, first_row, rows, values, stride, error))
        return false;
    for (int64_t row = 0; row < rows; row++, values += stride)
        for (int64_t x = 0; x < reader->shape.size[0]; x++)
            if (!isfinite(values[x]))
                return fail_not_finite(reader, first_row + row, x, values[x], error);
    return true;
}

bool field_reader_read(const struct field_reader *reader, int64_t first_row, int64_t rows,
                       double *values, int64_t stride, struct error *error) {
    if (first_row < 0 || rows < 0 || first_row + rows > shape_rows(&reader->shape))
        return FAIL_INPUT(error, "%s: the file has too few rows", reader->path);
    const int64_t block = 1 + BLOCK_VALUES / reader->shape.size[0];
    /* The earliest fault is the one reported, however the threads run. */
    int64_t failed_at = rows;
#pragma omp parallel for schedule(dynamic) num_threads(reader->threads) if (rows > block)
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
    return failed_at == rows;
}

void field_reader_close(struct field_reader *reader) {
    if (!reader)
        return;
    if (reader->descriptor >= 0) {
        reader->type->close(reader);
        close(reader->descriptor);
    }
    free(reader->state);
    free(reader->path);
    free(reader);
}

bool shape_from_extents(struct shape *shape, int count, const int64_t *extents,
                        struct error *error) {
    if (count < 1 || count > 3)
        return FAIL_INPUT(error, "the array has %d dimensions; save it as (ny, nx) or (nz, ny, nx)",
                          count);
    *shape = (struct shape){count, {1, 1, 1}};
    int64_t room = MAX_ARRAY_VALUES;
    for (int axis = 0; axis < count; axis++) {
        const int64_t extent = extents[count - 1 - axis];
        if (extent == 0)
            return FAIL_INPUT(error, "the array is empty");
        if (extent < 0 || extent > room)
            return FAIL_INPUT(error, "the array claims more values than the limit, 2^48");
        room /= extent;
        shape->size[axis] = extent;
    }
    return true;
}
