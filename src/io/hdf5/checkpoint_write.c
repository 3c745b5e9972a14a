#include <stdlib.h>

#include "base/number.h"
#include "io/hdf5/checkpoint_format.h"
#include "io/hdf5/items.h"
#include "io/text/buffer.h"

/* A row source that takes the checksum of each row that passes through it. */
struct summing_source {
    const struct snapshot *snapshot;
    uint32_t *checksums;
};

static bool read_and_sum(void *context, int64_t first_row, int64_t rows, double *values,
                         struct error *error) {
    const struct summing_source *summing = context;
    const struct row_source *source = &summing->snapshot->source;
    const int64_t nx = summing->snapshot->shape.size[0];
    if (!source->read(source->context, first_row, rows, values, error))
        return false;
    /* The checksum is of what will be read back. */
    if (summing->snapshot->precision == POISSON_FLOAT32)
        for (int64_t i = 0; i < rows * nx; i++)
            values[i] = (float)values[i];
    for (int64_t row = 0; row < rows; row++)
        summing->checksums[first_row + row] = row_checksum(values + row * nx, nx);
    return true;
}

static bool describe_state(struct buffer *text, const struct checkpoint *checkpoint,
                           struct error *error) {
    bool ok = buffer_append_text(text, "", error);
    for (int i = 0; ok && i < checkpoint->state_count; i++)
        ok = buffer_append_text(text, checkpoint->state[i].name, error) &&
             buffer_append_text(text, " = ", error) &&
             buffer_append_text(text, number_phrase(checkpoint->state[i].value).text, error) &&
             buffer_append_text(text, "\n", error);
    return ok;
}

static bool write_contents(struct staged_file *file, const struct snapshot *snapshot,
                           const struct checkpoint_contents *contents, struct error *error) {
    const int64_t version = CHECKPOINT_VERSION;
    const struct history *history = &contents->history;
    struct item_list list = {0};
    items_add(&list,
              (struct item){"format_version", ITEM_INT64, .is_attribute = true, .data = &version});
    items_add(&list, (struct item){"identity", ITEM_TEXT, .data = contents->identity});
    items_add(&list, (struct item){"state", ITEM_TEXT, .data = contents->state});
    items_add(&list, (struct item){"history", ITEM_FLOAT64, .rank = 2,
                                   .extents = {history->records, history_columns(history)},
                                   .data = history->values});
    const struct item *row_checksums = items_add(
        &list, (struct item){"row_checksums", ITEM_UINT32, .rank = 1, .extents = {contents->rows}});
    const struct item *checksum =
        items_add(&list, (struct item){"checksum", ITEM_UINT32, .rank = 0});
    if (!hdf5_write_snapshot(&list, file, snapshot, error))
        return false;
    const uint32_t sum = contents_checksum(contents);
    return item_fill(row_checksums, contents->row_checksums, file, error) &&
           item_fill(checksum, &sum, file, error) && staged_sync(file, error);
}

bool checkpoint_write(const char *path, const struct snapshot *snapshot,
                      const struct checkpoint *checkpoint, struct error *error) {
    const int64_t rows = shape_rows(&snapshot->shape);
    struct summing_source summing = {snapshot, allocate((size_t)rows, sizeof(uint32_t), error)};
    struct buffer state = {0};
    struct staged_file file;
    bool ok = summing.checksums && describe_state(&state, checkpoint, error) &&
              staged_open(&file, path, error);
    if (ok) {
        struct snapshot summed = *snapshot;
        summed.source = (struct row_source){read_and_sum, &summing};
        summed.settings = snapshot->settings ? snapshot->settings : "";
        summed.report = NULL;
        const struct checkpoint_contents contents = {
            .iteration = snapshot->iteration,
            .time = snapshot->time,
            .identity = checkpoint->identity,
            .state = state.bytes,
            .settings = summed.settings,
            .history = checkpoint->history ? *checkpoint->history : (struct history){0},
            .row_checksums = summing.checksums,
            .rows = rows};
        ok = write_contents(&file, &summed, &contents, error) &&
             backup_make(checkpoint->own, path, checkpoint->notes, error);
        ok = staged_close(&file, ok, error) && own_files_add(checkpoint->own, path, error);
    }
    free(state.bytes);
    free(summing.checksums);
    return ok;
}
