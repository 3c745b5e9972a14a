/* NumPy's .npy format, versions 1 to 3: a preamble, a Python dictionary, and the items. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/text.h"
#include "io/reader.h"

enum { MAX_HEADER = 65535 };

struct npy_array {
    char kind; /* 'f'loat, 'i'nteger, 'u'nsigned or 'b'oolean. */
    int item_bytes;
    bool swapped; /* The byte order is not the host's. */
    int64_t offset;
    unsigned char *mapped; /* Fortran order only, where each row is spread over the whole file. */
};

static bool fail_malformed(struct error *error) {
    return FAIL_INPUT(error, "the .npy header is corrupt; save the array again with numpy.save");
}

/* The text from the value of a key on; or "". */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": \t\r\n") : "";
}

static bool parse_type(const char *text, struct npy_array *array, struct error *error) {
    if (*text == '[')
        return FAIL_INPUT(error, "the array holds records; save one of its members alone");
    const size_t length = strcspn(text, "'\"");
    if (length < 2)
        return fail_malformed(error);
    const char *type = strchr("<>|=", *text) ? text + 1 : text;
    char *end = NULL;
    const long bytes = strtol(type + 1, &end, 10);
    const bool is_wide = bytes == 2 || bytes == 4 || bytes == 8;
    const bool is_real =
        *type == 'f' ? is_wide || bytes == (long)sizeof(long double)
                     : (strchr("iub", *type) && bytes == 1) || (strchr("iu", *type) && is_wide);
    if (end != text + length || !is_real)
        return FAIL_INPUT(error,
                          "the array's type, '%s', is %s; save floats, integers or booleans, for "
                          "example with astype(float)",
                          excerpt(text, length).text,
                          *type == 'c' ? "complex" : "not a kind of number");
    array->kind = *type;
    array->item_bytes = (int)bytes;
    array->swapped = *text == (HOST_IS_LITTLE_ENDIAN ? '>' : '<');
    return true;
}

static bool parse_shape(const char *text, struct shape *shape, struct error *error) {
    int64_t extents[3];
    int count = 0;
    if (*text++ != '(')
        return fail_malformed(error);
    /* Python 2 put an L after long integers. */
    for (char *end = NULL; *text != ')'; text = end + strspn(end, "L, \t\r\n")) {
        extents[count++ % 3] = strtoll(text, &end, 10);
        if (end == text)
            return fail_malformed(error);
    }
    return shape_from_extents(shape, count, extents, error);
}

/* The dictionary, to be freed with free(). It ends where the items start. */
static bool read_dictionary(const struct field_reader *reader, char **text, int64_t *end,
                            struct error *error) {
    unsigned char bytes[12] = {0};
    if (!read_bytes(reader, 0, reader->bytes < 12 ? (size_t)reader->bytes : 12, bytes, error))
        return false;
    if (memcmp(bytes, "PK", 2) == 0)
        return FAIL_INPUT(error, "this is an .npz archive; save one array with numpy.save");
    if (memcmp(bytes, "\x93NUMPY", 6) != 0)
        return FAIL_INPUT(error, "this is not an .npy file; save the array with numpy.save");
    const int version = bytes[6];
    if (version < 1 || version > 3)
        return FAIL_INPUT(error, ".npy version %d is unknown; save it in version 1, 2 or 3",
                          version);
    const int start = version == 1 ? 10 : 12;
    size_t length = 0;
    for (int i = start - 1; i >= 8; i--)
        length = length << 8 | bytes[i];
    if (length > MAX_HEADER)
        return FAIL_INPUT(error, "the .npy header has %zu bytes, and the limit is %d", length,
                          MAX_HEADER);
    *end = start + (int64_t)length;
    *text = allocate(length + 1, 1, error);
    return *text && read_bytes(reader, start, length, *text, error);
}

static bool open_items(struct field_reader *reader, const char *order, struct error *error) {
    struct npy_array *array = reader->state;
    const int64_t needed = array->offset + shape_values(&reader->shape) * array->item_bytes;
    if (reader->bytes < needed)
        return FAIL_INPUT(error,
                          "the file is truncated: it has %" PRId64 " bytes, and its array needs "
                          "%" PRId64 "; save or copy it again",
                          reader->bytes, needed);
    if (!prefix_length(order, "True"))
        return prefix_length(order, "False") || fail_malformed(error);
    void *mapped = mmap(NULL, (size_t)reader->bytes, PROT_READ, MAP_PRIVATE, reader->descriptor, 0);
    if (mapped == MAP_FAILED)
        return FAIL_MACHINE(error, "cannot map it into memory: %s; save it in C order",
                            strerror(errno));
    array->mapped = mapped;
    return true;
}

