/* Creating settings, and changing them from files and setters. */
#include "settings/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "settings/path.h"
#include "settings/source.h"
#include "settings/store.h"

/* The members that follow from other keys. */
static void settle(struct settings *settings) {
#define METHOD_LIMIT(name, limit) limit,
    static const int64_t limits[] = {FOR_EACH_METHOD(METHOD_LIMIT)};
    const int method = (int)settings->solver.method;
    if (!settings_given(settings, KEY_SOLVER_MAX_ITERATIONS))
        settings->solver.max_iterations = limits[method == METHOD_AUTO ? 0 : method - 1];
    if (settings->time.transient != settings_given(settings, KEY_TIME))
        settings->changed |= CHANGED_TIME;
    settings->time.transient = settings_given(settings, KEY_TIME);
}

struct settings *settings_create(struct error *error) {
    struct settings *settings = allocate(1, sizeof *settings, error);
    if (!settings)
        return NULL;
    struct assignment assignment = {.settings = settings, .error = error};
    const struct target root = target_root(settings);
    if (assign_default(&assignment, &root))
        return settings;
    settings_free(settings);
    return NULL;
}

void settings_free(struct settings *settings) {
    if (!settings)
        return;
    const struct target root = target_root(settings);
    release(&root);
    names_clear(&settings->inputs);
    names_clear(&settings->places);
    free(settings);
}

/* Takes over the passage's text. */
static bool read_passage(struct settings *settings, const struct passage *passage,
                         struct error *error) {
    for (int key = 0; key < KEY_COUNT; key++)
        if (!settings->origins[key].given && !settings->origins[key].place)
            settings->origins[key].place = passage->location.place;
    struct document document;
    const bool parsed = document_open(&document, passage, error);
    free((char *)passage->text);
    if (!parsed)
        return false;
    struct assignment assignment = {.settings = settings, .error = error};
    const struct target root = target_root(settings);
    const bool assigned = assign(&assignment, &root, document.root);
    document_close(&document);
    settle(settings);
    return assigned;
}

