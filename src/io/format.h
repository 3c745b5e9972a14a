/* The file formats of fields. Adding one is a reader or a writer, and a line in format.c. */
#ifndef IO_FORMAT_H
#define IO_FORMAT_H

#include "io/field_reader.h"
#include "io/output.h"
#include "io/staged_file.h"

struct field_reader {
    const struct reader_type *type;
    char *path;
    int descriptor, threads;
    int64_t bytes;
    struct shape shape;
    void *state; /* The type's own: `state_size` zeroed bytes. */
};

struct reader_type {
    size_t state_size;
    /* Sets the reader's shape. */
    bool (*open)(struct field_reader *reader, const struct field_file *file,
                 const struct shape *grid, struct error *error);
    /* Runs on several threads at once. */
    bool (*read)(const struct field_reader *reader, int64_t first_row, int64_t rows, double *values,
                 int64_t stride, struct error *error);
    /* Also follows an `open` that failed. */
    void (*close)(struct field_reader *reader);
};

typedef bool field_writer(struct staged_file *file, const struct snapshot *snapshot,
                          struct error *error);

struct format {
    const char *extension;
    const struct reader_type *reader;        /* NULL if it cannot be read, or not by this build. */
    field_writer *write;                     /* Likewise. */
    const char *reader_needs, *writer_needs; /* The library without which each is NULL. */
    bool one_array; /* The gradient's components then go to files of their own. */
};

extern const struct reader_type npy_reader, table_reader, points_reader, hdf5_reader, png_reader;
field_writer npy_write, table_write, points_write, hdf5_write, vti_write, picture_write;

/* From the last dot of the file's name; or the empty text at the path's end. */
const char *path_extension(const char *path);
bool path_has_extension(const char *path, const char *extension);

/* Writes `path` with `suffix` before its extension. */
bool path_with_suffix(char result[PATH_MAX], const char *path, const char *suffix,
                      struct error *error);

const struct format *format_for_reading(const char *path, struct error *error);
const struct format *format_for_writing(const char *path, struct error *error);

/* Both are always false. The first puts the path before the message. */
bool fail_in(const char *path, struct error *error);
bool fail_without_library(const char *path, const char *library, struct error *error);

/* Reads exactly so many bytes of the reader's file. */
bool read_bytes(const struct field_reader *reader, int64_t offset, size_t count, void *bytes,
                struct error *error);

#define MAX_ARRAY_VALUES (INT64_C(1) << 48)

/* From NumPy's order, slowest axis first. Looks at no more than three extents. */
bool shape_from_extents(struct shape *shape, int count, const int64_t *extents,
                        struct error *error);

/* Opens a regular file for reading, or returns -1. */
int open_input(const char *path, int64_t *bytes, struct error *error);

#endif
