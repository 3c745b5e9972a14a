#include "io/output.h"

#include "io/format.h"
#include "io/gradient.h"

static bool write_file(const struct format *format, const char *path,
                       const struct snapshot *snapshot, struct error *error) {
    struct staged_file file;
    return staged_open(&file, path, error) &&
           staged_close(&file, format->write(&file, snapshot, error), error);
}

static bool write_component(const struct format *format, const char *field_path,
                            const struct snapshot *field, int axis, struct error *error) {
    char path[PATH_MAX];
    if (!path_with_suffix(path, field_path, gradient_suffix(axis), error))
        return false;
    struct gradient gradient;
    const bool ok = gradient_open(&gradient, field, axis, error) &&
                    write_file(format, path, &gradient.snapshot, error);
    gradient_close(&gradient);
    return ok;
}

bool output_write(const char *path, const struct snapshot *snapshot, struct error *error) {
    const struct format *format = format_for_writing(path, error);
    if (!format || !write_file(format, path, snapshot, error))
        return false;
    if (snapshot->gradient && format->one_array)
        for (int axis = 0; axis < snapshot->shape.dimensions; axis++)
            if (!write_component(format, path, snapshot, axis, error))
                return false;
    return true;
}
