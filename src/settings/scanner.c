#include "settings/scanner.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "settings/source.h"

/* A position in one text. A setter's text has no line numbers. */
struct cursor {
    const char *at;
    struct origin origin;
    struct error *error;
};

#define FAULT(cursor, ...) FAIL_SETTING((cursor)->error, &(cursor)->origin, __VA_ARGS__)

static void move_to(struct cursor *cursor, const char *end) {
    for (; cursor->at < end; cursor->at++)
        cursor->origin.line += *cursor->at == '\n' && cursor->origin.line > 0;
}

/* A setter's text is not checked, since a path on the command line may hold any bytes. */
static bool check_encoding(const struct cursor *cursor, const char *end) {
    for (const char *c = cursor->at; cursor->origin.line > 0 && c < end; c += character_length(c))
        if (!character_length(c))
            return FAULT(cursor, ENCODING_REFUSAL);
    return true;
}

static bool starts_comment(const char *text) {
    return text[0] == '#' || (text[0] == '/' && (text[1] == '/' || text[1] == '*'));
}

static bool skip_comment(struct cursor *cursor) {
    if (!prefix_length(cursor->at, "/*")) {
        cursor->at += strcspn(cursor->at, "\n");
        return true;
    }
    for (const char *end = cursor->at + 2; *end; end++) {
        if (end[0] == '*' && end[1] == '/') {
            move_to(cursor, end + 2);
            return true;
        }
        /* The end of a later comment must not close this one, and hide the settings between. */
        if (space_length(end) && prefix_length(end + 1, "/*") && end[3] != '/')
            break;
    }
    return FAULT(cursor, "this /* comment is never closed; end it with */");
}

/* Word processors curl quotes, and not always both of a pair. */
static const struct quote {
    const char *open, *close[3];
} quotes[] = {{"\"", {"\""}},
              {"'", {"'"}},
              {"\u201c", {"\u201d", "\u201c", "\""}},
              {"\u201d", {"\u201d", "\""}},
              {"\u201e", {"\u201c", "\u201d", "\""}},
              {"\u2018", {"\u2019", "\u2018", "'"}},
              {"\u2019", {"\u2019", "'"}},
              {"\u00ab", {"\u00bb"}}};

static const struct quote *quote_at(const char *text) {
    for (size_t i = 0; i < sizeof quotes / sizeof *quotes; i++)
        if (prefix_length(text, quotes[i].open))
            return &quotes[i];
    return NULL;
}

bool starts_string(const char *text) {
    return quote_at(text) != NULL;
}

static size_t closing_length(const struct quote *quote, const char *text) {
    for (int i = 0; i < 3 && quote->close[i]; i++)
        if (prefix_length(text, quote->close[i]))
            return strlen(quote->close[i]);
    return 0;
}

/* Any other backslash is kept, as in "C:\temp\new". */
static bool is_escape(const char *text) {
    return text[0] == '\\' && (text[1] == '\\' || text[1] == '"');
}

/* A long formula may go on over lines. A string that takes in the next setting lacks a quote. */
static bool holds_setting(const char *start, const char *end) {
    if (!memchr(start, '\n', (size_t)(end - start)))
        return false;
    for (const char *c = start; c < end; c++)
        if (*c == ';' || *c == '#' || (*c == '=' && c[1] != '=' && !strchr("<>=!", c[-1])))
            return true;
    return false;
}

/* Moves past the quoted string that starts here, and returns its text, to be freed; or NULL. */
static char *take_string(struct cursor *cursor) {
    const struct quote *quote = quote_at(cursor->at);
    const char *start = cursor->at + strlen(quote->open);
    const char *end = start;
    while (*end && !closing_length(quote, end))
        end += is_escape(end) ? 2 : 1;
    if (!*end || holds_setting(start, end)) {
        (void)FAULT(cursor, "the quote before `%s` is never closed; end the string with %s",
                    excerpt(start, strcspn(start, "\n")).text, quote->close[0]);
        return NULL;
    }
    if (!check_encoding(cursor, end))
        return NULL;
    char *text = allocate((size_t)(end - start) + 1, 1, cursor->error);
    for (char *out = text; text && start < end; start++) {
        start += is_escape(start);
        *out++ = *start;
    }
    move_to(cursor, end + closing_length(quote, end));
    return text;
}

static size_t key_length(const char *text) {
    size_t length = 0;
    while (is_letter(*text) && (is_word_character(text[length]) || text[length] == '-'))
        length++;
    return length;
}

static bool starts_setting(const char *text, bool colon_counts) {
    const char *after = text + key_length(text);
    after += strspn(after, " \t");
    return key_length(text) > 0 &&
           ((*after == '=' && after[1] != '=') || (*after == ':' && colon_counts) || *after == '{');
}

