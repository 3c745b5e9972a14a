#include "io/plot/axis.h"

#include <stdio.h>
#include <string.h>

#include "base/c_locale.h"

#define MINUS "\xE2\x88\x92"

/* Differences of values within this cannot overflow. */
#define LARGEST 1e307

struct plot_axis axis_over(struct plot_extent extent, bool log, const char *label) {
    if (extent.low > extent.high)
        return (struct plot_axis){0, 1, log, label, false};
    const double low = fmin(fmax(extent.low, -LARGEST), LARGEST);
    const double high = fmin(fmax(extent.high, -LARGEST), LARGEST);
    const double size = fmax(fabs(low), fabs(high));
    if (high - low > 1e-12 * size && high - low > 1e-300)
        return (struct plot_axis){low, high, log, label, false};
    const double margin = log || size < 1e-290 ? 1 : size / 10;
    return (struct plot_axis){low - margin, high + margin, log, label, false};
}

double axis_fraction(const struct plot_axis *axis, double value) {
    return (value - axis->low) / (axis->high - axis->low);
}

void format_label(char label[LABEL_BYTES], double value, int digits) {
    char plain[LABEL_BYTES / 2 + 8];
    c_snprintf(plain, sizeof plain, "%.*g", digits < 15 ? digits : 15, value + 0.0);
    char *end = label;
    for (const char *at = plain; *at; at++) {
        const bool pads_exponent = *at == '0' && at - plain > 1 && at[-2] == 'e';
        if (*at == '+' || pads_exponent)
            continue;
        if (*at == '-')
            end = stpcpy(end, MINUS);
        else
            *end++ = *at;
    }
    *end = '\0';
}

/* The least of 1, 2 and 5 times a power of ten that is not below `size`. */
static double round_step(double size) {
    const double power = pow(10, floor(log10(size)));
    const double ratio = size / power * (1 - 1e-9);
    if (ratio <= 2)
        return ratio <= 1 ? power : 2 * power;
    return ratio <= 5 ? 5 * power : 10 * power;
}

static struct ticks multiples(double low, double high, double step) {
    struct ticks ticks = {.step = step};
    const double first = ceil(low / step - 1e-3);
    while (ticks.count < MAX_TICKS && first + ticks.count <= high / step + 1e-3) {
        ticks.values[ticks.count] = (first + ticks.count) * step;
        ticks.count++;
    }
    return ticks;
}

int digits_to_resolve(struct plot_extent extent, double distance) {
    const double size = fmax(fabs(extent.low), fabs(extent.high));
    return distance > 0 ? (int)fmax(floor(log10(size)) - floor(log10(distance)) + 2, 6) : 6;
}

static struct ticks linear_ticks(double low, double high, double most) {
    struct ticks ticks = multiples(low, high, round_step((high - low) / most));
    const int digits = digits_to_resolve((struct plot_extent){low, high}, ticks.step);
    for (int i = 0; i < ticks.count; i++)
        format_label(ticks.labels[i], ticks.values[i], digits);
    return ticks;
}

static struct ticks decade_ticks(const struct plot_axis *axis, double most) {
    const double step = fmax(1, round_step((axis->high - axis->low) / most));
    struct ticks ticks = multiples(axis->low, axis->high, step);
    for (int i = 0; i < ticks.count; i++)
        snprintf(ticks.labels[i], LABEL_BYTES, "10^%s%d", ticks.values[i] < 0 ? MINUS : "",
                 (int)fabs(ticks.values[i]));
    return ticks;
}

/* Too few decades for their own ticks: 1, 2 and 5 in each, or within one decade, even steps. */
static struct ticks short_log_ticks(const struct plot_axis *axis, double most) {
    struct ticks ticks = {0};
    if (axis->high - axis->low < 1) {
        ticks = linear_ticks(pow(10, axis->low), pow(10, axis->high), most);
        for (int i = 0; i < ticks.count; i++)
            ticks.values[i] = log10(ticks.values[i]);
        return ticks;
    }
    static const double factors[] = {1, 2, 5};
    for (int i = 0; i < 12; i++) {
        const int decade = (int)floor(axis->low) + i / 3;
        const double value = decade + log10(factors[i % 3]);
        if (value < axis->low || value > axis->high)
            continue;
        ticks.values[ticks.count] = value;
        format_label(ticks.labels[ticks.count++], pow(10, value), 6);
    }
    return ticks;
}

