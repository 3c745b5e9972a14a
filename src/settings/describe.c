/* From settings back to text that reads as the same settings. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "settings/cursor.h"
#include "settings/path.h"

struct printer {
    FILE *out;
    const struct settings *settings;
    const char *directory; /* Put before relative inputs, so that the text can be saved anywhere. */
};

static void print_value(const struct printer *printer, const struct target *target);

static bool has_value(const struct target *target) {
    const struct origin *origin = target_origin(target);
    switch (target->setting->type) {
    case TYPE_RANGE:
        return ((const struct field *)target->base)->has_range;
    case TYPE_TEXT:
    case TYPE_INPUT:
    case TYPE_OUTPUT:
        return *(char **)target_value(target) != NULL;
    case TYPE_FIELD:
        return (origin->given || target->setting->fallback) &&
               ((const struct field *)target_value(target))->kind != FIELD_ARRAY;
    case TYPE_WORD:
    case TYPE_GROUP:
        return true;
    default:
        return origin->given || target->setting->fallback;
    }
}

static void print_characters(const struct printer *printer, const char *text) {
    for (; *text; text++)
        print_escaped(printer->out, (char)(*text == '\n' || *text == '\r' ? ' ' : *text));
}

static void print_string(const struct printer *printer, const char *directory, const char *text) {
    fputc('"', printer->out);
    if (directory && *text != '/') {
        print_characters(printer, directory);
        fputc('/', printer->out);
    }
    print_characters(printer, text);
    fputc('"', printer->out);
}

static void print_numbers(const struct printer *printer, const double *numbers, int count) {
    for (int i = 0; i < count; i++)
        fprintf(printer->out, "%s%s", i ? ", " : "[", number_phrase(numbers[i]).text);
    fputc(']', printer->out);
}

static void print_shape(const struct printer *printer, const struct target *target) {
    const int *shape = target_value(target);
    const double numbers[] = {shape[0], shape[1], shape[2]};
    const bool is_deep =
        target->setting->type == TYPE_SIZE && printer->settings->grid.dimensions == 3;
    print_numbers(printer, numbers, is_deep || shape[2] > 1 ? 3 : 2);
}

static bool is_array(const struct target *target) {
    return target->setting->type == TYPE_FIELD &&
           ((const struct field *)target_value(target))->kind == FIELD_ARRAY;
}

/* A key of a side that its type has no use for, or the z of a 2D grid. */
static bool is_idle(const struct printer *printer, const struct target *parent,
                    const struct target *target) {
    const struct settings *settings = printer->settings;
    if (parent->setting->type == TYPE_SIDE)
        return !side_uses(((const struct side *)target_value(parent))->type, target->setting);
    return settings->grid.dimensions == 2 && target_value(target) == settings->grid.box[2];
}

static void print_members(const struct printer *printer, const struct target *parent,
                          const char *before, const char *after) {
    for (const struct setting *member = parent->setting->members; member->name; member++) {
        const struct target target = target_member(parent, member);
        const bool is_hidden = member->flags & SHOWN_IF_GIVEN && !target_origin(&target)->given;
        if (is_idle(printer, parent, &target) || !(has_value(&target) || is_array(&target)))
            continue;
        fprintf(printer->out, "%s%s%s = ", before, is_hidden || is_array(&target) ? "/* " : "",
                member->name);
        print_value(printer, &target);
        if (is_array(&target))
            fputs("an array of the calling program */", printer->out);
        else
            fputs(is_hidden ? "; unless the problem needs another */" : ";", printer->out);
        fputs(after, printer->out);
    }
}

static void print_group(const struct printer *printer, const struct target *target) {
    fputc('{', printer->out);
    print_members(printer, target, " ", "");
    fputs(" }", printer->out);
}

static void print_field(const struct printer *printer, const struct target *target) {
    const struct field *field = target_value(target);
    if (field->kind == FIELD_NUMBER)
        fputs(number_phrase(field->number).text, printer->out);
    else if (field->kind == FIELD_FORMULA)
        print_string(printer, NULL, formula_text(field->formula));
    else if (field->kind == FIELD_FILE)
        print_group(printer, target);
}

static void print_list(const struct printer *printer, enum setting_type type) {
    const struct settings *settings = printer->settings;
    const int count = type == TYPE_REGIONS  ? settings->region_count
                      : type == TYPE_PROBES ? settings->output.probe_count
                                            : settings->output.files.count;
    fputs(type == TYPE_OUTPUTS ? "[" : "(", printer->out);
    for (int i = 0; i < count; i++) {
        fputs(i ? "," : "", printer->out);
        if (type == TYPE_REGIONS) {
            const struct target region = target_region(&settings->regions[i], i);
            fputs("\n  ", printer->out);
            print_group(printer, &region);
            continue;
        }
        fputs(i ? " " : "", printer->out);
        if (type == TYPE_PROBES)
            print_numbers(printer, settings->output.probes[i].at,
                          settings->output.probes[i].dimensions);
        else
            print_string(printer, NULL, settings->output.files.items[i]);
    }
    fputs(type == TYPE_OUTPUTS ? "]" : type == TYPE_REGIONS ? "\n)" : ")", printer->out);
}

