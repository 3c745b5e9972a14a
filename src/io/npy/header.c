#include "io/npy/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/chunks.h"

/* The header is a Python dictionary. These functions move `*at` past what they recognise. */
static bool accept(const char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

static bool accept_string(const char **at, char *text, size_t size) {
    if (!accept(at, "'") && !accept(at, "\""))
        return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end || (size_t)(end - *at) >= size)
        return false;
    memcpy(text, *at, (size_t)(end - *at));
    text[end - *at] = '\0';
    *at = end + 1;
    return true;
}

static bool fail_malformed(struct error *error) {
    return FAIL_INPUT(error, "the .npy header is corrupt; save the array again with numpy.save");
}

static bool is_real_type(char kind, long bytes) {
    const bool ordinary = bytes == 2 || bytes == 4 || bytes == 8;
    if (kind == 'f')
        return ordinary || bytes == (long)sizeof(long double);
    return kind == 'b' ? bytes == 1 : (kind == 'i' || kind == 'u') && (ordinary || bytes == 1);
}

static bool parse_type(const char **at, struct npy_header *header, struct error *error) {
    if (accept(at, "["))
        return FAIL_INPUT(error, "the array holds records; save one of its members alone");
    char name[32] = "";
    if (!accept_string(at, name, sizeof name) || !name[0])
        return fail_malformed(error);
    const char *type = strchr("<>|=", name[0]) ? name + 1 : name;
    char *end = NULL;
    const long bytes = strtol(type + 1, &end, 10);
    if (*end || !is_real_type(type[0], bytes))
        return FAIL_INPUT(error,
                          "the array's type, '%s', is %s; save floats, integers or booleans, for "
                          "example with astype(float)",
                          name, type[0] == 'c' ? "complex" : "not a kind of number");
    header->kind = type[0];
    header->item_bytes = (int)bytes;
    header->swapped = name[0] == (HOST_IS_LITTLE_ENDIAN ? '>' : '<');
    return true;
}

static bool parse_shape(const char **at, struct shape *shape, struct error *error) {
    int64_t extents[3];
    int count = 0;
    if (!accept(at, "("))
        return fail_malformed(error);
    for (; !accept(at, ")"); count++) {
        char *end = NULL;
        const int64_t extent = strtoll(*at, &end, 10);
        if (end == *at || extent < 0)
            return fail_malformed(error);
        if (count < 3)
            extents[count] = extent;
        *at = end;
        accept(at, "L"); /* Python 2 marked long integers. */
        accept(at, ",");
    }
    return shape_from_extents(shape, count, extents, error);
}

static bool parse_order(const char **at, struct npy_header *header, struct error *error) {
    header->fortran_order = accept(at, "True");
    return header->fortran_order || accept(at, "False") || fail_malformed(error);
}

static bool parse_dictionary(const char *at, struct npy_header *header, struct error *error) {
    bool has_order = false;
    if (!accept(&at, "{"))
        return fail_malformed(error);
    while (!accept(&at, "}")) {
        char key[32];
        if (!accept_string(&at, key, sizeof key) || !accept(&at, ":"))
            return fail_malformed(error);
        bool ok = false;
        if (strcmp(key, "descr") == 0)
            ok = parse_type(&at, header, error);
        else if (strcmp(key, "shape") == 0)
            ok = parse_shape(&at, &header->shape, error);
        else if (strcmp(key, "fortran_order") == 0)
            ok = has_order = parse_order(&at, header, error);
        else
            fail_malformed(error);
        if (!ok)
            return false;
        accept(&at, ",");
    }
    return (has_order && header->kind && header->shape.dimensions) || fail_malformed(error);
}

/* Finds the dictionary, which ends where the data start. */
static bool read_preamble(const struct field_reader *reader, int64_t *start, size_t *length,
                          struct error *error) {
    unsigned char bytes[12] = {0};
    const size_t present = reader->bytes < 12 ? (size_t)reader->bytes : sizeof bytes;
    if (!read_bytes(reader, 0, present, bytes, error))
        return false;
    if (memcmp(bytes, "PK", 2) == 0)
        return FAIL_INPUT(error, "%s: this is an .npz archive; save one array with numpy.save",
                          reader->path);
    if (memcmp(bytes, NPY_MAGIC, NPY_MAGIC_BYTES) != 0)
        return FAIL_INPUT(error, "%s: this is not an .npy file; save the array with numpy.save",
                          reader->path);
    const int version = bytes[NPY_MAGIC_BYTES];
    if (version < 1 || version > 3)
        return FAIL_INPUT(error, "%s: .npy version %d is unknown; save it in version 1, 2 or 3",
                          reader->path, version);
    *start = version == 1 ? 10 : 12;
    *length = 0;
    for (int64_t i = *start - 1; i >= 8; i--)
        *length = *length << 8 | bytes[i];
    if (*length > NPY_MAX_HEADER)
        return FAIL_INPUT(error, "%s: the .npy header has %zu bytes, and the limit is %d",
                          reader->path, *length, NPY_MAX_HEADER);
    return true;
}

static bool holds_array(const struct field_reader *reader, const struct npy_header *header,
                        struct error *error) {
    const int64_t values = header->shape.size[0] * shape_rows(&header->shape);
    const int64_t needed = header->data_offset + values * header->item_bytes;
    if (reader->bytes < needed)
        return FAIL_INPUT(error,
                          "the file is truncated: it has %" PRId64 " bytes, and its array needs "
                          "%" PRId64 "; save or copy it again",
                          reader->bytes, needed);
    return true;
}

bool npy_read_header(const struct field_reader *reader, struct npy_header *header,
                     struct error *error) {
    int64_t start = 0;
    size_t length = 0;
    if (!read_preamble(reader, &start, &length, error))
        return false;
    *header = (struct npy_header){.data_offset = start + (int64_t)length};
    char *text = allocate(length + 1, 1, error);
    bool ok = text && read_bytes(reader, start, length, text, error);
    if (ok && !(parse_dictionary(text, header, error) && holds_array(reader, header, error)))
        ok = fail_in(reader->path, error);
    free(text);
    return ok;
}
