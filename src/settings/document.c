#include "settings/document.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/encoding.h"
#include "settings/scanner.h"

static const char *key_remedy(const char *text) {
    if (starts_string(text))
        return "remove the stray quote, or add its partner";
    if (*text == '}' || *text == ']' || *text == ')')
        return "remove the bracket, which closes nothing";
    if (*text == '[')
        return "write a group as name = { key = value; };";
    return is_digit(*text)
               ? "put a list in brackets, as [1, 2]"
               : "write key = value; with quotes around a formula, and # before a comment";
}

/* libconfig says only "syntax error", and on which line. That is the line of one token, or the one
 * after the last. The token before it tells what was due. */
static bool refuse(const config_t *config, const struct scanner *scanner, struct error *error) {
    const int index = config_error_line(config) - 1;
    const bool at_end = index < 1 || index >= scanner->count;
    const struct cfg_token *last = &scanner->tokens[(at_end ? scanner->count : index) - 1];
    const struct cfg_token *token =
        &scanner->tokens[at_end ? scanner->open[scanner->depth].token : index];
    const struct phrase rest = excerpt(token->text, strcspn(token->text, "\n"));
    if (strstr(config_error_text(config), "duplicate"))
        return FAIL_SETTING(
            error, &token->origin,
            "a duplicate: this group has the key already; keep one, or merge the two");
    if (!character_length(token->text))
        return FAIL_SETTING(error, &token->origin, ENCODING_REFUSAL);
    if (last->kind == CFG_KEY && *token->text == '.')
        return FAIL_SETTING(error, &last->origin,
                            "only --set takes keys with dots; write %s = { %s };", last->origin.key,
                            rest.text + 1);
    if (last->kind == CFG_KEY)
        return FAIL_SETTING(error, &last->origin,
                            "no = follows the key; write key = value; and put # before a comment");
    if (last->kind == '=' || (last->kind == CFG_START && scanner->is_value))
        return FAIL_SETTING(error, &last->origin,
                            "the value is missing; add one, or remove the key");
    if (at_end)
        return FAIL_SETTING(error, &token->origin, "this %.1s is never closed; add its partner",
                            token->text);
    if (token->in_list)
        return FAIL_SETTING(error, &token->origin,
                            "the list goes on with `%s`; put one comma between its items, and "
                            "close it with the bracket that fits",
                            rest.text);
    if (scanner->is_value && scanner->depth == 0)
        return FAIL_SETTING(error, &token->origin, "`%s` follows the value; remove it", rest.text);
    return FAIL_SETTING(error, &token->origin, "`%s` stands where a key should; %s", rest.text,
                        key_remedy(token->text));
}

struct builder {
    struct value *unused;
    const struct cfg_token *token; /* The one that starts the value being built. */
};

static void build_value(struct builder *builder, const config_setting_t *setting,
                        struct value *value) {
    struct value *items = builder->unused;
    *value = (struct value){.name = config_setting_name(setting),
                            .text = config_setting_get_string(setting),
                            .items = items,
                            .count = config_setting_length(setting),
                            .place = builder->token->origin.place,
                            .line = builder->token->origin.line};
    if (!value->text)
        value->kind = config_setting_is_group(setting) ? VALUE_GROUP : VALUE_LIST;
    builder->unused += value->count;
    for (int i = 0; i < value->count; i++) {
        do
            builder->token++;
        while (!builder->token->starts_item);
        build_value(builder, config_setting_get_elem(setting, (unsigned)i), &items[i]);
    }
}

static bool parse(struct document *document, const char *text, const struct scanner *scanner,
                  struct error *error) {
    /* libconfig leaves the thread in the global locale, whatever it was in before. */
    const locale_t locale = uselocale((locale_t)0);
    const bool parsed = config_read_string(&document->config, text) == CONFIG_TRUE;
    uselocale(locale);
    if (!parsed)
        return refuse(&document->config, scanner, error);
    document->values = allocate((size_t)scanner->items + 1, sizeof *document->values, error);
    if (!document->values)
        return false;
    struct builder builder = {document->values + 1, scanner->tokens};
    build_value(&builder, config_root_setting(&document->config), document->values);
    document->root = scanner->is_value ? document->values->items : document->values;
    return true;
}

bool document_open(struct document *document, enum document_form form, const char *text,
                   struct origin origin, size_t budget, struct names *files, struct error *error) {
    struct draft draft;
    if (!draft_open(&draft, error))
        return false;
    struct scanner scanner = {draft.stream, budget, files, form != DOCUMENT_FILE, .error = error};
    fputs(scanner.is_value ? "value=" : "", draft.stream);
    const bool scanned = scanner_add(&scanner, form == DOCUMENT_ITEMS ? "[" : "", origin) &&
                         scanner_add(&scanner, text, origin) &&
                         scanner_add(&scanner, form == DOCUMENT_ITEMS ? "]" : "", origin);
    fputc('\n', draft.stream);
    char *respelled = draft_close(&draft, error);
    document->values = NULL;
    config_init(&document->config);
    const bool parsed = scanned && respelled && parse(document, respelled, &scanner, error);
    free(respelled);
    scanner_free(&scanner);
    if (!parsed)
        document_close(document);
    return parsed;
}

void document_close(struct document *document) {
    config_destroy(&document->config);
    free(document->values);
}

const struct value *value_member(const struct value *group, const char *name) {
    for (int i = 0; group->kind == VALUE_GROUP && i < group->count; i++)
        if (strcmp(group->items[i].name, name) == 0)
            return &group->items[i];
    return NULL;
}
