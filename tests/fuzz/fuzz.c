#include "fuzz/fuzz.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "io/field_reader.h"

static char directory[PATH_MAX / 2];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_directory(void) {
    nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_file(const char *name, const uint8_t *data, size_t size) {
    static char path[PATH_MAX];
    if (!directory[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(directory, sizeof directory, "%s/poisson-fuzz-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(directory) && atexit(remove_directory) == 0);
    }
    snprintf(path, sizeof path, "%s/%s", directory, name);
    unlink(path); /* Truncating it instead would make some file systems flush. */
    FILE *file = fopen(path, "wb");
    REQUIRE(file && (size == 0 || fwrite(data, 1, size, file) == size) && fclose(file) == 0);
    return path;
}

static void check_refusal(const struct error *error, const char *path) {
    REQUIRE(error->code == POISSON_ERROR_INPUT);
    REQUIRE(strncmp(error->message, path, strlen(path)) == 0);
    /* That is said when the second pass over a file disagrees with the first. */
    REQUIRE(!strrchr(error->message, ';') ||
            strcmp(strrchr(error->message, ';'), "; run again") != 0);
}

/* Whatever is read is finite, and the same whole as row by row. */
static void check_values(const struct field_reader *reader, const char *path) {
    const struct shape shape = field_reader_shape(reader);
    const int64_t nx = shape.size[0];
    const int64_t rows = shape_rows(&shape);
    double *whole = malloc((size_t)(nx * rows) * sizeof *whole);
    double *row = malloc((size_t)nx * sizeof *row);
    REQUIRE(whole && row);
    struct error error = {0};
    const bool ok = field_reader_read(reader, 0, rows, whole, nx, &error);
    if (!ok)
        check_refusal(&error, path);
    for (int64_t i = 0; ok && i < nx * rows; i++)
        REQUIRE(isfinite(whole[i]));
    for (int64_t y = rows - 1; ok && y >= 0; y -= 1 + rows / 3) {
        REQUIRE(field_reader_read(reader, y, 1, row, nx + 1, &error));
        REQUIRE(memcmp(row, whole + y * nx, (size_t)nx * sizeof *row) == 0);
    }
    free(row);
    free(whole);
}

/* Returns the file's shape, or one of no dimensions. */
static struct shape read_for(const char *path, struct shape grid) {
    struct error error = {0};
    struct field_reader *reader =
        field_reader_open(&(struct field_file){.path = path}, &grid, &error);
    if (!reader) {
        check_refusal(&error, path);
        return (struct shape){0};
    }
    const struct shape shape = field_reader_shape(reader);
    if (memcmp(shape.size, grid.size, sizeof grid.size) == 0)
        check_values(reader, path);
    field_reader_close(reader);
    return shape;
}

void fuzz_field_reader(const char *name, const uint8_t *data, size_t size) {
    const char *path = fuzz_file(name, data, size);
    read_for(path, (struct shape){3, {3, 2, 2}});
    const struct shape own = read_for(path, (struct shape){2, {3, 2, 1}});
    if (own.dimensions && own.size[0] * shape_rows(&own) <= 1 << 16)
        read_for(path, own);
}