static bool open_npy(struct field_reader *reader, const struct field_file *file,
                     const struct shape *grid, struct error *error) {
    (void)file, (void)grid;
    struct npy_array *array = reader->state;
    char *text = NULL;
    const bool ok = read_dictionary(reader, &text, &array->offset, error) &&
                    parse_type(value_of(text, "descr"), array, error) &&
                    parse_shape(value_of(text, "shape"), &reader->shape, error) &&
                    open_items(reader, value_of(text, "fortran_order"), error);
    free(text);
    return ok;
}

static double half_to_double(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static inline double decode(const unsigned char *bytes, char kind, int size, bool swapped) {
    union {
        unsigned char bytes[sizeof(long double)];
        uint16_t u2;
        uint32_t u4;
        uint64_t u8;
        float f4;
        double f8;
        long double f16;
    } item = {{0}};
    memcpy(item.bytes, bytes, (size_t)size);
    for (int i = 0; swapped && i < size; i++)
        item.bytes[i] = bytes[size - 1 - i];
    if (kind == 'f' && size <= 4)
        return size == 4 ? item.f4 : half_to_double(item.u2);
    if (kind == 'f')
        return size == 8 ? item.f8 : (double)item.f16;
    const uint64_t whole = size == 8 ? item.u8 : size == 4 ? item.u4 : size == 2 ? item.u2 : *bytes;
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    if (kind == 'i')
        return (double)(int64_t)((whole ^ sign) - sign);
    return kind == 'b' ? whole != 0 : (double)whole;
}

/* The usual types get loops of their own, which the compiler reduces to a load and a store. */
static void decode_run(const struct npy_array *array, const unsigned char *items, int64_t step,
                       int64_t count, double *values) {
    const bool plain_float = array->kind == 'f' && !array->swapped;
    if (plain_float && array->item_bytes == 8)
        for (int64_t i = 0; i < count; i++)
            values[i] = decode(items + i * step, 'f', 8, false);
    else if (plain_float && array->item_bytes == 4)
        for (int64_t i = 0; i < count; i++)
            values[i] = decode(items + i * step, 'f', 4, false);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = decode(items + i * step, array->kind, array->item_bytes, array->swapped);
}

/* In strips, so that the pages which one row touches also serve the next. */
static void read_fortran_order(const struct field_reader *reader, int64_t first_row, int64_t rows,
                               double *values, int64_t stride) {
    enum { STRIP = 32 };
    const struct npy_array *array = reader->state;
    const int64_t *size = reader->shape.size;
    const int64_t x_step = size[1] * size[2] * array->item_bytes;
    for (int64_t x = 0; x < size[0]; x += STRIP)
        for (int64_t row = 0; row < rows; row++) {
            const int64_t y = (first_row + row) % size[1];
            const int64_t z = (first_row + row) / size[1];
            const int64_t offset = x * x_step + (y * size[2] + z) * array->item_bytes;
            decode_run(array, array->mapped + array->offset + offset, x_step,
                       size[0] - x < STRIP ? size[0] - x : STRIP, values + row * stride + x);
        }
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct npy_array *array = reader->state;
    if (array->mapped) {
        read_fortran_order(reader, first_row, rows, values, stride);
        return true;
    }
    const int64_t nx = reader->shape.size[0];
    const int64_t row_bytes = nx * array->item_bytes;
    const int64_t offset = array->offset + first_row * row_bytes;
    const size_t count = (size_t)(rows * row_bytes);
    if (array->kind == 'f' && array->item_bytes == 8 && !array->swapped && stride == nx)
        return read_bytes(reader, offset, count, values, error);

    unsigned char *items = allocate(count, 1, error);
    const bool ok = items && read_bytes(reader, offset, count, items, error);
    for (int64_t row = 0; ok && row < rows; row++)
        decode_run(array, items + row * row_bytes, array->item_bytes, nx, values + row * stride);
    free(items);
    return ok;
}

static void close_npy(struct field_reader *reader) {
    const struct npy_array *array = reader->state;
    if (array->mapped)
        munmap(array->mapped, (size_t)reader->bytes);
}

const struct reader_type npy_reader = {sizeof(struct npy_array), open_npy, read_rows, close_npy};
