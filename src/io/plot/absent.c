/* Charts in a build without Cairo. */
#include "io/path.h"
#include "io/plot/chart.h"

bool chart_write(const char *path, const struct chart *charts, int count, struct error *error) {
    (void)charts, (void)count;
    return fail_without_library(path, "Cairo", error);
}
