#include "io/text/buffer.h"

#include <stdlib.h>
#include <string.h>

bool buffer_reserve(struct buffer *buffer, size_t count, struct error *error) {
    if (buffer->length + count < buffer->capacity)
        return true;
    const size_t capacity = 2 * buffer->length + count + 64;
    char *bytes = allocate(capacity, 1, error);
    if (!bytes)
        return false;
    if (buffer->bytes)
        memcpy(bytes, buffer->bytes, buffer->length);
    free(buffer->bytes);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

bool buffer_append(struct buffer *buffer, const void *bytes, size_t count, struct error *error) {
    if (!buffer_reserve(buffer, count, error))
        return false;
    memcpy(buffer->bytes + buffer->length, bytes, count);
    buffer->length += count;
    buffer->bytes[buffer->length] = '\0';
    return true;
}

bool buffer_append_text(struct buffer *buffer, const char *text, struct error *error) {
    return buffer_append(buffer, text, strlen(text), error);
}
