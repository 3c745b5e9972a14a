#include "settings/assign.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "settings/cursor.h"
#include "settings/store.h"
#include "settings/unknown.h"

static struct origin origin_at(const struct target *target, struct location location) {
    struct origin origin = {.given = true, .place = location.place, .line = location.line};
    memcpy(origin.key, target->key, sizeof origin.key);
    return origin;
}

static void mark_changed(struct settings *settings, const struct target *target) {
    settings->changed |= target->setting->changes;
    settings->unnoted |= target->setting->changes;
}

void mark_given(struct settings *settings, const struct target *target, struct location location) {
    if (target_origin(target))
        *target_origin(target) = origin_at(target, location);
    if (target->setting->type == TYPE_FIELD)
        ((struct field *)target_value(target))->revision = ++settings->revision;
    mark_changed(settings, target);
}

/* The same key, but stored at `value`: a new value is built there, and moved in once it is whole.
 */
static struct target stand_in(const struct target *target, void *value, struct setting *setting) {
    struct target other = *target;
    *setting = *target->setting;
    setting->origin -= setting->offset;
    setting->offset = 0;
    other.setting = setting;
    other.base = value;
    return other;
}

static bool replace_if(bool built, const struct target *target, const struct target *fresh,
                       size_t size) {
    release(built ? target : fresh);
    if (built)
        memcpy(target_value(target), target_value(fresh), size);
    return built;
}

static bool assign_members(struct assignment *assignment, const struct target *target,
                           const struct value *group) {
    for (const struct value *item = group->items; item < group->items + group->count; item++) {
        const size_t length = strlen(item->name);
        const struct setting *member = find_member(target->setting, item->name, length);
        if (!member)
            return refuse_unknown_key(target, item->name, length, item->location,
                                      assignment->error);
        const struct target inner = target_member(target, member);
        if (!assign(assignment, &inner, item))
            return false;
    }
    return true;
}

static bool names_array_file(const char *text) {
    static const char *const extensions[] = {".npy", ".csv", ".tsv", ".txt", ".dat", ".h5", ".png"};
    const char *dot = strrchr(text, '.');
    for (size_t i = 0; dot && i < sizeof extensions / sizeof *extensions; i++)
        if (same_word(dot, strlen(dot), extensions[i]))
            return true;
    return false;
}

static bool read_formula(const struct conversion *conversion, const char *text,
                         struct field *field) {
    if (names_array_file(text))
        return REFUSE(conversion, "`%s` is no formula; to read a file, write { file = \"%s\"; }",
                      excerpt(text, SIZE_MAX).text, excerpt(text, SIZE_MAX).text);
    field->formula = formula_compile(text, conversion->error);
    if (!field->formula) {
        origin_prefix(conversion->error, &conversion->origin);
        return false;
    }
    const unsigned uses = formula_uses(field->formula);
    if (uses & FORMULA_T && !(conversion->setting->flags & ALLOWS_TIME))
        return REFUSE(conversion, "this field cannot depend on t; only the source, `exact`, and "
                                  "the values, fluxes and ambients of sides and regions can");
    if (uses) {
        field->kind = FIELD_FORMULA;
        return true;
    }
    const bool evaluated = constant_value(field->formula, &field->number, conversion->error);
    formula_free(field->formula);
    field->formula = NULL;
    return evaluated && check_number(conversion, field->number);
}

static bool read_field(struct assignment *assignment, const struct target *target,
                       const struct conversion *conversion, const struct value *value) {
    struct field *field = target_value(target);
    if (value->kind == VALUE_ARRAY) {
        field->kind = FIELD_ARRAY;
        field->array = *value->array;
        return true;
    }
    if (value->kind == VALUE_GROUP) {
        field->kind = FIELD_FILE;
        return assign_members(assignment, target, value) &&
               (field->path || REFUSE(conversion, "no file is named; add file = \"a.npy\";"));
    }
    if (value->kind == VALUE_TEXT && !is_literal(value->text, &field->number))
        return read_formula(conversion, value->text, field);
    return convert_number(conversion, value, &field->number);
}

static bool assign_field(struct assignment *assignment, const struct target *target,
                         const struct conversion *conversion, const struct value *value) {
    struct field field = {0};
    struct setting setting;
    const struct target fresh = stand_in(target, &field, &setting);
    return replace_if(read_field(assignment, &fresh, conversion, value), target, &fresh,
                      sizeof field);
}

void infer_side_type(struct side *side) {
    if (side->type_origin.given)
        return;
    if (side->transfer.origin.given || side->ambient.origin.given)
        side->type = SIDE_ROBIN;
    else
        side->type = side->flux.origin.given ? SIDE_NEUMANN : SIDE_DIRICHLET;
}

