#include "settings/store.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/number.h"

static bool store_number(const struct target *target, const struct conversion *conversion,
                         const struct value *value) {
    double number = 0;
    if (!convert_number(conversion, value, &number))
        return false;
    if (target->setting->type == TYPE_INTEGER)
        *(int *)target_value(target) = (int)number;
    else if (target->setting->type == TYPE_COUNT)
        *(int64_t *)target_value(target) = (int64_t)number;
    else
        *(double *)target_value(target) = number;
    return true;
}

static bool store_shape(const struct target *target, const struct conversion *conversion,
                        const struct value *value) {
    const bool is_size = target->setting->type == TYPE_SIZE;
    double numbers[3] = {1, 1, 1};
    const int count = convert_numbers(conversion, value, is_size ? 2 : 1, 3, numbers);
    if (count == 0)
        return false;
    const double product = numbers[0] * numbers[1] * numbers[2];
    if (!is_size && product > INT32_MAX)
        return REFUSE(conversion, "no device can launch a block of %s threads; give fewer",
                      number_phrase(product).text);
    for (int axis = 0; axis < 3; axis++)
        ((int *)target_value(target))[axis] = (int)numbers[axis];
    if (is_size)
        ((struct settings *)target->base)->grid.dimensions = count;
    return true;
}

static bool store_pair(const struct target *target, const struct conversion *conversion,
                       const struct value *value) {
    double ends[2];
    if (!convert_numbers(conversion, value, 2, 2, ends))
        return false;
    if (target->setting->type == TYPE_INTERVAL && ends[0] >= ends[1])
        return REFUSE(conversion, "%s is not below %s; give the lower end first",
                      number_phrase(ends[0]).text, number_phrase(ends[1]).text);
    if (!check_number(conversion, ends[1] - ends[0]))
        return false;
    memcpy(target_value(target), ends, sizeof ends);
    if (target->setting->type == TYPE_RANGE)
        ((struct field *)target->base)->has_range = true;
    return true;
}

static bool store_text(const struct target *target, const struct conversion *conversion,
                       const struct value *value) {
    const bool is_none =
        target->setting->type == TYPE_OUTPUT && value->kind == VALUE_TEXT && !*value->text;
    char *text = is_none ? NULL : convert_text(conversion, value);
    if (!text && !is_none)
        return false;
    release(target);
    *(char **)target_value(target) = text;
    return true;
}

static bool store_outputs(const struct target *target, const struct conversion *conversion,
                          const struct value *value) {
    const bool is_list = value->kind == VALUE_LIST;
    if (is_list && value->count > LIMIT_FILES)
        return REFUSE(conversion, "%d files are more than the limit of %d; name fewer",
                      value->count, LIMIT_FILES);
    struct names files = {0};
    for (int i = 0; i < (is_list ? value->count : 1); i++) {
        char *path = convert_text(conversion, is_list ? &value->items[i] : value);
        const bool kept = path && names_keep(&files, path, conversion->error);
        free(path);
        if (!kept) {
            names_clear(&files);
            return false;
        }
    }
    release(target);
    *(struct names *)target_value(target) = files;
    return true;
}

static bool read_probe(const struct conversion *list, const struct value *point, int index,
                       struct probe *probe) {
    struct conversion conversion = *list;
    conversion.origin.place = point->location.place;
    conversion.origin.line = point->location.line;
    snprintf(conversion.origin.key, sizeof conversion.origin.key, "output.probes[%d]", index);
    probe->origin = conversion.origin;
    probe->dimensions = convert_numbers(&conversion, point, 2, 3, probe->at);
    return probe->dimensions > 0;
}

