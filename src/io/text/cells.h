/* Splits a line into cells. */
#ifndef IO_TEXT_CELLS_H
#define IO_TEXT_CELLS_H

#include <stdbool.h>
#include <stddef.h>

/* As a separator: any run of spaces, with at most one tab in it. */
enum { BLANKS = ' ' };

struct text_cells {
    const char *rest; /* NULL after the last cell. */
    char separator;
    /* The last cell found, without its quotes and padding. */
    const char *text;
    size_t length;
};

/* A comment line has no cells, and a # ends any line. */
struct text_cells cells_of(const char *line, char separator);
bool cells_next(struct text_cells *cells);

#endif
