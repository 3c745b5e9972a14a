/* The lines of a text file, whatever its encoding and line ends, from any place in it. */
#ifndef IO_TEXT_LINES_H
#define IO_TEXT_LINES_H

#include "io/format.h"
#include "io/text/buffer.h"

enum encoding { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG };

/* The start of a line. */
struct text_place {
    int64_t offset, line;
};

enum text_step { TEXT_FAILED, TEXT_ENDED, TEXT_READ };

/* The caller sets the first four members and zeros the rest. */
struct lines {
    const struct field_reader *reader;
    enum encoding encoding;
    size_t max_length;
    struct text_place next;

    /* The last line read, without its end. No-break spaces, typographic minus signs and byte order
     * marks have become plain. */
    struct buffer text;
    struct text_place place;

    unsigned char *window; /* The file's bytes from window_start to window_end. */
    int64_t window_start, window_end;
};

bool detect_encoding(const struct field_reader *reader, enum encoding *encoding,
                     struct error *error);

enum text_step lines_next(struct lines *lines, struct error *error);
void lines_release(struct lines *lines);

#endif
