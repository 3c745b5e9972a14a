/* What the writer and the reader of checkpoints agree on. */
#ifndef IO_HDF5_CHECKPOINT_FORMAT_H
#define IO_HDF5_CHECKPOINT_FORMAT_H

#include <string.h>
#include <zlib.h>

#include "io/checkpoint.h"

/* Raise it only for a change that older releases would misread, and go on reading the old ones. */
enum { CHECKPOINT_VERSION = 1 };

/* All that the file's own checksum covers. */
struct checkpoint_contents {
    int64_t iteration;
    double time;
    const char *identity, *state, *settings;
    struct history history;
    const uint32_t *row_checksums;
    int64_t rows;
};

static inline uint32_t add_to_checksum(uint32_t sum, const void *data, int64_t count, size_t size) {
    return count > 0 ? (uint32_t)crc32_z(sum, data, (size_t)count * size) : sum;
}

static inline uint32_t row_checksum(const double *row, int64_t nx) {
    return add_to_checksum(0, row, nx, sizeof *row);
}

static inline uint32_t contents_checksum(const struct checkpoint_contents *contents) {
    const struct history *history = &contents->history;
    const char *const texts[] = {contents->identity, contents->state, contents->settings};
    uint32_t sum = add_to_checksum(0, &contents->iteration, 1, sizeof contents->iteration);
    sum = add_to_checksum(sum, &contents->time, 1, sizeof contents->time);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        sum = add_to_checksum(sum, texts[i], (int64_t)strlen(texts[i]), 1);
    sum = add_to_checksum(sum, history->values, history->records * history_columns(history),
                          sizeof(double));
    return add_to_checksum(sum, contents->row_checksums, contents->rows, sizeof(uint32_t));
}

#endif
