/* Tries every output before the solve. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "io/format.h"
#include "io/gradient.h"
#include "io/output.h"
#include "io/series.h"

enum role { FIELD, HISTORY, CHECKPOINT };

struct planned {
    const char *path; /* NULL if not asked for. */
    enum role role;
};

static int planned_count(const struct output_plan *plan) {
    return plan->file_count + 2;
}

static struct planned planned_at(const struct output_plan *plan, int index) {
    if (index < plan->file_count)
        return (struct planned){plan->files[index], FIELD};
    if (index == plan->file_count)
        return (struct planned){plan->history, HISTORY};
    return (struct planned){plan->checkpoint, CHECKPOINT};
}

static bool has_known_format(struct planned output, struct error *error) {
    const char *path = output.path;
    if (output.role == HISTORY && !path_has_extension(path, ".csv") &&
        !path_has_extension(path, ".png"))
        return FAIL_INPUT(error, "%s: the history is a table or a chart; end it in .csv or .png",
                          path);
    if (output.role == CHECKPOINT && !path_has_extension(path, ".h5") &&
        !path_has_extension(path, ".hdf5"))
        return FAIL_INPUT(error, "%s: a checkpoint is an HDF5 file; end it in .h5", path);
    return format_for_writing(path, error) != NULL;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool skip(const char **text, const char *prefix, size_t length) {
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

/* Whether `other` is a frame, a gradient or the index of the field output `path`. */
static bool derives(const struct output_plan *plan, const char *path, const char *other) {
    const char *extension = path_extension(path);
    if (!skip(&other, path, (size_t)(extension - path)))
        return false;
    if (plan->frames && series_has_index(path) && strcmp(other, ".pvd") == 0)
        return true;
    const size_t digits = *other == '_' ? strspn(other + 1, "0123456789") : 0;
    if (plan->frames && digits >= FRAME_DIGITS)
        other += 1 + digits;
    for (int axis = 0; plan->gradient && axis < 3; axis++)
        skip(&other, gradient_suffix(axis), strlen(gradient_suffix(axis)));
    return strcmp(other, extension) == 0;
}

/* Derived names go beside the path as given, even if that is a link to somewhere else. */
static bool derives_in_place(const struct output_plan *plan, const char *path, const char *other) {
    char ours[PATH_MAX];
    char theirs[PATH_MAX];
    struct error ignored;
    return resolve_directory(path, ours) == 0 &&
           ((resolve_directory(other, theirs) == 0 && derives(plan, ours, theirs)) ||
            (resolve_target(other, theirs, &ignored) && derives(plan, ours, theirs)));
}

static bool would_write(const struct output_plan *plan, struct planned output, const char *other) {
    char ours[PATH_MAX];
    char theirs[PATH_MAX];
    struct error ignored;
    if (is_same_file(output.path, other))
        return true;
    if (resolve_target(output.path, ours, &ignored) && resolve_target(other, theirs, &ignored) &&
        strcmp(ours, theirs) == 0)
        return true;
    return output.role == FIELD && derives_in_place(plan, output.path, other);
}

static bool spares_input(const struct output_plan *plan, struct planned output, const char *input,
                         struct error *error) {
    if (input && would_write(plan, output, input))
        return FAIL_INPUT(error,
                          "%s would overwrite %s, which is an input of this run; choose another "
                          "name",
                          output.path, input);
    return true;
}

static bool spares_other_files(const struct output_plan *plan, int index, struct error *error) {
    const struct planned output = planned_at(plan, index);
    for (int i = 0; i < plan->input_count; i++)
        if (!spares_input(plan, output, plan->inputs[i], error))
            return false;
    if (output.role != CHECKPOINT && !spares_input(plan, output, plan->resumed, error))
        return false;
    for (int i = 0; i < index; i++) {
        const struct planned other = planned_at(plan, i);
        if (other.path &&
            (would_write(plan, other, output.path) || would_write(plan, output, other.path)))
            return FAIL_INPUT(error,
                              "the outputs %s and %s would write the same file; rename one of them",
                              other.path, output.path);
    }
    return true;
}

/* One byte is enough to find a disk that is already full. */
static bool can_write(const char *path, struct error *error) {
    struct staged_file file;
    if (!staged_open(&file, path, error))
        return false;
    const bool ok = staged_write(&file, "", 1, error);
    staged_close(&file, false, error);
    return ok;
}

static bool can_write_all(const struct output_plan *plan, struct planned output,
                          struct error *error) {
    char index[PATH_MAX];
    if (!can_write(output.path, error))
        return false;
    if (output.role == CHECKPOINT && !(plan->resumed && is_same_file(output.path, plan->resumed)))
        return backup_is_possible(plan->own, output.path, error);
    if (output.role == FIELD && plan->frames && series_has_index(output.path))
        return series_index_path(index, output.path, error) && can_write(index, error);
    return true;
}

bool output_plan_check(const struct output_plan *plan, const char **key, struct error *error) {
    static const char *const keys[] = {"output.files", "output.history", "output.checkpoint"};
    for (int i = 0; i < planned_count(plan); i++) {
        const struct planned output = planned_at(plan, i);
        if (output.path &&
            !(has_known_format(output, error) && spares_other_files(plan, i, error) &&
              can_write_all(plan, output, error))) {
            *key = keys[output.role];
            return false;
        }
    }
    return true;
}
