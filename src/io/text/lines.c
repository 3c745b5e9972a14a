#include "io/text/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW_BYTES = 1 << 16, END_OF_FILE = -1, READ_FAILED = -2 };

bool detect_encoding(const struct field_reader *reader, enum encoding *encoding,
                     struct error *error) {
    unsigned char start[4] = {1, 1, 1, 1};
    if (!read_bytes(reader, 0, reader->bytes < 4 ? (size_t)reader->bytes : 4, start, error))
        return false;
    if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\xD0\xCF\x11\xE0", 4) == 0)
        return FAIL_INPUT(error, "%s: this is a spreadsheet's own file; export it as CSV",
                          reader->path);
    if (memcmp(start, "\xFF\xFE\0\0", 4) == 0 || memcmp(start, "\0\0\xFE\xFF", 4) == 0)
        return FAIL_INPUT(error, "%s: the text is UTF-32; save it as UTF-8", reader->path);
    if ((start[0] == 0xFF && start[1] == 0xFE) || start[1] == 0)
        *encoding = ENCODING_UTF16_LITTLE;
    else if ((start[0] == 0xFE && start[1] == 0xFF) || start[0] == 0)
        *encoding = ENCODING_UTF16_BIG;
    else
        *encoding = ENCODING_BYTES;
    return true;
}

static bool move_window(struct lines *lines, struct error *error) {
    if (!lines->window)
        lines->window = allocate(WINDOW_BYTES, 1, error);
    const int64_t left = lines->reader->bytes - lines->next.offset;
    const int64_t count = left < WINDOW_BYTES ? left : WINDOW_BYTES;
    if (!lines->window ||
        !read_bytes(lines->reader, lines->next.offset, (size_t)count, lines->window, error))
        return false;
    lines->window_start = lines->next.offset;
    lines->window_end = lines->next.offset + count;
    return true;
}

static int unit_bytes(const struct lines *lines) {
    return lines->encoding == ENCODING_BYTES ? 1 : 2;
}

/* The next byte or UTF-16 unit, which stays unread. */
static int peek(struct lines *lines, struct error *error) {
    const int64_t offset = lines->next.offset;
    if (offset + unit_bytes(lines) > lines->reader->bytes)
        return END_OF_FILE;
    if ((offset < lines->window_start || offset + unit_bytes(lines) > lines->window_end) &&
        !move_window(lines, error))
        return READ_FAILED;
    const unsigned char *at = lines->window + (offset - lines->window_start);
    if (lines->encoding == ENCODING_BYTES)
        return at[0];
    return lines->encoding == ENCODING_UTF16_LITTLE ? at[1] << 8 | at[0] : at[0] << 8 | at[1];
}

/* Reads the rest of a UTF-8 character of two or three bytes. A byte that starts none stands for
 * itself, as in Latin-1. */
static int finish_utf8(struct lines *lines, int lead, struct error *error) {
    const bool is_long = (lead & 0xF0) == 0xE0;
    if (!is_long && (lead & 0xE0) != 0xC0)
        return lead;
    int code = lead & (is_long ? 0x0F : 0x1F);
    for (int i = 0; i < (is_long ? 2 : 1); i++) {
        const int unit = peek(lines, error);
        if (unit < 0 || (unit & 0xC0) != 0x80)
            return lead;
        code = code << 6 | (unit & 0x3F);
        lines->next.offset++;
    }
    return code;
}

/* 0 for a character that is dropped. Numbers are ASCII, so no other character matters. */
static char plain_character(int code) {
    switch (code) {
    case 0x1A:   /* The end-of-file mark of DOS. */
    case 0x200B: /* Zero-width space. */
    case 0xFEFF: /* Byte order mark. */
        return 0;
    case '\f':
    case 0xA0:
    case 0x2009:
    case 0x202F:
        return ' ';
    case 0x2013: /* En dash. */
    case 0x2212:
        return '-';
    case 0x201C:
    case 0x201D:
        return '"';
    default:
        return (char)(code == '\t' || (code >= ' ' && code < 0x7F) ? code : '?');
    }
}

/* Most of a file is printable ASCII, which is copied in runs. */
static bool take_plain_run(struct lines *lines, struct error *error) {
    const unsigned char *start = lines->window + (lines->next.offset - lines->window_start);
    const unsigned char *end = lines->window + (lines->window_end - lines->window_start);
    const unsigned char *at = start;
    while (at < end && *at >= ' ' && *at < 0x7F)
        at++;
    lines->next.offset += at - start;
    return buffer_append(&lines->text, start, (size_t)(at - start), error);
}

static bool take_character(struct lines *lines, int unit, struct error *error) {
    const bool is_byte = lines->encoding == ENCODING_BYTES;
    if (is_byte && unit >= ' ' && unit < 0x7F)
        return take_plain_run(lines, error);
    lines->next.offset += unit_bytes(lines);
    const char plain = plain_character(is_byte ? finish_utf8(lines, unit, error) : unit);
    return !plain || buffer_append(&lines->text, &plain, 1, error);
}

static void take_line_end(struct lines *lines, int unit, struct error *error) {
    if (unit == '\r') {
        lines->next.offset += unit_bytes(lines);
        unit = peek(lines, error);
    }
    if (unit == '\n')
        lines->next.offset += unit_bytes(lines);
    lines->next.line++;
}

enum text_step lines_next(struct lines *lines, struct error *error) {
    lines->place = lines->next;
    lines->text.length = 0;
    if (!buffer_append(&lines->text, "", 0, error))
        return TEXT_FAILED;
    int unit = peek(lines, error);
    if (unit == END_OF_FILE)
        return TEXT_ENDED;
    for (; unit != '\n' && unit != '\r' && unit != END_OF_FILE; unit = peek(lines, error)) {
        if (unit == READ_FAILED || !take_character(lines, unit, error))
            return TEXT_FAILED;
        if (lines->text.length > lines->max_length) {
            error_set(error, POISSON_ERROR_INPUT,
                      "%s:%" PRId64 ": the line is longer than the limit for this grid, %zu "
                      "characters; give each row a line of its own",
                      lines->reader->path, lines->place.line, lines->max_length);
            return TEXT_FAILED;
        }
    }
    take_line_end(lines, unit, error);
    return TEXT_READ;
}

void lines_release(struct lines *lines) {
    free(lines->text.bytes);
    free(lines->window);
}
