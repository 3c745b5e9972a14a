/* A white picture to draw on with Cairo. Lengths are pixels, and y runs downward. */
#ifndef IO_PLOT_CANVAS_H
#define IO_PLOT_CANVAS_H

#include <cairo.h>

#include "io/staged_file.h"

enum { TICK_FONT = 16, LABEL_FONT = 18, TITLE_FONT = 20 };

/* Colours are 0xRRGGBB. */
enum { INK = 0x262A30, FAINT_INK = 0x6B7280, GRID_INK = 0xE5E7EB };

/* Cairo keeps the first failure, and canvas_close reports it, so drawing needs no checks. */
cairo_t *canvas_open(double width, double height);
/* Writes the PNG and frees the canvas. */
bool canvas_close(cairo_t *canvas, struct staged_file *file, struct error *error);

void canvas_colour(cairo_t *canvas, unsigned colour);
void canvas_line(cairo_t *canvas, double x0, double y0, double x1, double y1);

enum alignment { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT };

/* `y` is the middle of a digit. What follows a ^ is raised. */
void canvas_text(cairo_t *canvas, double x, double y, enum alignment alignment, double size,
                 const char *text);
/* Centred, and reading upward. */
void canvas_upright_text(cairo_t *canvas, double x, double y, double size, const char *text);
double canvas_text_width(cairo_t *canvas, double size, const char *text);

#endif
