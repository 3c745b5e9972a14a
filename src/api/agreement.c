/* Ranks first compare one checksum of all keys. Only if that differs do they go through the keys in
 * step. A key that says what others there are, such as the number of regions, comes before them. */
#include "api/agreement.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "settings/table.h"

struct comparison {
    const struct settings *settings;
    const struct comm *comm;
    bool in_step;
    uLong checksum; /* Of the values so far. */
    struct error *error;
};

/* Takes NULL for a value that this rank has failed to find. */
static bool compare_text(struct comparison *comparison, const char *key, const char *text) {
    const char *mine = text ? text : "";
    comparison->checksum = crc32_z(comparison->checksum, (const Bytef *)mine, strlen(mine) + 1);
    if (!comparison->in_step)
        return text != NULL;
    const struct phrase shown = *mine ? excerpt(mine, strlen(mine)) : (struct phrase){"nothing"};
    struct {
        uLong checksum;
        struct phrase shown;
    } first = {comparison->checksum, shown};
    comm_broadcast(comparison->comm, &first, sizeof first, 0);
    const bool same =
        text &&
        (first.checksum == comparison->checksum ||
         FAIL_INPUT(comparison->error,
                    "%s: rank 0 has %s, but rank %d has %s; give all ranks the same settings", key,
                    first.shown.text, comparison->comm->rank, shown.text));
    return comm_agree(comparison->comm, same, comparison->error);
}

/* Only rank 0 writes, and the others may work in other directories. */
static bool compare_output(struct comparison *comparison, const char *key, const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    return compare_text(comparison, key, slash ? slash + 1 : path ? path : "");
}

static bool differs(const struct comm *comm, uLong checksum) {
    uLong first = checksum;
    comm_broadcast(comm, &first, sizeof first, 0);
    return comm_any(comm, checksum != first);
}

static bool compare_contents(struct comparison *comparison, const struct field *field) {
    FILE *file = fopen(field->path, "rbe");
    uLong checksum = 0;
    Bytef block[BUFSIZ];
    for (size_t bytes; file && (bytes = fread(block, 1, sizeof block, file)) > 0;)
        checksum = crc32_z(checksum, block, bytes);
    const bool read =
        (file && !ferror(file)) || FAIL_SETTING(comparison->error, &field->origin,
                                                "cannot read %s: %s", field->path, strerror(errno));
    if (file)
        fclose(file);
    char text[48];
    snprintf(text, sizeof text, "a file with the checksum %08lx", checksum);
    return compare_text(comparison, field->origin.key, read ? text : NULL);
}

/* Paths that lead to different files are fine if those are copies, as on each machine's disk. */
static bool compare_input(struct comparison *comparison, const char *key,
                          const struct field *field) {
    char real[PATH_MAX];
    const char *path = realpath(field->path, real) ? real : field->path;
    if (comparison->in_step && differs(comparison->comm, crc32_z(0, (Bytef *)path, strlen(path))))
        return compare_contents(comparison, field);
    return compare_text(comparison, key, path);
}

static bool compare_value(struct comparison *comparison, const char *key) {
    char *text = settings_get(comparison->settings, key, comparison->error);
    const bool same = compare_text(comparison, key, text);
    free(text);
    return same;
}

static bool compare_key(struct comparison *comparison, const struct target *target);

static bool compare_members(struct comparison *comparison, const struct target *target) {
    bool same = true;
    for (const struct setting *member = target->setting->members; same && member->name; member++) {
        const struct target inner = target_member(target, member);
        same = compare_key(comparison, &inner);
    }
    return same;
}

static bool compare_items(struct comparison *comparison, const struct target *list) {
    char text[32];
    snprintf(text, sizeof text, "a list of %d", target_count(list));
    bool same = compare_text(comparison, list->origin.key, text);
    for (int i = 0; same && i < target_count(list); i++) {
        const struct target item = target_item(list, i);
        same = has_members(item.setting) ? compare_members(comparison, &item)
                                         : compare_key(comparison, &item);
    }
    return same;
}

static bool compare_key(struct comparison *comparison, const struct target *target) {
    const struct settings *settings = comparison->settings;
    const struct setting *setting = target->setting;
    const char *key = target->origin.key;
    const void *value = target_value(target);
    const struct field *field = value;
    if (value == &settings->kernel.device || value == &settings->kernel.threads)
        return true;
    if ((setting->type == TYPE_GROUP || setting->flags & SHOWN_IF_GIVEN) && !target_given(target))
        return compare_text(comparison, key, "");
    switch (setting->type) {
    case TYPE_SECTION:
    case TYPE_GROUP:
        return compare_text(comparison, key, "an entry") && compare_members(comparison, target);
    case TYPE_LIST:
        return has_members(setting->members) || holds_text(setting->members)
                   ? compare_items(comparison, target)
                   : compare_value(comparison, key);
    case TYPE_FIELD:
        if (field->kind == FIELD_FILE)
            return compare_text(comparison, key, "a file") && compare_members(comparison, target);
        return field->kind == FIELD_ARRAY ? compare_text(comparison, key, "an array")
                                          : compare_value(comparison, key);
    case TYPE_INPUT:
        return compare_input(comparison, key, target->base);
    case TYPE_OUTPUT:
        return compare_output(comparison, key, *(char *const *)value);
    default:
        return compare_value(comparison, key);
    }
}

bool agree_on_settings(struct settings *settings, const struct comm *comm, struct error *error) {
    settings->changed = comm_union(comm, settings->changed);
    if (comm->count == 1 || !settings->changed)
        return true;
    const struct target root = target_root(settings);
    struct comparison whole = {settings, comm, .error = error};
    if (!comm_agree(comm, compare_key(&whole, &root), error))
        return false;
    return !differs(comm, whole.checksum) ||
           compare_key(&(struct comparison){settings, comm, .in_step = true, .error = error},
                       &root);
}
