#include "settings/scanner.h"

#include <stdlib.h>
#include <string.h>

#include "settings/cursor.h"

struct scanner {
    struct cursor cursor;
    FILE *out;
    struct scan *scan;
    int capacity;
    int nesting;
};

#define FAULT(scanner, ...)                                                                        \
    cursor_fault(&(scanner)->cursor, (scanner)->cursor.location, __VA_ARGS__)

static bool scan_value(struct scanner *scanner, bool in_list);

static struct phrase rest_of_line(const struct scanner *scanner) {
    return excerpt(scanner->cursor.at, strcspn(scanner->cursor.at, "\n"));
}

static bool start_line(struct scanner *scanner) {
    struct scan *scan = scanner->scan;
    if (scan->count > LIMIT_VALUES)
        return FAULT(scanner,
                     "there are more values than the limit of %d; put large data in files "
                     "of their own, as { file = \"k.npy\"; }",
                     LIMIT_VALUES);
    if (scan->count == scanner->capacity) {
        scanner->capacity = 2 * scanner->capacity + 64;
        struct location *grown =
            realloc(scan->locations, (size_t)scanner->capacity * sizeof *grown);
        if (!grown)
            return FAIL_MACHINE(scanner->cursor.error, "out of memory; free some");
        scan->locations = grown;
    }
    if (scan->count > 0)
        fputc('\n', scanner->out);
    scan->locations[scan->count++] = scanner->cursor.location;
    return true;
}

static size_t key_length(const char *text) {
    size_t length = 0;
    while (is_letter(*text) && (is_word_character(text[length]) || text[length] == '-'))
        length++;
    return length;
}

/* libconfig needs nothing between two settings: `a = 1 b = 2`. */
static bool starts_setting(const char *text, bool colon_counts) {
    const char *after = text + key_length(text);
    after += strspn(after, " \t");
    return key_length(text) > 0 &&
           ((*after == '=' && after[1] != '=') || (*after == ':' && colon_counts) || *after == '{');
}

/* The end of a number, word or formula without quotes. */
static const char *end_of_bare_value(const char *at, bool in_list) {
    const char *end = at;
    int brackets = 0;
    bool has_choice = false;
    while (*at && !strchr("\n;{}[]\"", *at) && !starts_comment(at)) {
        if (brackets == 0 && (*at == ',' || *at == ')'))
            break;
        if (space_length(at)) {
            at += space_length(at);
            if (!in_list && starts_setting(at, !has_choice))
                break;
            continue;
        }
        brackets += (*at == '(') - (*at == ')');
        has_choice |= *at == '?';
        end = ++at;
    }
    return end;
}

static bool scan_bare_value(struct scanner *scanner, bool in_list) {
    struct cursor *cursor = &scanner->cursor;
    const char *end = end_of_bare_value(cursor->at, in_list);
    if (!in_list && end > cursor->at && is_digit(end[-1]) && end[0] == ',' && is_digit(end[1]))
        return FAULT(scanner,
                     "the comma in `%s` is ambiguous; write a decimal point, no thousands "
                     "separator, and brackets around a list",
                     excerpt(cursor->at, strcspn(cursor->at, ";\n")).text);
    if (*end == '"')
        return FAULT(scanner, "a stray quote in `%s`; remove it, or add its partner",
                     rest_of_line(scanner).text);
    if (end == cursor->at)
        return FAULT(scanner, "a value is missing; add one");
    for (; cursor->at < end; cursor->at++)
        print_escaped(scanner->out, *cursor->at);
    return true;
}

/* Adjacent strings are one, as in C. */
static bool scan_strings(struct scanner *scanner) {
    while (starts_string(scanner->cursor.at))
        if (!cursor_string(&scanner->cursor, scanner->out, true) || !cursor_skip(&scanner->cursor))
            return false;
    return true;
}

/* An array becomes a list, whose items may differ in type. */
static bool scan_list(struct scanner *scanner) {
    struct cursor *cursor = &scanner->cursor;
    const struct location start = cursor->location;
    const char close = *cursor->at++ == '[' ? ']' : ')';
    fputc('(', scanner->out);
    for (int count = 0; cursor_skip(cursor); count++) {
        const bool separated = count > 0 && *cursor->at == ',';
        cursor->at += separated;
        if (!cursor_skip(cursor))
            return false;
        if (*cursor->at == close) {
            cursor->at++;
            fputc(')', scanner->out);
            return true;
        }
        if (!*cursor->at)
            return cursor_fault(cursor, start, "this list is never closed; end it with %c", close);
        if (count > 0 && !separated)
            return FAULT(scanner,
                         "the list goes on with `%s`; put a comma between its items, and "
                         "%c at its end",
                         rest_of_line(scanner).text, close);
        fputs(separated ? "," : "", scanner->out);
        if (!start_line(scanner) || !scan_value(scanner, true))
            return false;
    }
    return false;
}

