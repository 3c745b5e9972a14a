#include "io/plot/canvas.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

cairo_t *canvas_open(double width, double height) {
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)ceil(width), (int)ceil(height));
    cairo_t *canvas = cairo_create(surface);
    cairo_surface_destroy(surface);
    canvas_colour(canvas, 0xFFFFFF);
    cairo_paint(canvas);
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    /* The desktop's subpixel setting would give the text coloured fringes. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(canvas, options);
    cairo_font_options_destroy(options);
    return canvas;
}

/* A failure shows when the file is closed. */
static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned count) {
    fwrite(bytes, 1, count, stream);
    return CAIRO_STATUS_SUCCESS;
}

bool canvas_close(cairo_t *canvas, struct staged_file *file, struct error *error) {
    cairo_status_t status = cairo_status(canvas);
    if (status == CAIRO_STATUS_SUCCESS)
        status =
            cairo_surface_write_to_png_stream(cairo_get_target(canvas), write_bytes, file->stream);
    cairo_destroy(canvas);
    return status == CAIRO_STATUS_SUCCESS ||
           FAIL_MACHINE(error, "cannot draw %s: %s", file->path, cairo_status_to_string(status));
}

void canvas_colour(cairo_t *canvas, unsigned colour) {
    cairo_set_source_rgb(canvas, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                         (colour & 255) / 255.0);
}

/* Through the middle of pixels, so that it is sharp. */
void canvas_line(cairo_t *canvas, double x0, double y0, double x1, double y1) {
    cairo_set_line_width(canvas, 1);
    cairo_move_to(canvas, floor(x0) + 0.5, floor(y0) + 0.5);
    cairo_line_to(canvas, floor(x1) + 0.5, floor(y1) + 0.5);
    cairo_stroke(canvas);
}

/* Shows the text at the current point, or only measures it. Returns its width. */
static double set_text(cairo_t *canvas, double size, const char *text, bool shows) {
    const char *caret = strchrnul(text, '^');
    char base[256];
    snprintf(base, sizeof base, "%.*s", (int)(caret - text), text);
    const char *const parts[] = {base, *caret ? caret + 1 : caret};
    double width = 0;
    for (int raised = 0; raised < 2; raised++) {
        cairo_text_extents_t extents;
        cairo_set_font_size(canvas, raised ? 0.75 * size : size);
        cairo_text_extents(canvas, parts[raised], &extents);
        width += extents.x_advance;
        if (shows) {
            cairo_rel_move_to(canvas, 0, raised ? -0.4 * size : 0);
            cairo_show_text(canvas, parts[raised]);
        }
    }
    return width;
}

double canvas_text_width(cairo_t *canvas, double size, const char *text) {
    return set_text(canvas, size, text, false);
}

void canvas_text(cairo_t *canvas, double x, double y, enum alignment alignment, double size,
                 const char *text) {
    const double width = canvas_text_width(canvas, size, text);
    cairo_move_to(canvas, round(x - width * alignment / 2), round(y + 0.36 * size));
    set_text(canvas, size, text, true);
    cairo_new_path(canvas);
}

void canvas_upright_text(cairo_t *canvas, double x, double y, double size, const char *text) {
    cairo_save(canvas);
    cairo_translate(canvas, round(x), round(y));
    cairo_rotate(canvas, -M_PI / 2);
    canvas_text(canvas, 0, 0, ALIGN_CENTRE, size, text);
    cairo_restore(canvas);
}
