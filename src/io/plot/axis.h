/* Axes with round, labelled ticks, and the frame that they enclose. */
#ifndef IO_PLOT_AXIS_H
#define IO_PLOT_AXIS_H

#include <math.h>

#include "io/plot/canvas.h"

struct plot_axis {
    double low, high; /* On a log axis, their logarithms. */
    bool log;
    const char *label;
    bool counts; /* Only whole numbers get ticks. */
};

/* The least and the greatest finite value seen. */
struct plot_extent {
    double low, high;
};

#define EMPTY_EXTENT ((struct plot_extent){INFINITY, -INFINITY})

static inline void extent_include(struct plot_extent *extent, double value) {
    if (!isfinite(value))
        return;
    extent->low = value < extent->low ? value : extent->low;
    extent->high = value > extent->high ? value : extent->high;
}

/* An axis over the extent, which is widened if it is empty or too narrow to divide. */
struct plot_axis axis_over(struct plot_extent extent, bool log, const char *label);

/* 0 at the low end and 1 at the high. On a log axis, pass the logarithm. */
double axis_fraction(const struct plot_axis *axis, double value);

enum { MAX_TICKS = 24, LABEL_BYTES = 48 };

struct ticks {
    int count;
    double step;
    double values[MAX_TICKS];
    char labels[MAX_TICKS][LABEL_BYTES];
};

/* With no more than about `most` intervals. */
struct ticks axis_ticks(const struct plot_axis *axis, double most);
double ticks_width(cairo_t *canvas, const struct ticks *ticks);

/* To so many significant digits, with a true minus sign, and a point in any locale. */
void format_label(char label[LABEL_BYTES], double value, int digits);

/* The significant digits, at least 6, that tell apart values this far apart within the extent. */
int digits_to_resolve(struct plot_extent extent, double distance);

struct plot_frame {
    double left, top, width, height;
    struct plot_axis x, y;
};

/* What a frame's ticks and labels need to its left, and below it. */
double frame_left_margin(const struct plot_frame *frame);
enum { FRAME_BOTTOM_MARGIN = 68, TICK_LENGTH = 5 };

void frame_draw_grid(cairo_t *canvas, const struct plot_frame *frame);
void frame_draw_outline(cairo_t *canvas, const struct plot_frame *frame);
void frame_draw_axes(cairo_t *canvas, const struct plot_frame *frame);

#endif
