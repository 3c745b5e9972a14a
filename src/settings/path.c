#include "settings/path.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "settings/unknown.h"

struct search {
    const struct settings *settings;
    struct assignment *assignment;
    struct location location;
    struct error *error;
};

static int region_index(const struct settings *settings, const char *name, bool is_index) {
    for (int i = 0; i < settings->region_count && !is_index; i++)
        if (strcmp(settings->regions[i].name, name) == 0)
            return i;
    if (!is_index)
        return settings->region_count;
    return strlen(name) < 9 ? (int)strtol(name, NULL, 10) : INT32_MAX;
}

static bool step_to_region(const struct search *search, const char *text, size_t length,
                           struct target *next) {
    const struct settings *settings = search->settings;
    const struct origin origin = {.place = search->location.place, .key = "regions"};
    char name[LIMIT_NAME_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : 0), text);
    if (!is_utf8(name) || has_control_character(name))
        name[0] = '\0';
    const bool is_index = *name && strspn(name, "0123456789") == length;
    const int index = region_index(settings, name, is_index);
    const bool may_add = search->assignment && *name && index == settings->region_count;
    if (index >= settings->region_count && !may_add)
        return FAIL_SETTING(search->error, &origin,
                            "there is no region `%s`; give a name, or an index below %d",
                            excerpt(text, length).text, settings->region_count);
    if (may_add && !append_region(search->assignment, is_index ? NULL : name, search->location))
        return false;
    *next = target_region(&settings->regions[index], index);
    return true;
}

static bool step(const struct search *search, const struct target *from, const char *name,
                 size_t length, struct target *next) {
    if (from->setting->type == TYPE_REGIONS)
        return step_to_region(search, name, length, next);
    const struct setting *member = find_member(from->setting, name, length);
    if (!member)
        return refuse_unknown_key(from, name, length, search->location, search->error);
    *next = target_member(from, member);
    if (!search->assignment && member->type == TYPE_SIDE && !target_origin(next)->given)
        *next = target_member(from, &from->setting->members[SIDE_COUNT]);
    return true;
}

bool path_find(const struct settings *settings, struct assignment *assignment, const char *key,
               struct location location, struct path *path, struct error *error) {
    const struct search search = {settings, assignment, location, error};
    *path = (struct path){.steps = {target_root(settings)}, .count = 1};
    for (const char *name = key;; name++) {
        const size_t length = strcspn(name, ".[]");
        struct target next;
        if (!step(&search, path_end(path), name, length, &next))
            return false;
        path->steps[path->count++] = next;
        name += length + (name[length] == ']');
        if (!*name)
            return true;
        name += prefix_length(name, ".[") ? 1 : 0;
    }
}
