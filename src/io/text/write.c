/* Fields as text: tables, and `i j value` lines. Threads format pieces, written in order. */
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "io/chunks.h"
#include "io/format.h"

enum {
    PIECES = 64,
    PIECE_VALUES = 2048,
    MAX_ENTRY = 3 * 21 + NUMBER_MAX_LENGTH + 2,
    PIECE_BYTES = PIECE_VALUES * MAX_ENTRY
};

struct text_writer {
    struct staged_file *file;
    char separator; /* Of a table; 0 for lines. */
    int threads;
    char *pieces;
};

static char *put_cell(char *text, const struct shape *shape, const int64_t at[3], double value,
                      char separator) {
    const bool starts_slice = at[0] == 0 && at[1] == 0 && at[2] > 0;
    if (starts_slice)
        *text++ = '\n';
    text = stpcpy(text, number_phrase(value).text);
    *text++ = (char)(at[0] + 1 < shape->size[0] ? separator : '\n');
    return text;
}

static char *put_line(char *text, const struct shape *shape, const int64_t at[3], double value) {
    for (int axis = 0; axis < (shape->dimensions == 3 ? 3 : 2); axis++) {
        text = stpcpy(text, number_phrase((double)at[axis]).text);
        *text++ = ' ';
    }
    text = stpcpy(text, number_phrase(value).text);
    *text++ = '\n';
    return text;
}

/* Formats the chunk's values from `first` on, as far as one piece goes. Returns the length. */
static size_t put_piece(char *piece, const struct chunk *chunk, int64_t first, char separator) {
    const struct shape *shape = &chunk->snapshot->shape;
    const int64_t row = chunk->first_row + first / shape->size[0];
    int64_t at[3] = {first % shape->size[0], row % shape->size[1], row / shape->size[1]};
    char *text = piece;
    for (int64_t i = first; i < first + PIECE_VALUES && i < chunk->rows * shape->size[0]; i++) {
        text = separator ? put_cell(text, shape, at, chunk->values[i], separator)
                         : put_line(text, shape, at, chunk->values[i]);
        for (int axis = 0; axis < 3 && ++at[axis] == shape->size[axis]; axis++)
            at[axis] = 0;
    }
    return (size_t)(text - piece);
}

static bool write_chunk(void *context, const struct chunk *chunk, struct error *error) {
    const struct text_writer *writer = context;
    const int64_t count = chunk->rows * chunk->snapshot->shape.size[0];
    for (int64_t first = 0; first < count; first += (int64_t)PIECES * PIECE_VALUES) {
        size_t lengths[PIECES];
#pragma omp parallel for schedule(dynamic) num_threads(writer->threads) if (count > PIECE_VALUES)
        for (int64_t piece = 0; piece < PIECES; piece++)
            lengths[piece] = put_piece(writer->pieces + piece * PIECE_BYTES, chunk,
                                       first + piece * PIECE_VALUES, writer->separator);
        for (int64_t piece = 0; piece < PIECES; piece++)
            if (!staged_write(writer->file, writer->pieces + piece * PIECE_BYTES, lengths[piece],
                              error))
                return false;
    }
    return true;
}

static bool write_text(struct staged_file *file, const struct snapshot *snapshot, char separator,
                       struct error *error) {
    struct text_writer writer = {file, separator, io_threads(snapshot->threads),
                                 allocate(PIECES, PIECE_BYTES, error)};
    const bool ok = writer.pieces && for_each_chunk(snapshot, write_chunk, &writer, error);
    free(writer.pieces);
    return ok;
}

bool table_write(struct staged_file *file, const struct snapshot *snapshot, struct error *error) {
    if (path_has_extension(file->path, ".csv"))
        return write_text(file, snapshot, ',', error);
    return write_text(file, snapshot, path_has_extension(file->path, ".tsv") ? '\t' : ' ', error);
}

bool points_write(struct staged_file *file, const struct snapshot *snapshot, struct error *error) {
    return write_text(file, snapshot, 0, error);
}
