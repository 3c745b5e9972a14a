#include "io/text/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { BLOCK_BYTES = 1 << 16 };

/* The rest of the block from the next place on; "" at the end of the file; or NULL. */
static const char *unread(struct text_lines *lines, struct error *error) {
    struct text_place *next = &lines->next;
    while (!lines->block || !lines->block[next->offset]) {
        if (lines->block)
            *next = (struct text_place){next->block + 1, 0, next->line};
        free(lines->block);
        lines->block = NULL;
        const int64_t left = lines->reader->bytes - next->block * BLOCK_BYTES;
        if (left <= 0)
            return "";
        char bytes[BLOCK_BYTES];
        const size_t count = left < BLOCK_BYTES ? (size_t)left : BLOCK_BYTES;
        if (read_bytes(lines->reader, next->block * BLOCK_BYTES, count, bytes, error))
            lines->block = encoding_decode(lines->encoding, bytes, count, error);
        if (!lines->block)
            return NULL;
        next->offset = strnlen(lines->block, next->offset); /* The file may have changed. */
    }
    return lines->block + next->offset;
}

/* Numbers are ASCII, so no other character matters. */
static void make_plain(char *text) {
    char *end = text;
    for (; *text; end++) {
        size_t length = 0;
        *end = *text;
        if (*text == '\t' || (*text >= ' ' && *text <= '~'))
            length = 1;
        else if ((length = space_length(text)))
            *end = ' ';
        else if ((length = prefix_length(text, "\u2212") + prefix_length(text, "\u2013")))
            *end = '-';
        else if ((length = prefix_length(text, "\u201c") + prefix_length(text, "\u201d")))
            *end = '"';
        text += length ? length : 1;
    }
    *end = '\0';
}

static bool reserve(struct text_lines *lines, size_t length, struct error *error) {
    if (length > lines->max_length)
        return FAIL_INPUT(error,
                          "%" PRId64 ": the line is longer than the limit for this grid, %zu "
                          "characters; give each row a line of its own",
                          lines->place.line, lines->max_length);
    if (length < lines->capacity)
        return true;
    char *text = realloc(lines->text, 2 * length + 1);
    if (!text)
        return FAIL_MACHINE(error, "out of memory; free some");
    lines->text = text;
    lines->capacity = 2 * length + 1;
    return true;
}

enum text_step lines_next(struct text_lines *lines, struct error *error) {
    lines->place = lines->next;
    const char *rest = unread(lines, error);
    if (rest && !*rest)
        return TEXT_ENDED;
    size_t length = 0;
    for (size_t run = 1; rest && run > 0; rest = unread(lines, error)) {
        run = strcspn(rest, "\r\n");
        if (!reserve(lines, length + run, error))
            return TEXT_FAILED;
        memcpy(lines->text + length, rest, run);
        length += run;
        lines->next.offset += run;
    }
    if (rest && *rest == '\r') {
        lines->next.offset++;
        rest = unread(lines, error);
    }
    if (!rest)
        return TEXT_FAILED;
    lines->next.offset += *rest == '\n';
    lines->next.line++;
    lines->text[length] = '\0';
    make_plain(lines->text);
    return TEXT_READ;
}

void lines_release(struct text_lines *lines) {
    free(lines->text);
    free(lines->block);
}
