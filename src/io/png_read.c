/* A drawn field. Black is the low end of the range and white the high; a colour counts by its
 * brightness, and what is transparent lies on white. Levels are taken as stored, with no gamma. */
#include <inttypes.h>
#include <png.h>
#include <stdlib.h>

#include "io/format.h"

enum { MAX_SIDE = 1000000, MAX_PIXELS = 1 << 30, WHITE = 65535, PIXEL_BYTES = 8 };

struct picture {
    double low, high;
    uint16_t *levels; /* The bottom row first. NULL if the picture does not fit the grid. */
    unsigned char *line;
};

/* What libpng's callbacks need. */
struct decoding {
    struct field_reader *reader;
    int64_t offset;
    struct error *error;
};

static void on_error(png_structp png, const char *cause) {
    const struct decoding *decoding = png_get_error_ptr(png);
    error_set(decoding->error, POISSON_ERROR_INPUT,
              "%s: not a readable PNG picture (%s); save it again as PNG", decoding->reader->path,
              cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *cause) {
    (void)png, (void)cause;
}

static void on_read(png_structp png, png_bytep bytes, size_t count) {
    struct decoding *decoding = png_get_io_ptr(png);
    if (!read_bytes(decoding->reader, decoding->offset, count, bytes, decoding->error))
        png_longjmp(png, 1);
    decoding->offset += (int64_t)count;
}

static uint16_t grey_level(const unsigned char pixel[PIXEL_BYTES]) {
    uint64_t channels[4];
    for (size_t i = 0; i < 4; i++)
        channels[i] = (uint64_t)pixel[2 * i] << 8 | pixel[2 * i + 1];
    /* The weights of Rec. 601, as image editors use them. */
    const uint64_t grey = (299 * channels[0] + 587 * channels[1] + 114 * channels[2] + 500) / 1000;
    return (uint16_t)((grey * channels[3] + WHITE * (WHITE - channels[3]) + WHITE / 2) / WHITE);
}

/* An interlaced picture comes as seven passes, each a coarser grid of its pixels. */
static void read_pass(png_structp png, const struct field_reader *reader, bool interlaced,
                      int pass) {
    const struct picture *picture = reader->state;
    const int64_t width = reader->shape.size[0];
    const int64_t height = reader->shape.size[1];
    const int64_t left = interlaced ? PNG_PASS_START_COL(pass) : 0;
    const int64_t top = interlaced ? PNG_PASS_START_ROW(pass) : 0;
    const int64_t across = interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
    const int64_t down = interlaced ? PNG_PASS_ROW_OFFSET(pass) : 1;
    for (int64_t y = top; y < height && left < width; y += down) {
        png_read_row(png, picture->line, NULL);
        const unsigned char *pixel = picture->line;
        for (int64_t x = left; x < width; x += across, pixel += PIXEL_BYTES)
            picture->levels[(height - 1 - y) * width + x] = grey_level(pixel);
    }
}

static bool read_pixels(png_structp png, png_infop info, const struct field_reader *reader,
                        struct error *error) {
    struct picture *picture = reader->state;
    const int64_t *size = reader->shape.size;
    picture->line = allocate((size_t)size[0], PIXEL_BYTES, error);
    picture->levels = allocate((size_t)(size[0] * size[1]), sizeof *picture->levels, error);
    if (!picture->line || !picture->levels)
        return false;
    png_set_expand_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, WHITE, PNG_FILLER_AFTER);
    png_read_update_info(png, info);
    const bool interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    for (int pass = 0; pass < (interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); pass++)
        read_pass(png, reader, interlaced, pass);
    png_read_end(png, NULL);
    return true;
}

static bool decode(png_structp png, png_infop info, struct decoding *decoding,
                   const struct shape *grid) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    struct field_reader *reader = decoding->reader;
    png_set_read_fn(png, decoding, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* Ours have a better message. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    const int64_t width = png_get_image_width(png, info);
    const int64_t height = png_get_image_height(png, info);
    if (width > MAX_SIDE || height > MAX_SIDE || width * height > MAX_PIXELS)
        return FAIL_INPUT(decoding->error,
                          "%s: the picture has %" PRId64 " x %" PRId64 " pixels, and the limit is "
                          "%d on a side and 2^30 in all; use an .npy file",
                          reader->path, width, height, MAX_SIDE);
    reader->shape = (struct shape){2, {width, height, 1}};
    return width != grid->size[0] || height != grid->size[1] ||
           read_pixels(png, info, reader, decoding->error);
}

static bool open_picture(struct field_reader *reader, const struct field_file *file,
                         const struct shape *grid, struct error *error) {
    struct picture *picture = reader->state;
    picture->low = file->range ? file->range[0] : 0;
    picture->high = file->range ? file->range[1] : 1;
    struct decoding decoding = {reader, 0, error};
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoding, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool ok = info ? decode(png, info, &decoding, grid)
                         : FAIL_MACHINE(error, "%s: out of memory in libpng", file->path);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct picture *picture = reader->state;
    const int64_t width = reader->shape.size[0];
    if (!picture->levels)
        return FAIL_INPUT(error, "%s: the picture needs one pixel for each point", reader->path);
    const uint16_t *level = picture->levels + first_row * width;
    const double span = picture->high - picture->low;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t x = 0; x < width; x++, level++)
            values[row * stride + x] =
                *level == WHITE ? picture->high : picture->low + span * (*level / (double)WHITE);
    return true;
}

static void close_picture(struct field_reader *reader) {
    const struct picture *picture = reader->state;
    free(picture->levels);
    free(picture->line);
}

const struct reader_type png_reader = {sizeof(struct picture), open_picture, read_rows,
                                       close_picture};
