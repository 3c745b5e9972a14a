/* Memory that grows at its end. */
#ifndef IO_TEXT_BUFFER_H
#define IO_TEXT_BUFFER_H

#include "base/error.h"

/* All zeros is an empty one. Once it has any, a NUL follows its bytes. Freed with free(bytes). */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

/* Makes room for `count` more bytes and the NUL. */
bool buffer_reserve(struct buffer *buffer, size_t count, struct error *error);
bool buffer_append(struct buffer *buffer, const void *bytes, size_t count, struct error *error);
bool buffer_append_text(struct buffer *buffer, const char *text, struct error *error);

#endif
