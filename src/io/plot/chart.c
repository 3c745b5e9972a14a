#include "io/plot/chart.h"

#include "io/plot/axis.h"

enum {
    PLOT_WIDTH = 800,
    PLOT_HEIGHT = 400,
    TOP_MARGIN = 24,
    TITLE_HEIGHT = 32,
    RIGHT_MARGIN = 44,
    LEGEND_KEY = 56,
    MAX_MARKED_POINTS = 40
};

/* Colours that stay apart under colour blindness. */
static const unsigned palette[] = {0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                   0xE69F00, 0x56B4E9, 0x000000, 0xBDB220};

struct chart_point {
    double x, y;
};

/* In the axes' own units. False if it has no place on them. */
static bool point_at(const struct chart *chart, const struct chart_line *line, int64_t i,
                     struct chart_point *point) {
    const int64_t at = i * (line->stride ? line->stride : 1);
    point->x = chart->x_log ? log10(line->x[at]) : line->x[at];
    point->y = chart->y_log ? log10(line->y[at]) : line->y[at];
    return isfinite(point->x) && isfinite(point->y);
}

static void widen(struct plot_axis *axis, double fraction) {
    const double margin = fraction * (axis->high - axis->low);
    axis->low -= margin;
    axis->high += margin;
}

static struct plot_frame frame_for(const struct chart *chart) {
    struct plot_extent x = EMPTY_EXTENT;
    struct plot_extent y = EMPTY_EXTENT;
    struct chart_point point;
    for (int index = 0; index < chart->line_count; index++)
        for (int64_t i = 0; i < chart->lines[index].count; i++)
            if (point_at(chart, &chart->lines[index], i, &point)) {
                extent_include(&x, point.x);
                extent_include(&y, point.y);
            }
    struct plot_frame frame = {.width = PLOT_WIDTH,
                               .height = PLOT_HEIGHT,
                               .x = axis_over(x, chart->x_log, chart->x_label),
                               .y = axis_over(y, chart->y_log, chart->y_label)};
    frame.x.counts = chart->x_counts;
    widen(&frame.x, 0.025);
    widen(&frame.y, 0.05);
    return frame;
}

static struct chart_point to_pixels(const struct plot_frame *frame, struct chart_point point) {
    const double up = fmax(0, fmin(1, axis_fraction(&frame->y, point.y)));
    return (struct chart_point){frame->left + frame->width * axis_fraction(&frame->x, point.x),
                                frame->top + frame->height * (1 - up)};
}

/* The points that fall in one column of pixels. A history can have millions, and their first,
 * highest, lowest and last draw the same line. */
struct plot_column {
    double x, last;
    struct plot_extent span;
};

static void trace_column(cairo_t *canvas, const struct plot_column *column) {
    if (column->span.low > column->span.high)
        return;
    cairo_line_to(canvas, column->x, column->span.low);
    cairo_line_to(canvas, column->x, column->span.high);
    cairo_line_to(canvas, column->x, column->last);
}

static void trace_line(cairo_t *canvas, const struct plot_frame *frame, const struct chart *chart,
                       const struct chart_line *line) {
    struct plot_column column = {.x = -1, .span = EMPTY_EXTENT};
    struct chart_point point;
    for (int64_t i = 0; i < line->count; i++) {
        if (!point_at(chart, line, i, &point))
            continue;
        point = to_pixels(frame, point);
        if (fabs(point.x - column.x) > 0.25) {
            trace_column(canvas, &column);
            cairo_line_to(canvas, point.x, point.y);
            column = (struct plot_column){.x = point.x, .span = EMPTY_EXTENT};
        } else {
            column.last = point.y;
            extent_include(&column.span, point.y);
        }
    }
    trace_column(canvas, &column);
}

