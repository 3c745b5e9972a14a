/* What the readers of each format are given. Each is a file of its own, and a line in
 * field_reader.c. Their messages leave out the path. */
#ifndef IO_READER_H
#define IO_READER_H

#include "io/path.h"
#include "io/rows.h"

struct field_file {
    const char *path;
    const char *dataset; /* HDF5 only; NULL for "/u" or the file's only array. */
    const double *range; /* PNG only: the values of black and white; NULL for 0 and 1. */
    int threads;         /* 0 for OpenMP's default. */
    bool takes_any;      /* NaN and infinity too, which the caller must then check for. */
};

struct field_reader {
    const struct reader_type *type;
    char path[PATH_MAX];
    int descriptor, threads;
    bool takes_any;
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

extern const struct reader_type npy_reader, table_reader, points_reader, hdf5_reader, png_reader;

/* Opens a regular file as one of this type; or returns NULL. */
struct field_reader *reader_open(const struct reader_type *type, const struct field_file *file,
                                 const struct shape *grid, struct error *error);
/* Takes NULL. */
void field_reader_close(struct field_reader *reader);

/* Reads exactly so many bytes of the reader's file. */
bool read_bytes(const struct field_reader *reader, int64_t offset, size_t count, void *bytes,
                struct error *error);

/* From NumPy's order, slowest axis first. Looks at no more than three extents. */
bool shape_from_extents(struct shape *shape, int count, const int64_t *extents,
                        struct error *error);

/* Always false. Puts the path before a reader's message, which may start with a line number. */
bool reader_fail(const char *path, struct error *error);

#endif