static bool store_probes(const struct target *target, const struct conversion *conversion,
                         const struct value *value) {
    if (value->kind != VALUE_LIST)
        return refuse_value(conversion, value);
    const bool is_one_point = value->count > 0 && value->items[0].kind != VALUE_LIST;
    const struct value *points = is_one_point ? value : value->items;
    const int count = is_one_point ? 1 : value->count;
    if (count > LIMIT_PROBES)
        return REFUSE(conversion,
                      "%d probes are more than the limit of %d; write the field to a "
                      "file instead",
                      count, LIMIT_PROBES);
    struct probe *probes = allocate((size_t)count, sizeof *probes, conversion->error);
    if (!probes)
        return false;
    for (int i = 0; i < count; i++)
        if (!read_probe(conversion, &points[i], i, &probes[i])) {
            free(probes);
            return false;
        }
    release(target);
    struct settings *settings = target->base;
    settings->output.probes = probes;
    settings->output.probe_count = count;
    return true;
}

bool store_plain(const struct target *target, const struct conversion *conversion,
                 const struct value *value) {
    switch (target->setting->type) {
    case TYPE_FLAG:
        return convert_flag(conversion, value, target_value(target));
    case TYPE_WORD:
        return convert_word(conversion, value, target_value(target));
    case TYPE_NUMBER:
    case TYPE_INTEGER:
    case TYPE_COUNT:
        return store_number(target, conversion, value);
    case TYPE_SIZE:
    case TYPE_BLOCK:
        return store_shape(target, conversion, value);
    case TYPE_INTERVAL:
    case TYPE_RANGE:
        return store_pair(target, conversion, value);
    case TYPE_OUTPUTS:
        return store_outputs(target, conversion, value);
    case TYPE_PROBES:
        return store_probes(target, conversion, value);
    default:
        return store_text(target, conversion, value);
    }
}

static void release_regions(struct settings *settings) {
    for (int i = 0; i < settings->region_count; i++) {
        const struct target region = target_region(&settings->regions[i], i);
        release(&region);
    }
    free(settings->regions);
    settings->regions = NULL;
    settings->region_count = 0;
}

static void release_members(const struct target *target) {
    for (const struct setting *member = target->setting->members; member->name; member++) {
        const struct target inner = target_member(target, member);
        release(&inner);
    }
}

static void release_value(const struct target *target) {
    static const size_t plain_sizes[] = {
        [TYPE_FLAG] = sizeof(bool),     [TYPE_WORD] = sizeof(int),
        [TYPE_NUMBER] = sizeof(double), [TYPE_INTEGER] = sizeof(int),
        [TYPE_COUNT] = sizeof(int64_t), [TYPE_SIZE] = sizeof(int[3]),
        [TYPE_BLOCK] = sizeof(int[3]),  [TYPE_INTERVAL] = sizeof(double[2])};
    void *value = target_value(target);
    switch (target->setting->type) {
    case TYPE_GROUP:
    case TYPE_SIDE:
    case TYPE_REGION:
        release_members(target);
        break;
    case TYPE_REGIONS:
        release_regions(target->base);
        break;
    case TYPE_FIELD:
        release_members(target);
        formula_free(((struct field *)value)->formula);
        *(struct field *)value = (struct field){0};
        break;
    case TYPE_RANGE:
        ((struct field *)target->base)->has_range = false;
        break;
    case TYPE_OUTPUTS:
        names_clear(value);
        break;
    case TYPE_PROBES:
        free(*(struct probe **)value);
        *(struct probe **)value = NULL;
        ((struct settings *)target->base)->output.probe_count = 0;
        break;
    case TYPE_NAME:
    case TYPE_TEXT:
    case TYPE_INPUT:
    case TYPE_OUTPUT:
        free(*(char **)value);
        *(char **)value = NULL;
        break;
    default:
        memset(value, 0, plain_sizes[target->setting->type]);
    }
}

void release(const struct target *target) {
    release_value(target);
    struct origin *origin = target_origin(target);
    if (origin) {
        *origin = (struct origin){0};
        memcpy(origin->key, target->key, sizeof origin->key);
    }
}
