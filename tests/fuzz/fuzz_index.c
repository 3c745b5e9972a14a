/* A resumed series reads the .pvd index that it finds. */
#include <limits.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "io/series.h"

static bool read_zeros(void *context, int64_t first_row, int64_t rows, double *values,
                       struct error *error) {
    (void)context, (void)first_row, (void)error;
    memset(values, 0, (size_t)rows * sizeof *values);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *index = fuzz_file("u.pvd", data, size);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.vti", (int)strlen(index) - 4, index);
    const struct snapshot snapshot = {
        .shape = {2, {1, 1, 1}}, .iteration = 20, .source = {read_zeros, NULL}};
    struct error error;
    struct series *series = series_open(path, true, &error);
    REQUIRE(series && series_write(series, &snapshot, &error) && series_close(series, &error));
    return 0;
}
