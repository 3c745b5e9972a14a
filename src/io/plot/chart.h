/* Line charts as PNG files. */
#ifndef IO_PLOT_CHART_H
#define IO_PLOT_CHART_H

#include <stdint.h>

#include "base/error.h"

/* Points that are not finite, or not above 0 on a log axis, are left out. */
struct chart_line {
    const char *name; /* For the legend; or NULL. */
    const double *x, *y;
    int64_t count;
    int64_t stride; /* From one x or y to the next; 0 counts as 1. */
    bool dashed;    /* Grey and without markers too: a limit or a reference. */
};

struct chart {
    const char *title; /* Or NULL. */
    const char *x_label, *y_label;
    bool x_log, y_log;
    bool x_counts; /* Only whole numbers get ticks. */
    const struct chart_line *lines;
    int line_count;
};

/* Stacks the charts in one picture. Fails in a build without Cairo. */
bool chart_write(const char *path, const struct chart *charts, int count, struct error *error);

#endif