struct ticks axis_ticks(const struct plot_axis *axis, double most) {
    most = fmax(most, 1);
    if (axis->counts)
        most = fmin(most, axis->high - axis->low);
    if (!axis->log)
        return linear_ticks(axis->low, axis->high, most);
    const bool is_short = axis->high - axis->low < 2.5 && fabs(axis->low) < 280;
    return is_short ? short_log_ticks(axis, most) : decade_ticks(axis, most);
}

double ticks_width(cairo_t *canvas, const struct ticks *ticks) {
    double width = 0;
    for (int i = 0; i < ticks->count; i++)
        width = fmax(width, canvas_text_width(canvas, TICK_FONT, ticks->labels[i]));
    return width;
}

static struct ticks ticks_along(cairo_t *canvas, const struct plot_frame *frame) {
    const struct ticks ticks = axis_ticks(&frame->x, frame->width / 75);
    const double needed = ticks_width(canvas, &ticks) + 20;
    return needed > 75 ? axis_ticks(&frame->x, frame->width / needed) : ticks;
}

static struct ticks ticks_beside(const struct plot_frame *frame) {
    struct ticks ticks = axis_ticks(&frame->y, fmin(frame->height / 40, 9));
    if (frame->height < TICK_FONT && ticks.count > 1)
        ticks.count = 1;
    return ticks;
}

static double pixel_x(const struct plot_frame *frame, double value) {
    return frame->left - 0.5 + (frame->width + 1) * axis_fraction(&frame->x, value);
}

static double pixel_y(const struct plot_frame *frame, double value) {
    return frame->top + frame->height + 0.5 - (frame->height + 1) * axis_fraction(&frame->y, value);
}

double frame_left_margin(const struct plot_frame *frame) {
    cairo_t *ruler = canvas_open(1, 1);
    const struct ticks ticks = ticks_beside(frame);
    const double width = ticks_width(ruler, &ticks);
    cairo_destroy(ruler);
    return ceil(width) + 52;
}

void frame_draw_grid(cairo_t *canvas, const struct plot_frame *frame) {
    const struct ticks along = ticks_along(canvas, frame);
    const struct ticks beside = ticks_beside(frame);
    canvas_colour(canvas, GRID_INK);
    for (int i = 0; i < along.count; i++) {
        const double x = pixel_x(frame, along.values[i]);
        canvas_line(canvas, x, frame->top, x, frame->top + frame->height);
    }
    for (int i = 0; i < beside.count; i++) {
        const double y = pixel_y(frame, beside.values[i]);
        canvas_line(canvas, frame->left, y, frame->left + frame->width, y);
    }
}

void frame_draw_outline(cairo_t *canvas, const struct plot_frame *frame) {
    canvas_colour(canvas, INK);
    cairo_set_line_width(canvas, 1);
    cairo_rectangle(canvas, frame->left - 0.5, frame->top - 0.5, frame->width + 1,
                    frame->height + 1);
    cairo_stroke(canvas);
}

void frame_draw_axes(cairo_t *canvas, const struct plot_frame *frame) {
    const struct ticks along = ticks_along(canvas, frame);
    const struct ticks beside = ticks_beside(frame);
    const double bottom = frame->top + frame->height;
    frame_draw_outline(canvas, frame);
    for (int i = 0; i < along.count; i++) {
        const double x = pixel_x(frame, along.values[i]);
        canvas_line(canvas, x, bottom, x, bottom + TICK_LENGTH);
        canvas_text(canvas, x, bottom + 20, ALIGN_CENTRE, TICK_FONT, along.labels[i]);
    }
    for (int i = 0; i < beside.count; i++) {
        const double y = pixel_y(frame, beside.values[i]);
        canvas_line(canvas, frame->left - 1, y, frame->left - 1 - TICK_LENGTH, y);
        canvas_text(canvas, frame->left - 11, y, ALIGN_RIGHT, TICK_FONT, beside.labels[i]);
    }
    canvas_text(canvas, frame->left + frame->width / 2, bottom + 46, ALIGN_CENTRE, LABEL_FONT,
                frame->x.label);
    const double x = frame->left - ticks_width(canvas, &beside) - 30;
    const double y = frame->top + frame->height / 2;
    if (strlen(frame->y.label) > 1)
        canvas_upright_text(canvas, x, y, LABEL_FONT, frame->y.label);
    else
        canvas_text(canvas, x, y, ALIGN_CENTRE, LABEL_FONT, frame->y.label);
}
