#include "io/chunks.h"

#include <stdlib.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

int io_threads(int wish) {
#ifdef _OPENMP
    return wish > 0 ? wish : omp_get_max_threads();
#else
    (void)wish;
    return 1;
#endif
}

bool for_each_chunk(const struct snapshot *snapshot, chunk_consumer *consume, void *context,
                    struct error *error) {
    const struct row_source *source = &snapshot->source;
    const int64_t total = shape_rows(&snapshot->shape);
    const int64_t most = rows_per_chunk(&snapshot->shape);
    struct chunk chunk = {.snapshot = snapshot};
    chunk.values = allocate((size_t)(most * snapshot->shape.size[0]), sizeof(double), error);
    bool ok = chunk.values != NULL;
    for (; ok && chunk.first_row < total; chunk.first_row += most) {
        chunk.rows = total - chunk.first_row < most ? total - chunk.first_row : most;
        ok = source->read(source->context, chunk.first_row, chunk.rows, chunk.values, error) &&
             consume(context, &chunk, error);
    }
    free(chunk.values);
    return ok;
}

static void narrow_in_place(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float narrow = (float)values[i];
        memcpy((char *)values + i * sizeof narrow, &narrow, sizeof narrow);
    }
}

static bool write_chunk(void *file, const struct chunk *chunk, struct error *error) {
    const size_t count = (size_t)(chunk->rows * chunk->snapshot->shape.size[0]);
    if (chunk->snapshot->precision == POISSON_FLOAT32)
        narrow_in_place(chunk->values, count);
    return staged_write(file, chunk->values, count * (size_t)snapshot_value_bytes(chunk->snapshot),
                        error);
}

bool write_raw_values(struct staged_file *file, const struct snapshot *snapshot,
                      struct error *error) {
    staged_reserve(file, snapshot_bytes(snapshot));
    return for_each_chunk(snapshot, write_chunk, file, error);
}