/* The end of a number, word or formula without quotes. Settings need no separator: `a = 1 b = 2`.
 */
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

static bool scan_bare_value(struct scanner *scanner, struct cursor *cursor, bool in_list) {
    const char *start = cursor->at, *end = end_of_bare_value(start, in_list);
    if (!check_encoding(cursor, end))
        return false;
    if (!in_list && is_digit(end[-1]) && end[0] == ',' && is_digit(end[1]))
        return FAULT(cursor,
                     "the comma in `%s` is ambiguous; write a decimal point, no thousands "
                     "separator, and brackets around a list",
                     excerpt(start, strcspn(start, ";\n")).text);
    print_quoted(scanner->out, start, (size_t)(end - start), "\\n");
    cursor->at = end;
    return true;
}

static bool scan_string(struct scanner *scanner, struct cursor *cursor) {
    char *text = take_string(cursor);
    if (!text)
        return false;
    print_quoted(scanner->out, text, strlen(text), "\\n");
    free(text);
    return true;
}

static const struct cfg_token *last_token(const struct scanner *scanner) {
    return &scanner->tokens[scanner->count - 1];
}

static const struct cfg_token *open_bracket(const struct scanner *scanner) {
    return &scanner->tokens[scanner->open[scanner->depth].token];
}

/* Without quotes, only its position tells a value from a key. A string that can be no value is
 * stray: libconfig would join it to a bare value, and its release 1.5 leaks one that it refuses. */
static char kind_at(const struct scanner *scanner, const struct cursor *cursor) {
    const struct cfg_token *last = last_token(scanner), *bracket = open_bracket(scanner);
    const char *at = cursor->at;
    const bool in_list = bracket->kind == '(';
    const bool wants_value = last->kind == '=' || last->kind == '(' || last->kind == ',' ||
                             (last->kind == CFG_START && scanner->is_value);
    if (*at == '{' || *at == '(' || *at == '[')
        return *at == '{' ? '{' : '(';
    if (*at == '}' || *at == ')' || *at == ']') {
        const bool matches =
            scanner->depth > 0 && strstr("{}()[]", (char[]){*bracket->text, *at, 0});
        return (char)(!matches ? CFG_STRAY : in_list ? ')' : '}');
    }
    if (*at == ',' && in_list)
        return wants_value ? CFG_STRAY : ',';
    if (*at == ';' || *at == ',')
        return ';';
    if (*at == '=' || *at == ':')
        return last->kind == CFG_KEY ? '=' : CFG_STRAY;
    if (starts_string(at))
        return wants_value || last->kind == CFG_STRING ? CFG_STRING : CFG_STRAY;
    if (wants_value &&
        (in_list || cursor->origin.line == last->origin.line || !starts_setting(at, true)))
        return CFG_BARE;
    const bool takes_keys = !in_list && (scanner->depth > 0 || !scanner->is_value);
    return takes_keys && is_letter(*at) ? CFG_KEY : CFG_STRAY;
}

static bool add_token(struct scanner *scanner, struct cfg_token token) {
    if (token.starts_item && scanner->items++ == LIMIT_VALUES)
        return FAIL_SETTING(scanner->error, &token.origin,
                            "there are more values than the limit of %d; put large data in files "
                            "of their own, as { file = \"k.npy\"; }",
                            LIMIT_VALUES);
    if (scanner->count == scanner->capacity) {
        scanner->capacity = 2 * scanner->capacity + 16;
        void *grown = realloc(scanner->tokens, (size_t)scanner->capacity * sizeof token);
        if (!grown)
            return FAIL_MACHINE(scanner->error, "out of memory; free some");
        scanner->tokens = grown;
    }
    fputs(scanner->count > 0 ? "\n" : "", scanner->out);
    scanner->tokens[scanner->count++] = token;
    return true;
}

/* Gives the cursor the key that the token here belongs to. */
static void name_token(const struct scanner *scanner, struct cursor *cursor, char kind) {
    const struct cfg_token *last = last_token(scanner);
    const bool continues = kind != CFG_KEY && last->kind != ';' && last->kind != '}';
    char *key = cursor->origin.key;
    const size_t size = sizeof cursor->origin.key;
    memcpy(key, (continues ? last : open_bracket(scanner))->origin.key, size);
    const size_t used = strlen(key);
    if (kind == CFG_KEY)
        snprintf(key + used, size - used, "%s%.*s", used ? "." : "", (int)key_length(cursor->at),
                 cursor->at);
}

static bool scan_key(struct scanner *scanner, struct cursor *cursor) {
    if (scanner->open[scanner->depth].keys++ == LIMIT_GROUP_KEYS)
        return FAULT(cursor,
                     "a group has more keys than the limit of %d; remove those that the manual "
                     "does not list",
                     LIMIT_GROUP_KEYS);
    for (size_t length = key_length(cursor->at); length > 0; length--)
        fputc(fold(*cursor->at++), scanner->out);
    return true;
}

