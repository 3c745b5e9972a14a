/* Text files as UTF-8. A byte order mark names a file's encoding; without one it is UTF-8.
 *
 * Decoding refuses nothing, so that stray bytes in a comment or a title do no harm. They come out
 * as bytes for which character_length() is 0, and a reader refuses those that it cannot skip. */
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include "base/error.h"

/* The cause and the remedy in such a refusal. The reader puts the file and the line before it. */
#define ENCODING_REFUSAL "this is not UTF-8 text; save the file as UTF-8"

struct encoding {
    const char *name; /* As iconv knows it. */
    size_t unit;      /* The bytes of an ASCII character. */
};

/* From the first bytes of a file, of which four are enough. */
struct encoding encoding_detect(const char *bytes, size_t size);

/* A file, or a piece that starts at a multiple of four bytes, as a string to be freed with free();
 * or NULL if the machine fails. NUL bytes become stray ones. Line ends stay as they are, and so
 * does the byte order mark, as U+FEFF, which space_length() counts as white space. */
char *encoding_decode(struct encoding encoding, const char *bytes, size_t size,
                      struct error *error);

#endif