static bool refuse_key(struct scanner *scanner) {
    const char first = *scanner->cursor.at;
    const char *remedy = "write key = value; with quotes around a formula, and # before a comment";
    if (starts_string(scanner->cursor.at))
        remedy = "remove the stray quote: keys take none";
    else if (first == '}' || first == ']' || first == ')')
        remedy = "remove the bracket, which closes nothing";
    else if (first == '[')
        remedy = "write a group as name = { key = value; };";
    else if (is_digit(first))
        remedy = "put a list in brackets, as [1, 2]";
    return FAULT(scanner, "`%s` stands where a key should; %s", rest_of_line(scanner).text, remedy);
}

/* Reads up to the value, and adds the key to the one that messages name. */
static bool scan_key(struct scanner *scanner) {
    struct cursor *cursor = &scanner->cursor;
    const struct location start = cursor->location;
    const size_t length = key_length(cursor->at);
    if (length == 0 || same_word(cursor->at, length, "true") ||
        same_word(cursor->at, length, "false"))
        return refuse_key(scanner);
    if (!start_line(scanner))
        return false;
    const struct phrase name = excerpt(cursor->at, length);
    const size_t used = strlen(cursor->key);
    snprintf(cursor->key + used, sizeof cursor->key - used, "%s%.32s", used ? "." : "", name.text);
    for (size_t i = 0; i < length; i++)
        fputc(fold(*cursor->at++), scanner->out);
    fputc('=', scanner->out);
    if (*cursor->at == '.' && is_letter(cursor->at[1]))
        return FAULT(scanner, "only --set takes keys with dots; write %s = { %s = ...; };",
                     name.text, excerpt(cursor->at + 1, key_length(cursor->at + 1)).text);
    if (!cursor_skip(cursor))
        return false;
    if (*cursor->at == '=' || *cursor->at == ':')
        cursor->at++;
    else if (*cursor->at != '{')
        return cursor_fault(cursor, start,
                            "no = follows the key; write key = value; and put # "
                            "before a comment");
    if (!cursor_skip(cursor))
        return false;
    const bool on_later_line = cursor->location.line != start.line;
    return (*cursor->at && !(on_later_line && starts_setting(cursor->at, true))) ||
           cursor_fault(cursor, start, "the value is missing; add one, or remove the key");
}

static bool skip_separators(struct cursor *cursor) {
    while (cursor_skip(cursor)) {
        if (*cursor->at != ';' && *cursor->at != ',')
            return true;
        cursor->at++;
    }
    return false;
}

static bool scan_settings(struct scanner *scanner, char close) {
    struct cursor *cursor = &scanner->cursor;
    const struct location start = cursor->location;
    const size_t group_key = strlen(cursor->key);
    for (int count = 0; skip_separators(cursor); count++) {
        if (*cursor->at == close)
            return true;
        if (!*cursor->at)
            return cursor_fault(cursor, start, "this { is never closed; end the group with }");
        if (count == LIMIT_GROUP_KEYS)
            return FAULT(scanner,
                         "a group has more keys than the limit of %d; remove those that "
                         "the manual does not list",
                         LIMIT_GROUP_KEYS);
        if (!scan_key(scanner) || !scan_value(scanner, false))
            return false;
        fputc(';', scanner->out);
        cursor->key[group_key] = '\0';
    }
    return false;
}

static bool scan_group(struct scanner *scanner) {
    fputc(*scanner->cursor.at++, scanner->out);
    if (!scan_settings(scanner, '}'))
        return false;
    fputc(*scanner->cursor.at++, scanner->out);
    return true;
}

static bool scan_value(struct scanner *scanner, bool in_list) {
    const char *at = scanner->cursor.at;
    if (*at != '{' && *at != '[' && *at != '(') {
        fputc('"', scanner->out);
        const bool read =
            starts_string(at) ? scan_strings(scanner) : scan_bare_value(scanner, in_list);
        fputc('"', scanner->out);
        return read;
    }
    if (++scanner->nesting > LIMIT_NESTING)
        return FAULT(scanner, "brackets nest deeper than the limit of %d; no key needs more than 4",
                     LIMIT_NESTING);
    const bool read = *at == '{' ? scan_group(scanner) : scan_list(scanner);
    scanner->nesting--;
    return read;
}

static bool scan_single_value(struct scanner *scanner) {
    if (!cursor_skip(&scanner->cursor) || !start_line(scanner))
        return false;
    fputs("value=", scanner->out);
    if (!scan_value(scanner, false) || !skip_separators(&scanner->cursor))
        return false;
    return !*scanner->cursor.at ||
           FAULT(scanner, "`%s` follows the value; remove it", rest_of_line(scanner).text);
}

bool scan_passage(const struct passage *passage, struct scan *scan, struct error *error) {
    *scan = (struct scan){0};
    struct draft draft;
    if (!draft_open(&draft, error))
        return false;
    struct scanner scanner = {.out = draft.stream, .scan = scan};
    cursor_open(&scanner.cursor, passage, error);
    if (start_line(&scanner) &&
        (passage->key ? scan_single_value(&scanner) : scan_settings(&scanner, '\0')))
        scan->text = draft_close(&draft, error);
    else
        draft_discard(&draft);
    cursor_close(&scanner.cursor);
    if (!scan->text)
        scan_free(scan);
    return scan->text != NULL;
}

void scan_free(struct scan *scan) {
    free(scan->text);
    free(scan->locations);
    *scan = (struct scan){0};
}
