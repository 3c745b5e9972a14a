#include "settings/document.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "settings/scanner.h"

struct builder {
    struct value *unused;
    const struct location *location; /* Of the next value, in the order of the text. */
};

static void build_value(struct builder *builder, const config_setting_t *setting,
                        struct value *value) {
    value->name = config_setting_name(setting);
    value->location = *builder->location++;
    if (config_setting_is_scalar(setting)) {
        value->kind = VALUE_TEXT;
        value->text = config_setting_get_string(setting);
        return;
    }
    struct value *items = builder->unused;
    value->kind = config_setting_is_group(setting) ? VALUE_GROUP : VALUE_LIST;
    value->count = config_setting_length(setting);
    value->items = items;
    builder->unused += value->count;
    for (int i = 0; i < value->count; i++)
        build_value(builder, config_setting_get_elem(setting, (unsigned)i), &items[i]);
}

/* The scanner leaves libconfig little to refuse but a repeated key, which it does not name. */
static bool refuse(const config_t *config, const struct scan *scan, struct error *error) {
    const int index = config_error_line(config) - 1;
    const char *line = scan->text;
    for (int i = 0; i < index && strchr(line, '\n'); i++)
        line = strchr(line, '\n') + 1;
    const struct location *location =
        &scan->locations[index >= 0 && index < scan->count ? index : 0];
    struct origin origin = {.place = location->place, .line = location->line};
    snprintf(origin.key, sizeof origin.key, "%.*s", (int)strcspn(line, "=\n"), line);
    if (strstr(config_error_text(config), "duplicate"))
        return FAIL_SETTING(error, &origin,
                            "a duplicate: this group has the key already; keep "
                            "one, or merge the two");
    return FAIL_SETTING(error, &origin, "%s; write key = value;", config_error_text(config));
}

static bool parse(struct document *document, const struct scan *scan, struct error *error) {
    /* libconfig leaves the thread in the global locale, whatever it was in before. */
    const locale_t locale = uselocale((locale_t)0);
    const bool parsed = config_read_string(&document->config, scan->text) == CONFIG_TRUE;
    uselocale(locale);
    if (!parsed)
        return refuse(&document->config, scan, error);
    document->values = allocate((size_t)scan->count, sizeof *document->values, error);
    if (!document->values)
        return false;
    struct builder builder = {document->values + 1, scan->locations};
    build_value(&builder, config_root_setting(&document->config), document->values);
    return true;
}

bool document_open(struct document *document, const struct passage *passage, struct error *error) {
    struct scan scan;
    if (!scan_passage(passage, &scan, error))
        return false;
    document->values = NULL;
    config_init(&document->config);
    const bool parsed = parse(document, &scan, error);
    scan_free(&scan);
    if (parsed)
        document->root = passage->key ? document->values->items : document->values;
    else
        document_close(document);
    return parsed;
}

void document_close(struct document *document) {
    config_destroy(&document->config);
    free(document->values);
}
