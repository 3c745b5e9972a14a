#include "io/series.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "io/output.h"

#define ENTRY_START "    <DataSet timestep=\""

/* The index is rewritten once this part of it is new, so that the work stays linear. */
enum { INDEX_GROWTH = 64 };

struct series {
    char path[PATH_MAX], index[PATH_MAX];
    bool keeps_earlier; /* Until the first frame. */
    struct draft entries;
    long saved; /* The bytes of `entries` that the index on the disk has. */
};

/* An XML reader hands on names in UTF-8, whatever the document's encoding. */
bool series_try(const char *path, struct error *error) {
    char index[PATH_MAX];
    if (!series_has_index(path))
        return true;
    if (!is_utf8(path_name(path)) || has_control_character(path_name(path)))
        return FAIL_INPUT(error,
                          "%s: the .pvd index cannot list frames whose name is not printable "
                          "UTF-8; choose another name",
                          excerpt(path_name(path), PATH_MAX).text);
    return path_derive(index, path, "", SERIES_INDEX, error) && staged_try(index, error);
}

struct series *series_open(const char *path, bool resumed, struct error *error) {
    struct series *series = allocate(1, sizeof *series, error);
    if (series && path_derive(series->path, path, "", NULL, error) &&
        path_derive(series->index, path, "", SERIES_INDEX, error) &&
        draft_open(&series->entries, error)) {
        series->keeps_earlier = resumed;
        return series;
    }
    free(series);
    return NULL;
}

static void keep_earlier_entries(struct series *series, double timestep) {
    FILE *old = fopen(series->index, "re");
    if (!old)
        return;
    for (char line[PATH_MAX]; fgets(line, sizeof line, old);) {
        const char *digits = line + prefix_length(line, ENTRY_START);
        double earlier = 0;
        if (digits > line && strchr(line, '\n') &&
            number_parse(digits, strcspn(digits, "\""), &earlier) && earlier < timestep)
            fputs(line, series->entries.stream);
    }
    fclose(old);
}

bool series_flush(struct series *series, struct error *error) {
    const struct draft *entries = &series->entries;
    if (fflush(entries->stream) != 0 || ferror(entries->stream))
        return FAIL_MACHINE(error, "cannot write %s: out of memory; free some", series->index);
    if (series->saved == (long)entries->size)
        return true;
    struct staged_file file;
    if (!staged_open(&file, series->index, error))
        return false;
    fprintf(file.stream,
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n"
            "  <Collection>\n%s  </Collection>\n</VTKFile>\n",
            entries->text);
    if (!staged_close(&file, true, error))
        return false;
    series->saved = (long)entries->size;
    return true;
}

bool series_write(struct series *series, const struct snapshot *snapshot, struct error *error) {
    char number[32];
    char frame[PATH_MAX];
    snprintf(number, sizeof number, "_%0*" PRId64, FRAME_DIGITS, snapshot->iteration);
    if (!path_derive(frame, series->path, number, NULL, error) ||
        !output_write(frame, snapshot, error))
        return false;
    if (!series_has_index(series->path))
        return true;

    const double timestep = snapshot->transient ? snapshot->time : (double)snapshot->iteration;
    if (series->keeps_earlier)
        keep_earlier_entries(series, timestep);
    series->keeps_earlier = false;
    FILE *xml = series->entries.stream;
    fprintf(xml, ENTRY_START "%s\" file=\"", number_phrase(timestep).text);
    for (const char *at = path_name(frame); *at; at++)
        fprintf(xml, strchr("&<>\"'", *at) ? "&#%d;" : "%c", *at);
    fputs("\"/>\n", xml);
    return ftell(xml) - series->saved < series->saved / INDEX_GROWTH || series_flush(series, error);
}

bool series_close(struct series *series, struct error *error) {
    if (!series)
        return true;
    const bool ok = series_flush(series, error);
    draft_discard(&series->entries);
    free(series);
    return ok;
}
