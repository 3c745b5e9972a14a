#include "io/text/cells.h"

#include <string.h>

struct text_cells cells_of(const char *line, char separator) {
    const char *start = line + strspn(line, " \t");
    const bool is_comment = start[0] == '%' || start[0] == '!' || strncmp(start, "//", 2) == 0 ||
                            strncmp(start, "```", 3) == 0;
    return (struct text_cells){.rest = is_comment ? NULL : line, .separator = separator};
}

static bool is_padding(char character, char separator) {
    return character == ' ' || (character == '\t' && separator != BLANKS && separator != '\t');
}

static const char *skip_padding(const char *at, char separator) {
    while (is_padding(*at, separator))
        at++;
    return at;
}

/* A spreadsheet's #N/A or #DIV/0! is a bad cell, which must not pass for a comment. */
static bool ends_line(const char *at) {
    if (*at != '#')
        return *at == '\0';
    const size_t capitals = strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(at, "#N/A", 4) != 0 &&
           !(capitals >= 3 && (at[1 + capitals] == '!' || at[1 + capitals] == '?'));
}

static bool ends_cell(const char *at, char separator) {
    return *at == separator || (*at == '\t' && separator == BLANKS) || ends_line(at);
}

static void set_cell(struct text_cells *cells, const char *start, const char *end) {
    while (start < end && is_padding(*start, ','))
        start++;
    while (end > start && is_padding(end[-1], ','))
        end--;
    cells->text = start;
    cells->length = (size_t)(end - start);
}

bool cells_next(struct text_cells *cells) {
    if (!cells->rest)
        return false;
    const char separator = cells->separator;
    const char *start = skip_padding(cells->rest, separator);
    const char *closing = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    const char *end = closing ? closing + 1 : start;
    while (!ends_cell(end, separator))
        end++;
    if (closing && skip_padding(closing + 1, separator) >= end)
        set_cell(cells, start + 1, closing);
    else
        set_cell(cells, start, end);

    end = skip_padding(end, separator);
    if (ends_line(end))
        cells->rest = NULL;
    else
        cells->rest = *end == separator || *end == '\t' ? end + 1 : end;
    return true;
}
