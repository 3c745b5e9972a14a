/* The results as charts: rates over the grid's size, or over block and depth for one problem. */
#ifndef BENCH_DRAWING_H
#define BENCH_DRAWING_H

#include "base/error.h"
#include "poisson_bench.h"

/* All zeros is a valid start. */
struct drawing {
    struct dot *dots;
    int count, room;
};

/* Refuses a path that drawing_write() could not write. */
bool drawing_check(const char *path, struct error *error);

/* Leaves out results that are skipped or wrong. */
bool drawing_add(struct drawing *drawing, const poisson_timing *timing, struct error *error);
bool drawing_write(struct drawing *drawing, const char *path, struct error *error);
void drawing_release(struct drawing *drawing);

#endif
