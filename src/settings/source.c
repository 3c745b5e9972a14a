#include "settings/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"

enum encoding { UTF_8, UTF_16_LITTLE, UTF_16_BIG, WINDOWS_1252 };

struct decoder {
    const unsigned char *at, *end;
    enum encoding encoding;
};

/* The bytes of the UTF-8 character that these start with; 0 if they start with none. */
static size_t leading_character(const void *bytes, size_t size) {
    char character[5] = {0};
    memcpy(character, bytes, size < 4 ? size : 4);
    return character_length(character);
}

static bool has_stray_bytes(const char *bytes, size_t size) {
    for (size_t i = 0, length = 0; i < size; i += length) {
        length = leading_character(bytes + i, size - i);
        if (!length)
            return true;
    }
    return false;
}

/* A .cfg file starts with ASCII, so UTF-16 shows its zeros even without a byte order mark. */
static enum encoding detect_encoding(const char *bytes, size_t size) {
    if (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)
        return UTF_16_LITTLE;
    if (size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0)
        return UTF_16_BIG;
    if (size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return UTF_16_LITTLE;
    if (size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return UTF_16_BIG;
    const bool marked = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0;
    return !marked && has_stray_bytes(bytes, size) ? WINDOWS_1252 : UTF_8;
}

/* Half a unit at the end reads as NUL, which is refused. */
static unsigned next_unit(struct decoder *decoder) {
    if (decoder->end - decoder->at < 2) {
        decoder->at = decoder->end;
        return 0;
    }
    const unsigned first = *decoder->at++;
    const unsigned second = *decoder->at++;
    return decoder->encoding == UTF_16_BIG ? first << 8 | second : second << 8 | first;
}

/* A character; or, of UTF-8, one byte. */
static unsigned next_code(struct decoder *decoder) {
    static const unsigned punctuation[] = {0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014};
    if (decoder->encoding == UTF_8)
        return *decoder->at++;
    if (decoder->encoding == WINDOWS_1252) {
        const unsigned code = *decoder->at++;
        return code >= 0x91 && code <= 0x97 ? punctuation[code - 0x91] : code;
    }
    const unsigned code = next_unit(decoder);
    if (code < 0xd800 || code >= 0xe000)
        return code;
    const unsigned low = next_unit(decoder);
    const bool paired = code < 0xdc00 && low >= 0xdc00 && low < 0xe000;
    return paired ? 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00) : 0;
}

/* One stray byte, as in a comment, must not garble the UTF-8 in the rest of a file. */
static bool copy_utf8(struct decoder *decoder, char **out) {
    if (decoder->encoding != WINDOWS_1252 || *decoder->at < 0x80)
        return false;
    const size_t length = leading_character(decoder->at, (size_t)(decoder->end - decoder->at));
    *out = mempcpy(*out, decoder->at, length);
    decoder->at += length;
    return length > 0;
}

static char *put_code(char *out, unsigned code) {
    const unsigned more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)((0xff80U >> more & 0xff) | code >> 6 * more);
    for (unsigned i = more; i-- > 0;)
        *out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    return out;
}

static bool decode(const char *name, struct decoder decoder, char *out, struct error *error) {
    int line = 1;
    for (unsigned previous = 0; decoder.at < decoder.end;) {
        if (copy_utf8(&decoder, &out)) {
            previous = 0;
            continue;
        }
        const unsigned code = next_code(&decoder);
        if (code == 0)
            return FAIL_INPUT(error,
                              "%s:%d: a NUL byte or a broken character: this is damaged, or "
                              "not text; give a .cfg file saved as UTF-8",
                              name, line);
        if (code == '\r' || (code == '\n' && previous != '\r')) {
            *out++ = '\n';
            line++;
        } else if (code >= 0x80 && decoder.encoding != UTF_8) {
            out = put_code(out, code);
        } else if (code != '\n') {
            *out++ = (char)code;
        }
        previous = code;
    }
    return true;
}

char *source_decode(const char *name, const char *bytes, size_t size, size_t *budget,
                    struct error *error) {
    if (size > *budget) {
        error_set(error, POISSON_ERROR_INPUT,
                  "%s: the settings are longer than the limit of %d MiB; put large data in files "
                  "of their own, as { file = \"k.npy\"; }",
                  name, LIMIT_TEXT_BYTES >> 20);
        return NULL;
    }
    *budget -= size;
    const unsigned char *start = (const unsigned char *)bytes;
    const struct decoder decoder = {start, start + size, detect_encoding(bytes, size)};
    char *text = allocate((decoder.encoding == UTF_8 ? size : 3 * size) + 1, 1, error);
    if (text && decode(name, decoder, text, error))
        return text;
    free(text);
    return NULL;
}

static char *refuse_file(const char *path, int cause, struct error *error) {
    error_set(error, cause == ENOMEM ? POISSON_ERROR_MACHINE : POISSON_ERROR_INPUT,
              "%s: cannot be read: %s; give the path of a .cfg file", path, strerror(cause));
    return NULL;
}

/* It reads to the end rather than ask for the size, so that pipes work too. */
char *source_read(const char *path, size_t *budget, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return refuse_file(path, errno, error);
    char *bytes = allocate(*budget + 1, 1, error);
    char *text = NULL;
    if (bytes) {
        const size_t size = fread(bytes, 1, *budget + 1, file);
        text = ferror(file) ? refuse_file(path, errno, error)
                            : source_decode(path, bytes, size, budget, error);
    }
    free(bytes);
    fclose(file);
    return text;
}

char *source_relative_path(const char *base, const char *path, struct error *error) {
    const char *slash = base && *path != '/' ? strrchr(base, '/') : NULL;
    const int directory = slash ? (int)(slash - base) + 1 : 0;
    const size_t size = (size_t)directory + strlen(path) + 1;
    char *joined = allocate(size, 1, error);
    if (joined)
        snprintf(joined, size, "%.*s%s", directory, slash ? base : "", path);
    return joined;
}