static void stroke_as(cairo_t *canvas, const struct chart *chart, int index) {
    static const double dashes[] = {7, 7};
    const bool dashed = chart->lines[index].dashed;
    size_t solid_before = 0;
    for (int i = 0; i < index; i++)
        solid_before += !chart->lines[i].dashed;
    canvas_colour(canvas,
                  dashed ? FAINT_INK : palette[solid_before % (sizeof palette / sizeof *palette)]);
    cairo_save(canvas);
    cairo_set_line_width(canvas, dashed ? 1.5 : 2.5);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
    cairo_set_dash(canvas, dashes, dashed ? 2 : 0, 0);
    cairo_stroke(canvas);
    cairo_restore(canvas);
}

static void draw_line(cairo_t *canvas, const struct plot_frame *frame, const struct chart *chart,
                      int index) {
    const struct chart_line *line = &chart->lines[index];
    trace_line(canvas, frame, chart, line);
    stroke_as(canvas, chart, index);
    struct chart_point point;
    for (int64_t i = 0; !line->dashed && line->count <= MAX_MARKED_POINTS && i < line->count; i++)
        if (point_at(chart, line, i, &point)) {
            point = to_pixels(frame, point);
            cairo_arc(canvas, point.x, point.y, 4.5, 0, 2 * M_PI);
            cairo_fill(canvas);
        }
}

static void draw_legend(cairo_t *canvas, const struct plot_frame *frame,
                        const struct chart *chart) {
    const double left = frame->left + frame->width;
    double y = frame->top + 12;
    for (int index = 0; index < chart->line_count; index++) {
        if (!chart->lines[index].name)
            continue;
        cairo_move_to(canvas, left + 20, y);
        cairo_line_to(canvas, left + LEGEND_KEY - 10, y);
        stroke_as(canvas, chart, index);
        canvas_colour(canvas, INK);
        canvas_text(canvas, left + LEGEND_KEY, y, ALIGN_LEFT, TICK_FONT, chart->lines[index].name);
        y += 26;
    }
}

static double right_margin(const struct chart *chart) {
    cairo_t *ruler = canvas_open(1, 1);
    double margin = RIGHT_MARGIN;
    for (int index = 0; index < chart->line_count; index++) {
        const char *name = chart->lines[index].name;
        if (name)
            margin = fmax(margin, LEGEND_KEY + 20 + canvas_text_width(ruler, TICK_FONT, name));
    }
    cairo_destroy(ruler);
    return margin;
}

static double space_above(const struct chart *chart) {
    return TOP_MARGIN + (chart->title ? TITLE_HEIGHT : 0);
}

static void draw_chart(cairo_t *canvas, const struct chart *chart, double left, double top) {
    struct plot_frame frame = frame_for(chart);
    frame.left = left;
    frame.top = top + space_above(chart);
    frame_draw_grid(canvas, &frame);
    for (int index = 0; index < chart->line_count; index++)
        draw_line(canvas, &frame, chart, index);
    frame_draw_axes(canvas, &frame);
    if (chart->title)
        canvas_text(canvas, left, frame.top - 24, ALIGN_LEFT, TITLE_FONT, chart->title);
    draw_legend(canvas, &frame, chart);
}

static double chart_height(const struct chart *chart) {
    return space_above(chart) + PLOT_HEIGHT + FRAME_BOTTOM_MARGIN;
}

bool chart_write(const char *path, const struct chart *charts, int count, struct error *error) {
    struct staged_file file;
    if (!staged_open(&file, path, error))
        return false;
    double left = 0;
    double right = 0;
    double height = 0;
    for (int i = 0; i < count; i++) {
        const struct plot_frame frame = frame_for(&charts[i]);
        left = fmax(left, frame_left_margin(&frame));
        right = fmax(right, right_margin(&charts[i]));
        height += chart_height(&charts[i]);
    }
    cairo_t *canvas = canvas_open(left + PLOT_WIDTH + right, height);
    double top = 0;
    for (int i = 0; i < count; i++) {
        draw_chart(canvas, &charts[i], left, top);
        top += chart_height(&charts[i]);
    }
    return staged_close(&file, canvas_close(canvas, &file, error), error);
}