static bool is_bare_field(const struct value *value) {
    for (int i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (strcmp(value->items[i].name, "file") == 0)
            return true;
    return value->kind != VALUE_GROUP;
}

static bool read_side(struct assignment *assignment, const struct target *target,
                      const struct conversion *conversion, const struct value *value) {
    if (!is_bare_field(value))
        return assign_members(assignment, target, value);
    const struct setting *type = &side_members[0];
    for (int i = 0; value->kind == VALUE_TEXT && type->words[i]; i++)
        if (same_word(value->text, strlen(value->text), type->words[i]))
            return REFUSE(conversion,
                          "a bare value holds the side fixed, and `%s` is no formula; "
                          "write { type = \"%s\"; }",
                          value->text, type->words[i]);
    struct target held = target_member(target, &side_members[1]);
    memcpy(held.key, target->key, sizeof held.key); /* The user wrote no `value`. */
    return assign(assignment, &held, value);
}

static bool assign_side(struct assignment *assignment, const struct target *target,
                        const struct conversion *conversion, const struct value *value) {
    struct side side = {0};
    struct setting setting;
    const struct target fresh = stand_in(target, &side, &setting);
    release(&fresh);
    const bool built = read_side(assignment, &fresh, conversion, value);
    infer_side_type(&side);
    return replace_if(built, target, &fresh, sizeof side);
}

static bool name_region(struct region *region, int index, const char *name, struct error *error) {
    struct phrase numbered;
    snprintf(numbered.text, sizeof numbered.text, "region_%d", index + 1);
    name = name ? name : numbered.text;
    region->name = text_copy(name, strlen(name), error);
    return region->name != NULL;
}

static bool check_region_count(int count, const struct origin *origin, struct error *error) {
    return count <= LIMIT_REGIONS ||
           FAIL_SETTING(error, origin,
                        "%d regions are more than the limit of %d; let one region "
                        "take a field as its value",
                        count, LIMIT_REGIONS);
}

bool append_region(struct assignment *assignment, const char *name, struct location location) {
    struct settings *settings = assignment->settings;
    const int index = settings->region_count;
    struct region region = {0};
    const struct target target = target_region(&region, index);
    const struct origin origin = origin_at(&target, location);
    if (!check_region_count(index + 1, &origin, assignment->error))
        return false;
    struct region *regions = realloc(settings->regions, ((size_t)index + 1) * sizeof region);
    if (!regions)
        return FAIL_MACHINE(assignment->error, "out of memory; free some");
    settings->regions = regions;
    release(&target);
    region.origin = origin;
    if (!name_region(&region, index, name, assignment->error))
        return false;
    regions[settings->region_count++] = region;
    return true;
}

/* Unless the value has another, the region keeps its name. */
static bool assign_region(struct assignment *assignment, const struct target *target,
                          const struct value *value) {
    struct region region = {0};
    struct setting setting;
    const struct target fresh = stand_in(target, &region, &setting);
    release(&fresh);
    const struct region *old = target_value(target);
    const bool built = name_region(&region, 0, old->name, assignment->error) &&
                       assign_members(assignment, &fresh, value);
    assignment->settings->changed |= built ? CHANGED_OPERATOR : 0;
    return replace_if(built, target, &fresh, sizeof region);
}

static bool read_regions(struct assignment *assignment, const struct value *value) {
    const bool is_list = value->kind == VALUE_LIST;
    for (int i = 0; i < (is_list ? value->count : 1); i++) {
        const struct value *item = is_list ? &value->items[i] : value;
        if (!append_region(assignment, NULL, item->location))
            return false;
        const struct target region = target_region(&assignment->settings->regions[i], i);
        if (!assign(assignment, &region, item))
            return false;
    }
    return true;
}

static void swap_regions(struct settings *a, struct settings *b) {
    struct region *regions = a->regions;
    const int count = a->region_count;
    a->regions = b->regions;
    a->region_count = b->region_count;
    b->regions = regions;
    b->region_count = count;
}

static bool assign_regions(struct assignment *assignment, const struct target *target,
                           const struct value *value) {
    struct settings spare = {0};
    swap_regions(assignment->settings, &spare);
    const bool built = read_regions(assignment, value);
    if (!built)
        swap_regions(assignment->settings, &spare);
    release(&(struct target){.setting = target->setting, .base = &spare});
    return built;
}

/* `boundary = 0` stands for `boundary = { all = 0; }`, and leaves no side named. */
static bool assign_all_sides(struct assignment *assignment, const struct target *boundary,
                             const struct value *value) {
    const struct target all = target_member(boundary, &boundary->setting->members[SIDE_COUNT]);
    if (!assign(assignment, &all, value))
        return false;
    for (int i = 0; i < SIDE_COUNT; i++) {
        const struct target side = target_member(boundary, &boundary->setting->members[i]);
        release(&side);
    }
    return true;
}

/* A later file or setter that gives one of the two replaces the other. */
static bool assign_run_length(struct assignment *assignment, const struct target *target,
                              const struct conversion *conversion, const struct value *value) {
    struct settings *settings = assignment->settings;
    if (assignment->ends_run)
        return REFUSE(conversion, "both `steps` and `end` are given; keep one");
    if (!store_plain(target, conversion, value))
        return false;
    assignment->ends_run = true;
    if (target_value(target) == &settings->time.end) {
        settings->time.steps = 0;
        settings->origins[KEY_TIME_STEPS].given = false;
    } else if (settings_given(settings, KEY_TIME_END)) {
        settings->time.end = 0;
        settings->origins[KEY_TIME_END].given = false;
        settings->changed |= CHANGED_TIME;
    }
    return true;
}

static bool assign_by_type(struct assignment *assignment, const struct target *target,
                           const struct conversion *conversion, const struct value *value) {
    const struct origin *origins = assignment->settings->origins;
    const struct origin *origin = target_origin(target);
    switch (target->setting->type) {
    case TYPE_GROUP:
        if (origin == &origins[KEY_BOUNDARY] && is_bare_field(value))
            return assign_all_sides(assignment, target, value);
        return value->kind == VALUE_GROUP ? assign_members(assignment, target, value)
                                          : refuse_value(conversion, value);
    case TYPE_SIDE:
        return assign_side(assignment, target, conversion, value);
    case TYPE_REGIONS:
        return check_region_count(value->count, &conversion->origin, assignment->error) &&
               assign_regions(assignment, target, value);
    case TYPE_REGION:
        return value->kind == VALUE_GROUP ? assign_region(assignment, target, value)
                                          : refuse_value(conversion, value);
    case TYPE_FIELD:
        return assign_field(assignment, target, conversion, value);
    default:
        if (origin == &origins[KEY_TIME_STEPS] || origin == &origins[KEY_TIME_END])
            return assign_run_length(assignment, target, conversion, value);
        return store_plain(target, conversion, value);
    }
}

bool assign(struct assignment *assignment, const struct target *target, const struct value *value) {
    const struct conversion conversion = {target->setting, origin_at(target, value->location),
                                          assignment->error};
    if (!assign_by_type(assignment, target, &conversion, value))
        return false;
    mark_given(assignment->settings, target, value->location);
    return true;
}

static bool assign_parsed(struct assignment *assignment, const struct target *target,
                          const char *text, struct location location) {
    const struct passage passage = {text, location, target->key, LIMIT_TEXT_BYTES,
                                    &assignment->settings->inputs};
    struct document document;
    if (!document_open(&document, &passage, assignment->error))
        return false;
    const bool assigned = assign(assignment, target, document.root);
    document_close(&document);
    return assigned;
}

static bool assign_bracketed(struct assignment *assignment, const struct target *target,
                             const char *text, struct location location) {
    const size_t size = strlen(text) + sizeof "[]";
    char *list = allocate(size, 1, assignment->error);
    if (!list)
        return false;
    snprintf(list, size, "[%s]", text);
    const bool assigned = assign_parsed(assignment, target, list, location);
    free(list);
    return assigned;
}

static bool takes_numbers(enum setting_type type) {
    return type == TYPE_SIZE || type == TYPE_BLOCK || type == TYPE_INTERVAL || type == TYPE_RANGE ||
           type == TYPE_PROBES;
}

/* "u.npy,u.png" is two files, and "a, b.npy" is one. */
static bool lists_files(const char *text) {
    for (const char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *end = dot + 1;
        while (is_word_character(*end))
            end++;
        if (is_letter(dot[1]) && *skip_spaces(end) == ',')
            return true;
    }
    return false;
}

bool assign_text(struct assignment *assignment, const struct target *target, const char *text,
                 struct location location) {
    const enum setting_type type = target->setting->type;
    const char *start = skip_spaces(text);
    const bool takes_list = takes_numbers(type) || type == TYPE_OUTPUTS || type == TYPE_REGIONS;
    if (strnlen(text, LIMIT_TEXT_BYTES) == LIMIT_TEXT_BYTES) {
        const struct origin origin = origin_at(target, location);
        return FAIL_SETTING(assignment->error, &origin,
                            "the value is longer than the limit of %d MiB; shorten it",
                            LIMIT_TEXT_BYTES >> 20);
    }
    if (*start == '{' || *start == '[' || (*start == '(' && takes_list) || starts_string(start))
        return assign_parsed(assignment, target, text, location);
    if (takes_numbers(type) || (type == TYPE_OUTPUTS && lists_files(text)))
        return assign_bracketed(assignment, target, text, location);
    return assign(assignment, target,
                  &(struct value){.kind = VALUE_TEXT, .text = text, .location = location});
}

bool assign_default(struct assignment *assignment, const struct target *target) {
    const struct setting *setting = target->setting;
    struct origin *origin = target_origin(target);
    if (setting->type == TYPE_GROUP) {
        for (const struct setting *member = setting->members; member->name; member++) {
            const struct target inner = target_member(target, member);
            if (!assign_default(assignment, &inner))
                return false;
        }
    } else if (!setting->fallback) {
        release(target);
    } else if (!assign_text(assignment, target, setting->fallback, (struct location){0})) {
        return false;
    }
    if (setting->type == TYPE_FIELD)
        ((struct field *)target_value(target))->revision = 0;
    if (origin) {
        *origin = origin_at(target, (struct location){0});
        origin->given = false;
    }
    mark_changed(assignment->settings, target);
    return true;
}