static bool scan_punctuation(struct scanner *scanner, struct cursor *cursor, char kind) {
    if (kind == '{' || kind == '(') {
        if (scanner->depth == LIMIT_NESTING)
            return FAULT(cursor, "brackets nest deeper than the limit of %d; no key needs so many",
                         LIMIT_NESTING);
        scanner->open[++scanner->depth].token = scanner->count - 1;
        scanner->open[scanner->depth].keys = 0;
    }
    scanner->depth -= kind == '}' || kind == ')';
    if (kind != ',') /* It waits for the next item: libconfig 1.5 takes no trailing comma. */
        fputc(kind, scanner->out);
    cursor->at++;
    return true;
}

static bool scan_token(struct scanner *scanner, struct cursor *cursor) {
    const char kind = kind_at(scanner, cursor), last = last_token(scanner)->kind;
    const bool in_list = open_bracket(scanner)->kind == '(';
    const bool is_value = kind == CFG_STRING || kind == CFG_BARE || kind == '{' || kind == '(';
    name_token(scanner, cursor, kind);
    if (kind == CFG_STRING && last == CFG_STRING) /* libconfig joins the two. */
        return scan_string(scanner, cursor);
    if (kind == ';' && (last == ';' || last == '{' || last == CFG_START)) {
        cursor->at++;
        return true;
    }
    const bool starts_item = kind == CFG_KEY || (is_value && (in_list || last == CFG_START));
    if (!add_token(scanner,
                   (struct cfg_token){kind, in_list, starts_item, cursor->at, cursor->origin}))
        return false;
    if (last == ',' && is_value)
        fputc(',', scanner->out);
    if (last == CFG_KEY && kind == '{')
        fputc('=', scanner->out);
    if (kind == CFG_KEY)
        return scan_key(scanner, cursor);
    if (kind == CFG_STRING)
        return scan_string(scanner, cursor);
    return kind == CFG_BARE ? scan_bare_value(scanner, cursor, in_list)
                            : scan_punctuation(scanner, cursor, kind);
}

static char *read_included(struct scanner *scanner, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return source_read(path, &scanner->budget, scanner->error);
    error_set(scanner->error, POISSON_ERROR_INPUT, "%s is a %s; name a .cfg file", path,
              S_ISDIR(status.st_mode) ? "directory" : "device or a pipe");
    return NULL;
}

static bool scan_include(struct scanner *scanner, struct cursor *cursor) {
    memcpy(cursor->origin.key, "@include", sizeof "@include");
    move_to(cursor, skip_spaces(cursor->at + strlen("@include")));
    if (!starts_string(cursor->at))
        return FAULT(cursor, "no file is named; write @include \"a.cfg\"");
    if (scanner->include_depth == LIMIT_INCLUDE_DEPTH)
        return FAULT(cursor,
                     "files nest deeper than the limit of %d; see that none includes itself",
                     LIMIT_INCLUDE_DEPTH);
    if (scanner->include_count == LIMIT_INCLUDES)
        return FAULT(cursor, "there are more than the limit of %d; merge some files",
                     LIMIT_INCLUDES);
    char *name = take_string(cursor);
    char *path = name ? source_relative_path(&cursor->origin, name, cursor->error) : NULL;
    const char *place = path ? names_keep(scanner->files, path, cursor->error) : NULL;
    free(name);
    free(path);
    char *text = place ? read_included(scanner, place) : NULL;
    if (!text) {
        if (place)
            origin_prefix(cursor->error, &cursor->origin);
        return false;
    }
    scanner->included[scanner->include_count++] = text;
    cursor->origin.key[0] = '\0';
    scanner->include_depth++;
    const bool scanned = scanner_add(scanner, text, (struct origin){.place = place, .line = 1});
    scanner->include_depth--;
    return scanned;
}

bool scanner_add(struct scanner *scanner, const char *text, struct origin origin) {
    struct cursor cursor = {text, origin, scanner->error};
    bool scanned = scanner->count > 0 ||
                   add_token(scanner, (struct cfg_token){CFG_START, .text = "", .origin = origin});
    while (scanned && last_token(scanner)->kind != CFG_STRAY) {
        move_to(&cursor, skip_spaces(cursor.at));
        if (!*cursor.at)
            break;
        if (starts_comment(cursor.at))
            scanned = skip_comment(&cursor);
        else if (prefix_length(cursor.at, "@include"))
            scanned = scan_include(scanner, &cursor);
        else
            scanned = scan_token(scanner, &cursor);
    }
    return scanned;
}

void scanner_free(struct scanner *scanner) {
    free(scanner->tokens);
    for (int i = 0; i < scanner->include_count; i++)
        free(scanner->included[i]);
}
