#include "io/history.h"

#include <stdlib.h>

#include "base/number.h"
#include "io/plot/chart.h"
#include "io/staged_file.h"

enum { MAX_CHARTED_PROBES = 8 };

double *history_append(struct history *history, struct error *error) {
    const int64_t columns = history_columns(history);
    if (history->records == history->capacity) {
        const int64_t capacity = 2 * history->capacity + 64;
        double *values =
            reallocarray(history->values, (size_t)(capacity * columns), sizeof *values);
        if (!values) {
            error_set(error, POISSON_ERROR_MACHINE, "out of memory for the history; free some");
            return NULL;
        }
        history->values = values;
        history->capacity = capacity;
    }
    return history->values + columns * history->records++;
}

void history_release(struct history *history) {
    free(history->values);
    *history = (struct history){.probes = history->probes};
}

static bool write_table(const char *path, const struct history *history, struct error *error) {
    struct staged_file file;
    if (!staged_open(&file, path, error))
        return false;
    fputs("iteration,norm,seconds,time", file.stream);
    for (int probe = 1; probe <= history->probes; probe++)
        fprintf(file.stream, ",probe_%d", probe);
    const int columns = history_columns(history);
    for (int64_t i = 0; i < history->records * columns && !ferror(file.stream); i++)
        fprintf(file.stream, "%c%s", i % columns ? ',' : '\n',
                number_phrase(history->values[i]).text);
    fputc('\n', file.stream);
    return staged_close(&file, true, error);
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
    return path_has_extension(path, ".png") ? write_charts(path, history, transient, error)
                                            : write_table(path, history, error);
}