static void print_value(const struct printer *printer, const struct target *target) {
    const void *value = target_value(target);
    switch (target->setting->type) {
    case TYPE_GROUP:
    case TYPE_SIDE:
    case TYPE_REGION:
        print_group(printer, target);
        break;
    case TYPE_REGIONS:
    case TYPE_OUTPUTS:
    case TYPE_PROBES:
        print_list(printer, target->setting->type);
        break;
    case TYPE_FIELD:
        print_field(printer, target);
        break;
    case TYPE_FLAG:
        fputs(*(const bool *)value ? "true" : "false", printer->out);
        break;
    case TYPE_WORD:
        print_string(printer, NULL, target->setting->words[*(const int *)value]);
        break;
    case TYPE_NUMBER:
        fputs(number_phrase(*(const double *)value).text, printer->out);
        break;
    case TYPE_INTEGER:
        fprintf(printer->out, "%d", *(const int *)value);
        break;
    case TYPE_COUNT:
        fprintf(printer->out, "%lld", (long long)*(const int64_t *)value);
        break;
    case TYPE_SIZE:
    case TYPE_BLOCK:
        print_shape(printer, target);
        break;
    case TYPE_INTERVAL:
    case TYPE_RANGE:
        print_numbers(printer, value, 2);
        break;
    default:
        print_string(printer, target->setting->type == TYPE_INPUT ? printer->directory : NULL,
                     *(char *const *)value);
    }
}

/* Each side in full, so that the reader need not work out what `all` covers. */
static void print_sides(const struct printer *printer, const struct target *boundary) {
    const struct settings *settings = printer->settings;
    for (int i = 0; i < 2 * settings->grid.dimensions; i++) {
        const int index = settings->named_sides[i].origin.given ? i : SIDE_COUNT;
        const struct target side = target_member(boundary, &boundary->setting->members[index]);
        fprintf(printer->out, "  %s = ", side_names[i]);
        print_group(printer, &side);
        fputs(";\n", printer->out);
    }
}

static void print_file(const struct printer *printer) {
    const struct settings *settings = printer->settings;
    const struct target root = target_root(settings);
    for (const struct setting *member = root_setting.members; member->name; member++) {
        const struct target group = target_member(&root, member);
        const struct origin *origin = target_origin(&group);
        if (member->type == TYPE_REGIONS ? settings->region_count == 0
                                         : origin == &settings->origins[KEY_TIME] && !origin->given)
            continue;
        fprintf(printer->out, "%s = %s", member->name, member->type == TYPE_GROUP ? "{\n" : "");
        if (member->type == TYPE_REGIONS)
            print_value(printer, &group);
        else if (origin == &settings->origins[KEY_BOUNDARY])
            print_sides(printer, &group);
        else
            print_members(printer, &group, "  ", "\n");
        fputs(member->type == TYPE_GROUP ? "};\n" : ";\n", printer->out);
    }
}

char *settings_describe(const struct settings *settings, struct error *error) {
    char directory[PATH_MAX];
    struct draft draft;
    if (!draft_open(&draft, error))
        return NULL;
    print_file(&(struct printer){draft.stream, settings, getcwd(directory, sizeof directory)});
    return draft_close(&draft, error);
}

/* The text that a setter takes as it stands, with no quotes; or NULL. */
static const char *bare_text(const struct target *target) {
    const enum setting_type type = target->setting->type;
    const struct field *field = target_value(target);
    const char *text = NULL;
    if (type == TYPE_WORD)
        text = target->setting->words[*(const int *)target_value(target)];
    else if (type == TYPE_FIELD && field->kind == FIELD_FORMULA)
        text = formula_text(field->formula);
    else if (type == TYPE_NAME || type == TYPE_TEXT || type == TYPE_INPUT || type == TYPE_OUTPUT)
        text = *(char **)target_value(target);
    const char *start = text ? skip_spaces(text) : "";
    return *start == '{' || *start == '[' || starts_string(start) ? NULL : text;
}

char *settings_get(const struct settings *settings, const char *key, struct error *error) {
    struct path path;
    struct draft draft;
    if (!path_find(settings, NULL, key, (struct location){0}, &path, error) ||
        !draft_open(&draft, error))
        return NULL;
    const struct target *target = path_end(&path);
    const bool is_steady_time =
        target_origin(target) == &settings->origins[KEY_TIME] && !settings->time.transient;
    if (bare_text(target))
        fputs(bare_text(target), draft.stream);
    else if ((has_value(target) && !is_steady_time) || target->setting->type == TYPE_SIDE)
        print_value(&(struct printer){draft.stream, settings, NULL}, target);
    return draft_close(&draft, error);
}
