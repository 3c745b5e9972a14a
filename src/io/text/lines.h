/* The lines of a text file, whatever its encoding and line ends, from any place in it. */
#ifndef IO_TEXT_LINES_H
#define IO_TEXT_LINES_H

#include "base/encoding.h"
#include "io/reader.h"

/* The start of a line. The file is decoded in blocks of a fixed size. */
struct text_place {
    int64_t block;
    size_t offset; /* In the decoded block. */
    int64_t line;
};

enum text_step { TEXT_FAILED, TEXT_ENDED, TEXT_READ };

/* The caller sets the first four members and zeros the rest. */
struct text_lines {
    const struct field_reader *reader;
    struct encoding encoding;
    size_t max_length;
    struct text_place next;

    /* The last line read, without its end, and with plain spaces, minus signs and quotes. */
    char *text;
    struct text_place place;

    size_t capacity;
    char *block;
};

enum text_step lines_next(struct text_lines *lines, struct error *error);
void lines_release(struct text_lines *lines);

#endif
