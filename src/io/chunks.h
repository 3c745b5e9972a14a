/* What the writers share: a walk over a snapshot's rows, and their values as raw bytes. */
#ifndef IO_CHUNKS_H
#define IO_CHUNKS_H

#include "io/output.h"
#include "io/staged_file.h"

#define HOST_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

struct chunk {
    const struct snapshot *snapshot;
    int64_t first_row, rows;
    double *values; /* The consumer may overwrite them. */
};

typedef bool chunk_consumer(void *context, const struct chunk *chunk, struct error *error);

bool for_each_chunk(const struct snapshot *snapshot, chunk_consumer *consume, void *context,
                    struct error *error);

static inline int snapshot_value_bytes(const struct snapshot *snapshot) {
    return snapshot->precision == POISSON_FLOAT32 ? 4 : 8;
}

static inline int64_t snapshot_bytes(const struct snapshot *snapshot) {
    return snapshot->shape.size[0] * shape_rows(&snapshot->shape) * snapshot_value_bytes(snapshot);
}

/* Every value, in the snapshot's precision and the host's byte order. */
bool write_raw_values(struct staged_file *file, const struct snapshot *snapshot,
                      struct error *error);

#endif
