#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char stray_byte = '\xff'; /* No UTF-8 text holds it. */

struct encoding encoding_detect(const char *bytes, size_t size) {
    static const struct {
        const char *mark;
        struct encoding encoding;
    } marks[] = {{"\xff\xfe\0\0", {"UTF-32LE", 4}},
                 {"\0\0\xfe\xff", {"UTF-32BE", 4}},
                 {"\xff\xfe", {"UTF-16LE", 2}},
                 {"\xfe\xff", {"UTF-16BE", 2}}};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        const size_t unit = marks[i].encoding.unit;
        if (size >= unit && memcmp(bytes, marks[i].mark, unit) == 0)
            return marks[i].encoding;
    }
    return (struct encoding){"UTF-8", 1};
}

/* Returns the end of what it wrote, or NULL. */
static char *convert(struct encoding encoding, const char *bytes, size_t size, char *text,
                     struct error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding.name);
    if ((intptr_t)converter == -1) {
        error_set(error, POISSON_ERROR_MACHINE, "cannot convert %s: %s; save the file as UTF-8",
                  encoding.name, strerror(errno));
        return NULL;
    }
    char *next = (char *)bytes; /* iconv only reads them. */
    size_t room = 2 * size;
    while (iconv(converter, &next, &size, &text, &room) == (size_t)-1) {
        const size_t broken = size < encoding.unit ? size : encoding.unit;
        next += broken;
        size -= broken;
        *text++ = stray_byte;
        room--;
    }
    iconv_close(converter);
    return text;
}

char *encoding_decode(struct encoding encoding, const char *bytes, size_t size,
                      struct error *error) {
    const bool is_wide = encoding.unit > 1;
    char *text = allocate((is_wide ? 2 * size : size) + 1, 1, error);
    if (!text)
        return NULL;
    char *end = is_wide ? convert(encoding, bytes, size, text, error) : mempcpy(text, bytes, size);
    if (!end) {
        free(text);
        return NULL;
    }
    for (char *nul = text + strlen(text); nul < end; nul += strlen(nul))
        *nul = stray_byte;
    return text;
}
