#include "settings/lookup.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct key_step first_step(const char *key) {
    struct key_step step;
    const size_t length = strcspn(key, ".[]");
    snprintf(step.name, sizeof step.name, "%.*s", (int)length, key);
    step.is_index = length > 0 && strspn(key, "0123456789") == length;
    key += length + (key[length] == ']');
    step.rest = *key ? key + (prefix_length(key, ".[") ? 2 : *key == '.' || *key == '[') : NULL;
    return step;
}

int lookup_index(const struct target *list, const struct key_step *step) {
    if (step->is_index)
        return strlen(step->name) < 9 ? (int)strtol(step->name, NULL, 10) : INT32_MAX;
    for (int i = 0; i < target_count(list); i++) {
        const struct target item = target_item(list, i);
        const struct setting *name = find_member(item.setting, "name");
        if (name && (name->type == TYPE_NAME
                         ? same_word(step->name, strlen(step->name), *target_name(&item))
                         : strcmp(*target_name(&item), step->name) == 0))
            return i;
    }
    return target_count(list);
}

/* A right key in a wrong group is a common slip. Returns the name of its group, or NULL. */
static const char *group_with(const char *name) {
    for (const struct setting *group = root_setting.members; group->name; group++)
        if (find_member(group, name))
            return group->name;
    return NULL;
}

bool lookup_member(struct target *target, const char *name, struct error *error) {
    const struct setting *member = find_member(target->setting, name);
    if (member) {
        *target = target_member(target, member);
        return true;
    }
    const struct phrase shown = excerpt(name, SIZE_MAX);
    const struct origin origin =
        target_member(target, &(struct setting){.name = shown.text}).origin;
    if (!has_members(target->setting))
        return FAIL_SETTING(error, &origin, "unknown key; set `%s` as a whole", target->origin.key);
    struct guess guess = {.typed = name, .length = strlen(name)};
    char members[256] = "";
    for (member = target->setting->members; member->name; member++) {
        guess_offer(&guess, member->name);
        snprintf(members + strlen(members), sizeof members - strlen(members), "%s%s",
                 *members ? ", " : "", member->name);
    }
    const char *group = target->origin.key;
    if (!guess.best || guess.distance > 1) {
        if (find_member(&root_setting, name))
            return FAIL_SETTING(error, &origin, "unknown key; `%s` belongs outside all groups",
                                name);
        if (group_with(name)) {
            group = group_with(name);
            guess.best = name;
        }
    }
    if (guess.best)
        return FAIL_SETTING(error, &origin, "unknown key; did you mean `%s%s%s`?", group,
                            *group ? "." : "", guess.best);
    return FAIL_SETTING(error, &origin, "unknown key; the keys here are %s", members);
}

bool lookup_step(struct target *target, const struct key_step *step, struct error *error) {
    if (target->setting->type != TYPE_LIST || !has_members(target->setting->members))
        return lookup_member(target, step->name, error);
    const int index = lookup_index(target, step);
    if (index >= target_count(target))
        return FAIL_SETTING(error, &target->origin,
                            "there is no %s `%s`; give a name, or an index below %d",
                            target->setting->members->name, excerpt(step->name, SIZE_MAX).text,
                            target_count(target));
    *target = target_item(target, index);
    return true;
}
