#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/number.h"
#include "io/format.h"
#include "io/hdf5/checkpoint_format.h"
#include "io/hdf5/input.h"

/* A dataset other than the field, read whole. */
struct part {
    void *data; /* A NUL follows. */
    int64_t count, columns;
};

enum { IDENTITY, STATE, SETTINGS, HISTORY, ROW_CHECKSUMS, CHECKSUM, PARTS };

struct checkpoint_reader {
    char path[PATH_MAX];
    int64_t bytes;
    struct hdf5_input input;
    struct part parts[PARTS];
    struct checkpoint_contents contents; /* Points into the parts. */
};

static bool fail_corrupt(const char *what, struct error *error) {
    return FAIL_INPUT(
        error, "the checkpoint is corrupt (%s); resume from a good copy, or start again", what);
}

static bool read_attribute(hid_t file, const char *name, hid_t type, void *value) {
    const hid_t attribute = H5Aopen(file, name, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const bool ok =
        H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
    hdf5_release(space);
    hdf5_release(attribute);
    return ok;
}

static bool has_known_version(hid_t file, struct error *error) {
    int64_t version = 0;
    if (H5Aexists(file, "format_version") == 0)
        return FAIL_INPUT(error, "this is not a checkpoint; resume from the file that "
                                 "output.checkpoint names, or give this one as equation.initial");
    if (!read_attribute(file, "format_version", H5T_NATIVE_INT64, &version) || version < 1)
        return fail_corrupt("its format version is unreadable", error);
    if (version > CHECKPOINT_VERSION)
        return FAIL_INPUT(error,
                          "the checkpoint has format version %" PRId64 ", newer than this "
                          "release's %d; resume it with a newer poisson",
                          version, CHECKPOINT_VERSION);
    return true;
}

/* No part of a sound file is larger than the file. */
static bool read_dataset(hid_t dataset, hid_t type, int64_t max_bytes, struct part *part,
                         struct error *error) {
    hsize_t extents[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_dims(space, extents, NULL);
    part->count = H5Sget_simple_extent_npoints(space);
    part->columns = rank == 2 ? (int64_t)extents[1] : 1;
    hdf5_release(space);
    const size_t size = H5Tget_size(type);
    if (rank < 0 || size == 0 || part->count < 0 || part->count > max_bytes / (int64_t)size)
        return fail_corrupt("a dataset is missing", error);
    part->data = allocate((size_t)part->count * size + 1, 1, error);
    return part->data && (H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, part->data) >= 0 ||
                          fail_corrupt("a dataset is unreadable", error));
}

static bool read_part(struct checkpoint_reader *reader, int index, struct error *error) {
    static const char *const names[PARTS] = {"identity", "state",         "settings",
                                             "history",  "row_checksums", "checksum"};
    const hid_t dataset = H5Dopen2(reader->input.file, names[index], H5P_DEFAULT);
    const hid_t stored = H5Dget_type(dataset);
    hid_t type = index == HISTORY ? H5T_NATIVE_DOUBLE : H5T_NATIVE_UINT32;
    if (index <= SETTINGS) {
        const bool is_text = H5Tget_class(stored) == H5T_STRING && H5Tis_variable_str(stored) == 0;
        type = is_text ? stored : H5I_INVALID_HID;
    }
    const bool ok = read_dataset(dataset, type, reader->bytes, &reader->parts[index], error);
    hdf5_release(stored);
    hdf5_release(dataset);
    return ok;
}

static bool read_contents(struct checkpoint_reader *reader, struct error *error) {
    for (int index = 0; index < PARTS; index++)
        if (!read_part(reader, index, error))
            return false;
    const struct part *parts = reader->parts;
    const int64_t columns = parts[HISTORY].columns;
    if (columns < HISTORY_FIRST_PROBE || columns > INT_MAX || parts[CHECKSUM].count != 1)
        return fail_corrupt("a dataset has the wrong shape", error);
    struct checkpoint_contents *contents = &reader->contents;
    *contents =
        (struct checkpoint_contents){.identity = parts[IDENTITY].data,
                                     .state = parts[STATE].data,
                                     .settings = parts[SETTINGS].data,
                                     .history = {.probes = (int)columns - HISTORY_FIRST_PROBE,
                                                 .records = parts[HISTORY].count / columns,
                                                 .values = parts[HISTORY].data},
                                     .row_checksums = parts[ROW_CHECKSUMS].data,
                                     .rows = parts[ROW_CHECKSUMS].count};
    const hid_t file = reader->input.file;
    if (!read_attribute(file, "iteration", H5T_NATIVE_INT64, &contents->iteration) ||
        !read_attribute(file, "time", H5T_NATIVE_DOUBLE, &contents->time) ||
        contents->iteration < 0)
        return fail_corrupt("its iteration or time is unreadable", error);
    return contents_checksum(contents) == *(const uint32_t *)parts[CHECKSUM].data ||
           fail_corrupt("its checksum does not match", error);
}

static int shown_length(const char *line) {
    const size_t length = strcspn(line, "\n");
    return length < 200 ? (int)length : 200;
}

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static bool fail_other_problem(const char *saved, const char *ours, struct error *error) {
    return FAIL_INPUT(error,
                      "the checkpoint is of another problem: it has \"%.*s\" where this one has "
                      "\"%.*s\"; undo the change, or give the file as equation.initial",
                      shown_length(saved), saved, shown_length(ours), ours);
}

/* The line of `text` that gives the same name as `line` does; or NULL. */
static const char *line_named_like(const char *text, const char *line) {
    const size_t length = strcspn(line, "=\n") + 1;
    for (; *text; text = next_line(text))
        if (strncmp(text, line, length) == 0)
            return text;
    return NULL;
}

/* A name with two values says more than lines that one of the two lacks. */
static bool is_same_problem(const char *saved, const char *ours, struct error *error) {
    size_t line = 0;
    for (size_t at = 0; saved[at] == ours[at]; at++) {
        if (!saved[at])
            return true;
        if (saved[at] == '\n')
            line = at + 1;
    }
    for (const char *now = ours + line; *now; now = next_line(now)) {
        const char *then = line_named_like(saved + line, now);
        if (then && strncmp(then, now, (size_t)(next_line(now) - now)) != 0)
            return fail_other_problem(then, now, error);
    }
    return fail_other_problem(saved + line, ours + line, error);
}

static bool open_field(struct checkpoint_reader *reader, const struct shape *grid,
                       struct error *error) {
    const struct shape *shape = &reader->input.shape;
    if (!hdf5_open_array(&reader->input, "/u", error) || shape_rows(shape) != reader->contents.rows)
        return fail_corrupt("its field is unreadable", error);
    if (memcmp(shape->size, grid->size, sizeof grid->size) != 0)
        return FAIL_INPUT(error, "the checkpoint is of another problem: its grid has another size");
    return true;
}

static bool load(struct checkpoint_reader *reader, const char *identity, const struct shape *grid,
                 struct error *error) {
    if (!hdf5_open_file(&reader->input, reader->path, error))
        return false;
    return (has_known_version(reader->input.file, error) && read_contents(reader, error) &&
            (!identity || (is_same_problem(reader->contents.identity, identity, error) &&
                           open_field(reader, grid, error)))) ||
           fail_in(reader->path, error);
}

struct checkpoint_reader *checkpoint_open(const char *path, const char *identity,
                                          const struct shape *grid, struct error *error) {
    int64_t bytes = 0;
    const int descriptor = open_input(path, &bytes, error);
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    struct checkpoint_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    snprintf(reader->path, sizeof reader->path, "%s", path);
    reader->bytes = bytes;
    const struct hdf5_visit visit = hdf5_enter();
    const bool ok = load(reader, identity, grid, error);
    hdf5_leave_after_opening(visit, ok);
    if (ok)
        return reader;
    checkpoint_close(reader);
    return NULL;
}

const char *checkpoint_identity(const struct checkpoint_reader *reader) {
    return reader->contents.identity;
}

int64_t checkpoint_iteration(const struct checkpoint_reader *reader) {
    return reader->contents.iteration;
}

double checkpoint_time(const struct checkpoint_reader *reader) {
    return reader->contents.time;
}

bool checkpoint_state(const struct checkpoint_reader *reader, const char *name, double *value) {
    const size_t length = strlen(name);
    for (const char *line = reader->contents.state; *line; line = next_line(line)) {
        const char *end = strchrnul(line, '\n');
        if (strncmp(line, name, length) == 0 && strncmp(line + length, " = ", 3) == 0)
            return number_parse(line + length + 3, (size_t)(end - line) - length - 3, value);
    }
    return false;
}

bool checkpoint_history(const struct checkpoint_reader *reader, struct history *history,
                        struct error *error) {
    const struct history *saved = &reader->contents.history;
    const int kept =
        saved->probes == history->probes ? history_columns(saved) : HISTORY_FIRST_PROBE;
    for (int64_t i = 0; i < saved->records; i++) {
        double *record = history_append(history, error);
        if (!record)
            return false;
        for (int column = 0; column < history_columns(history); column++)
            record[column] =
                column < kept ? saved->values[i * history_columns(saved) + column] : NAN;
    }
    return true;
}

bool checkpoint_read(const struct checkpoint_reader *reader, int64_t first_row, int64_t rows,
                     double *values, int64_t stride, struct error *error) {
    const struct hdf5_visit visit = hdf5_enter();
    bool ok = hdf5_read_rows(&reader->input, first_row, rows, values, stride, error);
    hdf5_leave(visit);
    for (int64_t row = 0; ok && row < rows; row++)
        ok = row_checksum(values + row * stride, reader->input.shape.size[0]) ==
             reader->contents.row_checksums[first_row + row];
    if (!ok)
        fail_corrupt("its field does not match its checksum", error);
    return ok || fail_in(reader->path, error);
}

void checkpoint_close(struct checkpoint_reader *reader) {
    if (!reader)
        return;
    const struct hdf5_visit visit = hdf5_enter();
    hdf5_close(&reader->input);
    hdf5_leave(visit);
    for (int index = 0; index < PARTS; index++)
        free(reader->parts[index].data);
    free(reader);
}
