#include <stdlib.h>

#include "io/chunks.h"
#include "io/format.h"
#include "io/gradient.h"
#include "io/hdf5/items.h"

static void add_attribute(struct item_list *list, const char *name, enum item_type type,
                          const void *data) {
    items_add(list, (struct item){name, type, .is_attribute = true, .data = data});
}

static void add_description(struct item_list *list, const struct snapshot *snapshot) {
    add_attribute(list, "centering", ITEM_TEXT, snapshot->cell_centred ? "cell" : "node");
    add_attribute(list, "iteration", ITEM_INT64, &snapshot->iteration);
    add_attribute(list, "time", ITEM_FLOAT64, &snapshot->time);
    if (snapshot->settings)
        items_add(list, (struct item){"settings", ITEM_TEXT, .data = snapshot->settings});
    if (snapshot->report)
        items_add(list, (struct item){"report", ITEM_TEXT, .data = snapshot->report});
}

/* Returns the memory that the items point into. */
static double *add_coordinates(struct item_list *list, const struct snapshot *snapshot,
                               struct error *error) {
    static const char *const names[] = {"x", "y", "z"};
    const int64_t *size = snapshot->shape.size;
    double *all = allocate((size_t)(size[0] + size[1] + size[2]), sizeof *all, error);
    double *next = all;
    for (int axis = 0; all && axis < (snapshot->shape.dimensions == 3 ? 3 : 2); axis++) {
        items_add(list, (struct item){names[axis], ITEM_FLOAT64, .rank = 1, .extents = {size[axis]},
                                      .data = next});
        for (int64_t i = 0; i < size[axis]; i++)
            *next++ = snapshot->origin[axis] + (double)i * snapshot->spacing[axis];
    }
    return all;
}

bool hdf5_write_snapshot(struct item_list *list, struct staged_file *file,
                         const struct snapshot *snapshot, struct error *error) {
    add_description(list, snapshot);
    double *coordinates = add_coordinates(list, snapshot, error);
    const struct item *field = items_add_field(list, "u", snapshot);
    const bool ok = coordinates && items_write(list, file, error) &&
                    item_seek(field, file, error) && write_raw_values(file, snapshot, error);
    free(coordinates);
    return ok;
}

bool hdf5_write(struct staged_file *file, const struct snapshot *snapshot, struct error *error) {
    struct item_list list = {0};
    const struct item *components[3];
    const int count = snapshot->gradient ? snapshot->shape.dimensions : 0;
    for (int axis = 0; axis < count; axis++)
        components[axis] = items_add_field(&list, gradient_suffix(axis) + 1, snapshot);
    bool ok = hdf5_write_snapshot(&list, file, snapshot, error);
    for (int axis = 0; ok && axis < count; axis++) {
        struct gradient gradient;
        ok = gradient_open(&gradient, snapshot, axis, error) &&
             item_seek(components[axis], file, error) &&
             write_raw_values(file, &gradient.snapshot, error);
        gradient_close(&gradient);
    }
    return ok;
}
