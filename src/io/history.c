#include "io/history.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "io/format.h"
#include "io/plot/chart.h"
#include "io/text/buffer.h"

enum { FLUSH_BYTES = 1 << 20, MAX_CHARTED_PROBES = 8 };

double *history_append(struct history *history, struct error *error) {
    const int64_t columns = history_columns(history);
    if (history->records == history->capacity) {
        const int64_t capacity = 2 * history->capacity + 64;
        double *values = allocate((size_t)(capacity * columns), sizeof *values, error);
        if (!values)
            return NULL;
        if (history->values)
            memcpy(values, history->values, (size_t)(history->records * columns) * sizeof *values);
        free(history->values);
        history->values = values;
        history->capacity = capacity;
    }
    return history->values + columns * history->records++;
}

void history_release(struct history *history) {
    free(history->values);
    *history = (struct history){.probes = history->probes};
}

static bool append_record(struct buffer *text, const double *record, int columns,
                          struct error *error) {
    if (!buffer_reserve(text, (size_t)columns * (NUMBER_MAX_LENGTH + 1), error))
        return false;
    char *end = text->bytes + text->length;
    for (int column = 0; column < columns; column++) {
        end = stpcpy(end, number_phrase(record[column]).text);
        *end++ = column + 1 < columns ? ',' : '\n';
    }
    text->length = (size_t)(end - text->bytes);
    return true;
}

static bool write_table(struct staged_file *file, const struct history *history,
                        struct error *error) {
    bool ok = staged_print(file, error, "iteration,norm,seconds,time");
    for (int probe = 1; ok && probe <= history->probes; probe++)
        ok = staged_print(file, error, ",probe_%d", probe);
    ok = ok && staged_print(file, error, "\n");

    const int columns = history_columns(history);
    struct buffer text = {0};
    for (int64_t i = 0; ok && i < history->records; i++) {
        ok = append_record(&text, history->values + i * columns, columns, error);
        if (ok && (text.length > FLUSH_BYTES || i + 1 == history->records)) {
            ok = staged_write(file, text.bytes, text.length, error);
            text.length = 0;
        }
    }
    free(text.bytes);
    return ok;
}

static struct chart_line column_line(const struct history *history, int x, int y) {
    if (history->records == 0)
        return (struct chart_line){0};
    return (struct chart_line){.x = history->values + x,
                               .y = history->values + y,
                               .count = history->records,
                               .stride = history_columns(history)};
}

static bool has_norm(const struct history *history) {
    for (int64_t i = 0; i < history->records; i++)
        if (history->values[i * history_columns(history) + HISTORY_NORM] > 0)
            return true;
    return false;
}

static bool write_charts(const char *path, const struct history *history, bool transient,
                         struct error *error) {
    const int x = transient ? HISTORY_TIME : HISTORY_ITERATION;
    const char *x_label = transient ? "time" : "iteration";
    const int probe_count =
        history->probes < MAX_CHARTED_PROBES ? history->probes : MAX_CHARTED_PROBES;
    const struct chart_line norm = column_line(history, x, HISTORY_NORM);
    struct chart_line probes[MAX_CHARTED_PROBES];
    char names[MAX_CHARTED_PROBES][24];
    for (int i = 0; i < probe_count; i++) {
        snprintf(names[i], sizeof names[i], "probe %d", i + 1);
        probes[i] = column_line(history, x, HISTORY_FIRST_PROBE + i);
        probes[i].name = names[i];
    }
    struct chart charts[2];
    int count = 0;
    if (has_norm(history) || probe_count == 0)
        charts[count++] = (struct chart){
            .x_label = x_label, .y_label = "norm", .y_log = true, .lines = &norm, .line_count = 1};
    if (probe_count > 0)
        charts[count++] = (struct chart){
            .x_label = x_label, .y_label = "u", .lines = probes, .line_count = probe_count};
    for (int i = 0; i < count; i++)
        charts[i].x_counts = !transient;
    return chart_write(path, charts, count, error);
}

bool history_write(const char *path, const struct history *history, bool transient,
                   struct error *error) {
    if (path_has_extension(path, ".png"))
        return write_charts(path, history, transient, error);
    struct staged_file file;
    return staged_open(&file, path, error) &&
           staged_close(&file, write_table(&file, history, error), error);
}
