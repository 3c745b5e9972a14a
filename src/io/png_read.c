/* A drawn field. Black is the low end of the range and white the high; a colour counts by its
 * brightness, and what is transparent lies on white. Levels are taken as stored, which rules out
 * libpng's simplified interface: that one corrects for gamma. */
#include <inttypes.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "io/reader.h"

enum { MAX_SIDE = 1000000, MAX_PIXELS = 1 << 30, WHITE = 65535 };

struct grey_picture {
    double low, high;
    uint16_t *levels; /* The bottom row first. NULL if the picture does not fit the grid. */
    int64_t bytes_read;
};

static void on_error(png_structp png, const char *cause) {
    error_set(png_get_error_ptr(png), POISSON_ERROR_INPUT,
              "not a readable PNG picture (%s); save it again as PNG", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *cause) {
    (void)png, (void)cause;
}

static void on_read(png_structp png, png_bytep bytes, size_t count) {
    const struct field_reader *reader = png_get_io_ptr(png);
    struct grey_picture *picture = reader->state;
    if (!read_bytes(reader, picture->bytes_read, count, bytes, png_get_error_ptr(png)))
        png_longjmp(png, 1);
    picture->bytes_read += (int64_t)count;
}

/* From 16-bit RGBA to levels, in place, with the weights of Rec. 601 that image editors use. */
static void on_row(png_structp png, png_row_infop row, png_bytep bytes) {
    (void)png;
    for (size_t x = 0; x < row->width; x++) {
        uint64_t rgba[4];
        for (size_t i = 0; i < 4; i++)
            rgba[i] = png_get_uint_16(bytes + 8 * x + 2 * i);
        const uint64_t grey = (299 * rgba[0] + 587 * rgba[1] + 114 * rgba[2] + 500) / 1000;
        const uint64_t level = (grey * rgba[3] + WHITE * (WHITE - rgba[3]) + WHITE / 2) / WHITE;
        memcpy(bytes + 2 * x, &(uint16_t){(uint16_t)level}, 2);
    }
}

static bool decode(png_structp png, png_infop info, struct field_reader *reader,
                   const struct shape *grid, struct error *error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, reader, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* Ours have a better message. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    const int64_t width = png_get_image_width(png, info);
    const int64_t height = png_get_image_height(png, info);
    if (width > MAX_SIDE || height > MAX_SIDE || width * height > MAX_PIXELS)
        return FAIL_INPUT(error,
                          "the picture has %" PRId64 " x %" PRId64 " pixels, and the limit is %d "
                          "on a side and 2^30 in all; use an .npy file",
                          width, height, MAX_SIDE);
    reader->shape = (struct shape){2, {width, height, 1}};
    if (width != grid->size[0] || height != grid->size[1])
        return true;

    struct grey_picture *picture = reader->state;
    picture->levels = allocate((size_t)(width * height), sizeof *picture->levels, error);
    if (!picture->levels)
        return false;
    png_set_expand_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, WHITE, PNG_FILLER_AFTER);
    png_set_read_user_transform_fn(png, on_row);
    png_set_user_transform_info(png, NULL, 16, 1);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (int64_t y = height - 1; y >= 0; y--)
            png_read_row(png, (png_bytep)(picture->levels + y * width), NULL);
    png_read_end(png, NULL);
    return true;
}

static bool open_picture(struct field_reader *reader, const struct field_file *file,
                         const struct shape *grid, struct error *error) {
    struct grey_picture *picture = reader->state;
    picture->low = file->range ? file->range[0] : 0;
    picture->high = file->range ? file->range[1] : 1;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool ok = info ? decode(png, info, reader, grid, error)
                         : FAIL_MACHINE(error, "out of memory in libpng");
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct grey_picture *picture = reader->state;
    const int64_t width = reader->shape.size[0];
    if (!picture->levels)
        return FAIL_INPUT(error, "the picture needs one pixel for each point");
    const uint16_t *level = picture->levels + first_row * width;
    const double span = picture->high - picture->low;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t x = 0; x < width; x++, level++)
            values[row * stride + x] =
                *level == WHITE ? picture->high : picture->low + span * (*level / (double)WHITE);
    return true;
}

static void close_picture(struct field_reader *reader) {
    const struct grey_picture *picture = reader->state;
    free(picture->levels);
}

const struct reader_type png_reader = {sizeof(struct grey_picture), open_picture, read_rows,
                                       close_picture};
