#include "io/series.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "io/format.h"
#include "io/text/buffer.h"

#define ENTRY_START "    <DataSet timestep=\""

/* The index is rewritten once this part of it is new, so that the work stays linear. */
enum { INDEX_GROWTH = 64 };

struct series {
    char path[PATH_MAX], index[PATH_MAX];
    bool keeps_earlier; /* Until the first frame. */
    struct buffer entries;
    size_t saved; /* How much of `entries` the index on the disk has. */
};

bool series_has_index(const char *path) {
    return path_has_extension(path, ".vti");
}

bool series_index_path(char index[PATH_MAX], const char *path, struct error *error) {
    if (!path_with_suffix(index, path, "", error))
        return false;
    memcpy(index + (path_extension(path) - path), ".pvd", sizeof ".pvd");
    return true;
}

struct series *series_open(const char *path, bool resumed, struct error *error) {
    struct series *series = allocate(1, sizeof *series, error);
    if (!series)
        return NULL;
    series->keeps_earlier = resumed;
    if (path_with_suffix(series->path, path, "", error) &&
        (!series_has_index(path) || series_index_path(series->index, path, error)))
        return series;
    free(series);
    return NULL;
}

static bool is_entry_before(const char *line, double timestep) {
    if (strncmp(line, ENTRY_START, strlen(ENTRY_START)) != 0 || !strchr(line, '\n'))
        return false;
    const char *digits = line + strlen(ENTRY_START);
    double earlier = 0;
    return number_parse(digits, strcspn(digits, "\""), &earlier) && earlier < timestep;
}

static bool keep_earlier_entries(struct series *series, double timestep, struct error *error) {
    FILE *old = fopen(series->index, "re");
    if (!old)
        return true;
    char line[PATH_MAX];
    bool ok = true;
    while (ok && fgets(line, sizeof line, old))
        if (is_entry_before(line, timestep))
            ok = buffer_append_text(&series->entries, line, error);
    fclose(old);
    return ok;
}

static bool append_escaped(struct buffer *xml, const char *text, struct error *error) {
    for (; *text; text++) {
        char escaped[8] = {*text};
        if (strchr("&<>\"'\t\n\r", *text))
            snprintf(escaped, sizeof escaped, "&#%d;", *text);
        if (!buffer_append_text(xml, escaped, error))
            return false;
    }
    return true;
}

static bool add_entry(struct buffer *entries, const char *frame, double timestep,
                      struct error *error) {
    const char *slash = strrchr(frame, '/');
    const size_t before = entries->length;
    if (buffer_append_text(entries, ENTRY_START, error) &&
        buffer_append_text(entries, number_phrase(timestep).text, error) &&
        buffer_append_text(entries, "\" file=\"", error) &&
        append_escaped(entries, slash ? slash + 1 : frame, error) &&
        buffer_append_text(entries, "\"/>\n", error))
        return true;
    entries->length = before;
    return false;
}

static bool save_index(struct series *series, struct error *error) {
    struct staged_file file;
    if (!staged_open(&file, series->index, error))
        return false;
    const bool complete =
        staged_print(&file, error,
                     "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n"
                     "  <Collection>\n") &&
        staged_write(&file, series->entries.bytes, series->entries.length, error) &&
        staged_print(&file, error, "  </Collection>\n</VTKFile>\n");
    if (!staged_close(&file, complete, error))
        return false;
    series->saved = series->entries.length;
    return true;
}

bool series_flush(struct series *series, struct error *error) {
    return series->saved == series->entries.length || save_index(series, error);
}

bool series_write(struct series *series, const struct snapshot *snapshot, struct error *error) {
    char number[32];
    char frame[PATH_MAX];
    snprintf(number, sizeof number, "_%0*" PRId64, FRAME_DIGITS, snapshot->iteration);
    if (!path_with_suffix(frame, series->path, number, error) ||
        !output_write(frame, snapshot, error))
        return false;
    if (!series_has_index(series->path))
        return true;

    const double timestep = snapshot->transient ? snapshot->time : (double)snapshot->iteration;
    const bool keeps_earlier = series->keeps_earlier;
    series->keeps_earlier = false;
    if ((keeps_earlier && !keep_earlier_entries(series, timestep, error)) ||
        !add_entry(&series->entries, frame, timestep, error))
        return false;
    const size_t unsaved = series->entries.length - series->saved;
    return unsaved < series->saved / INDEX_GROWTH || save_index(series, error);
}

bool series_close(struct series *series, struct error *error) {
    if (!series)
        return true;
    const bool ok = series_flush(series, error);
    free(series->entries.bytes);
    free(series);
    return ok;
}