/* Standard input and pipes have no directory that inputs could lie in. */
static bool has_directory(const char *path) {
    struct stat status;
    return !prefix_length(path, "/dev/std") && !prefix_length(path, "/dev/fd/") &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool settings_read_file(struct settings *settings, const char *path, struct error *error) {
    struct passage passage = {.budget = LIMIT_TEXT_BYTES, .files = &settings->inputs};
    const char *place = names_keep(&settings->inputs, path, error);
    passage.location = (struct location){place, has_directory(path) ? place : NULL, 1};
    passage.text = place ? source_read(path, &passage.budget, error) : NULL;
    return passage.text && read_passage(settings, &passage, error);
}

bool settings_read_text(struct settings *settings, const char *name, const char *text, size_t size,
                        struct error *error) {
    struct passage passage = {.budget = LIMIT_TEXT_BYTES, .files = &settings->inputs};
    const char *place = names_keep(&settings->places, name, error);
    passage.location = (struct location){place, place, 1};
    passage.text = place ? source_decode(name, text, size, &passage.budget, error) : NULL;
    return passage.text && read_passage(settings, &passage, error);
}

/* What a setter brings: text, a value, or neither for the default. */
struct change {
    const char *text;
    const struct value *value;
    struct location location;
};

/* A group takes its members one by one, so it is first tried on settings that do not matter. */
static bool try_group(const struct target *target, const struct change *change,
                      struct error *error) {
    struct assignment trial = {.settings = settings_create(error), .error = error};
    struct target copy = *target;
    copy.base = trial.settings;
    const bool fits = trial.settings && assign_text(&trial, &copy, change->text, change->location);
    settings_free(trial.settings);
    return fits;
}

static bool apply(struct assignment *assignment, const struct path *path,
                  const struct change *change) {
    const struct target *target = path_end(path);
    const struct target *parent = target - 1;
    const struct setting *setting = target->setting;
    struct origin origin = {.place = change->location.place};
    memcpy(origin.key, target->key, sizeof origin.key);
    if (!change->text && !change->value) {
        if (setting->type == TYPE_REGION || parent->setting->type == TYPE_REGION)
            return FAIL_SETTING(assignment->error, &origin,
                                "it has no default; set `regions` anew");
        return assign_default(assignment, setting->type == TYPE_INPUT ? parent : target);
    }
    if (parent->setting->type == TYPE_FIELD && setting->type != TYPE_INPUT &&
        ((struct field *)target_value(parent))->kind != FIELD_FILE)
        return FAIL_SETTING(assignment->error, &origin, "the field has no file; set %s.file first",
                            parent->key);
    if (change->value)
        return assign(assignment, target, change->value);
    if (!*skip_spaces(change->text) && setting->type != TYPE_OUTPUT)
        return FAIL_SETTING(assignment->error, &origin, "the value is empty; give %s",
                            expectation(setting).text);
    if (setting->type == TYPE_GROUP && !try_group(target, change, assignment->error))
        return false;
    return assign_text(assignment, target, change->text, change->location);
}

/* A side that is given another type drops the keys of its old one. */
static void update_side(const struct target *target, const struct setting *changed) {
    struct side *side = target_value(target);
    infer_side_type(side);
    for (const struct setting *member = side_members; changed == side_members && member->name;
         member++) {
        const struct target inner = target_member(target, member);
        if (!side_uses(side->type, member))
            release(&inner);
    }
}

static void update_parents(struct settings *settings, const struct path *path,
                           const struct change *change) {
    const bool given = change->text || change->value;
    for (int i = path->count - 2; i > 0; i--) {
        const struct target *parent = &path->steps[i];
        struct field *field = target_value(parent);
        if (parent->setting->type == TYPE_FIELD && field->path) {
            formula_free(field->formula);
            field->formula = NULL;
            field->number = 0;
            field->kind = FIELD_FILE;
            mark_given(settings, parent, change->location);
        } else if (given && !target_origin(parent)->given) {
            mark_given(settings, parent, change->location);
        }
        if (parent->setting->type == TYPE_SIDE)
            update_side(parent, path->steps[i + 1].setting);
    }
}

static bool set(struct settings *settings, const char *key, const struct change *change,
                struct error *error) {
    struct assignment assignment = {.settings = settings, .error = error};
    const int region_count = settings->region_count;
    const unsigned changed = settings->changed;
    struct path path;
    if (path_find(settings, &assignment, key, change->location, &path, error) &&
        apply(&assignment, &path, change)) {
        update_parents(settings, &path, change);
        settle(settings);
        return true;
    }
    if (settings->region_count > region_count) {
        const struct target added = target_region(&settings->regions[region_count], region_count);
        release(&added);
        settings->region_count = region_count;
    }
    settings->changed = changed;
    return false;
}

bool settings_set(struct settings *settings, const char *place, const char *key, const char *value,
                  struct error *error) {
    const char *kept = place ? names_keep(&settings->places, place, error) : NULL;
    if (place && !kept)
        return false;
    return set(settings, key, &(struct change){.text = value, .location.place = kept}, error);
}

bool settings_set_numbers(struct settings *settings, const char *key, const double *values,
                          size_t count, struct error *error) {
    struct value numbers[3] = {0};
    if (count > 3)
        return FAIL_INPUT(error,
                          "%s: no key takes %zu numbers; set several probes as text, and a "
                          "field as an array",
                          excerpt(key, SIZE_MAX).text, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (struct value){.kind = VALUE_NUMBER, .number = values[i]};
    const struct value list = {.kind = VALUE_LIST, .items = numbers, .count = (int)count};
    return set(settings, key, &(struct change){.value = count == 1 ? numbers : &list}, error);
}

bool settings_set_array(struct settings *settings, const char *key, const poisson_array *array,
                        struct error *error) {
    const struct value value = {.kind = VALUE_ARRAY, .array = array};
    return set(settings, key, &(struct change){.value = &value}, error);
}

const char *settings_word(const struct settings *settings, enum key key) {
    struct path path;
    struct error error;
    if (!path_find(settings, NULL, settings->origins[key].key, (struct location){0}, &path, &error))
        return NULL;
    const struct target *target = path_end(&path);
    return target->setting->words ? target->setting->words[*(int *)target_value(target)] : NULL;
}
