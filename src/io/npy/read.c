#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "io/npy/header.h"

struct npy_state {
    struct npy_header header;
    unsigned char *mapped; /* Fortran order only, where each row is spread over the whole file. */
};

union item {
    unsigned char bytes[sizeof(long double)];
    int8_t i1;
    int16_t i2;
    int32_t i4;
    int64_t i8;
    uint8_t u1;
    uint16_t u2;
    uint32_t u4;
    uint64_t u8;
    float f4;
    double f8;
    long double f16;
};

static double half_to_double(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static inline double decode(const unsigned char *bytes, char kind, int size, bool swapped) {
    union item item = {{0}};
    memcpy(item.bytes, bytes, (size_t)size);
    for (int i = 0; swapped && i < size; i++)
        item.bytes[i] = bytes[size - 1 - i];
    const bool is_signed = kind == 'i';
    switch (size) {
    case 1:
        if (kind == 'b')
            return item.u1 != 0;
        return is_signed ? (double)item.i1 : (double)item.u1;
    case 2:
        if (kind == 'f')
            return half_to_double(item.u2);
        return is_signed ? (double)item.i2 : (double)item.u2;
    case 4:
        if (kind == 'f')
            return item.f4;
        return is_signed ? (double)item.i4 : (double)item.u4;
    case 8:
        if (kind == 'f')
            return item.f8;
        return is_signed ? (double)item.i8 : (double)item.u8;
    default:
        return (double)item.f16;
    }
}

/* The usual types get loops of their own, which the compiler reduces to a load and a store. */
static void decode_run(const struct npy_header *header, const unsigned char *items,
                       int64_t item_step, int64_t count, double *values) {
    const bool plain_float = header->kind == 'f' && !header->swapped;
    if (plain_float && header->item_bytes == 8)
        for (int64_t i = 0; i < count; i++)
            values[i] = decode(items + i * item_step, 'f', 8, false);
    else if (plain_float && header->item_bytes == 4)
        for (int64_t i = 0; i < count; i++)
            values[i] = decode(items + i * item_step, 'f', 4, false);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] =
                decode(items + i * item_step, header->kind, header->item_bytes, header->swapped);
}

/* In strips, so that the pages which one row touches also serve the next. */
static void read_fortran_order(const struct npy_state *npy, int64_t first_row, int64_t rows,
                               double *values, int64_t stride) {
    enum { STRIP = 32 };
    const struct npy_header *header = &npy->header;
    const int64_t *size = header->shape.size;
    const int64_t x_step = size[1] * size[2] * header->item_bytes;
    for (int64_t x = 0; x < size[0]; x += STRIP)
        for (int64_t row = 0; row < rows; row++) {
            const int64_t y = (first_row + row) % size[1];
            const int64_t z = (first_row + row) / size[1];
            const int64_t offset = x * x_step + (y * size[2] + z) * header->item_bytes;
            decode_run(header, npy->mapped + header->data_offset + offset, x_step,
                       size[0] - x < STRIP ? size[0] - x : STRIP, values + row * stride + x);
        }
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct npy_state *npy = reader->state;
    const struct npy_header *header = &npy->header;
    if (npy->mapped) {
        read_fortran_order(npy, first_row, rows, values, stride);
        return true;
    }
    const int64_t nx = header->shape.size[0];
    const int64_t row_bytes = nx * header->item_bytes;
    const int64_t offset = header->data_offset + first_row * row_bytes;
    const size_t count = (size_t)(rows * row_bytes);
    if (header->kind == 'f' && header->item_bytes == 8 && !header->swapped && stride == nx)
        return read_bytes(reader, offset, count, values, error);

    unsigned char *items = allocate(count, 1, error);
    const bool ok = items && read_bytes(reader, offset, count, items, error);
    for (int64_t row = 0; ok && row < rows; row++)
        decode_run(header, items + row * row_bytes, header->item_bytes, nx, values + row * stride);
    free(items);
    return ok;
}

static bool open_npy(struct field_reader *reader, const struct field_file *file,
                     const struct shape *grid, struct error *error) {
    (void)grid;
    struct npy_state *npy = reader->state;
    if (!npy_read_header(reader, &npy->header, error))
        return false;
    reader->shape = npy->header.shape;
    if (!npy->header.fortran_order)
        return true;
    void *mapped = mmap(NULL, (size_t)reader->bytes, PROT_READ, MAP_PRIVATE, reader->descriptor, 0);
    if (mapped == MAP_FAILED)
        return FAIL_MACHINE(error, "%s: cannot map it into memory: %s; save it in C order",
                            file->path, strerror(errno));
    npy->mapped = mapped;
    return true;
}

static void close_npy(struct field_reader *reader) {
    const struct npy_state *npy = reader->state;
    if (npy->mapped)
        munmap(npy->mapped, (size_t)reader->bytes);
}

const struct reader_type npy_reader = {sizeof(struct npy_state), open_npy, read_rows, close_npy};
