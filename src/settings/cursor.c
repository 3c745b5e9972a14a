#include "settings/cursor.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/c_locale.h"
#include "settings/source.h"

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

void cursor_open(struct cursor *cursor, const struct passage *passage, struct error *error) {
    *cursor = (struct cursor){.at = passage->text,
                              .location = passage->location,
                              .error = error,
                              .budget = passage->budget,
                              .files = passage->files};
    snprintf(cursor->key, sizeof cursor->key, "%s", passage->key ? passage->key : "");
}

void cursor_close(struct cursor *cursor) {
    while (cursor->depth > 0)
        free(cursor->includes[--cursor->depth].text);
}

bool cursor_fault(const struct cursor *cursor, struct location location, const char *format, ...) {
    char cause[sizeof cursor->error->message];
    va_list arguments;
    va_start(arguments, format);
    c_vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    struct origin origin = {.place = location.place, .line = location.line};
    memcpy(origin.key, cursor->key, sizeof origin.key);
    return FAIL_SETTING(cursor->error, &origin, "%s", cause);
}

/* A setter's text has no line numbers. */
static void move_to(struct cursor *cursor, const char *end) {
    for (; cursor->at < end; cursor->at++)
        cursor->location.line += *cursor->at == '\n' && cursor->location.line > 0;
}

static const struct quote *quote_at(const char *text) {
    for (size_t i = 0; i < sizeof quotes / sizeof *quotes; i++)
        if (prefix_length(text, quotes[i].open))
            return &quotes[i];
    return NULL;
}

bool starts_string(const char *text) {
    return quote_at(text) != NULL;
}

bool starts_comment(const char *text) {
    return text[0] == '#' || (text[0] == '/' && (text[1] == '/' || text[1] == '*'));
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

/* A long formula may go on over lines. A string that swallows the next setting lacks a quote. */
static bool swallows_setting(const char *start, const char *end) {
    if (!memchr(start, '\n', (size_t)(end - start)))
        return false;
    for (const char *c = start; c < end; c++)
        if (*c == ';' || *c == '#' || (*c == '=' && c[1] != '=' && !strchr("<>=!", c[-1])))
            return true;
    return false;
}

void print_escaped(FILE *stream, char character) {
    if (character == '"' || character == '\\' || character == '\n')
        fputc('\\', stream);
    fputc(character == '\n' ? 'n' : character, stream);
}

bool cursor_string(struct cursor *cursor, FILE *stream, bool escaped) {
    const struct quote *quote = quote_at(cursor->at);
    const char *start = cursor->at + strlen(quote->open);
    const char *end = start;
    while (*end && !closing_length(quote, end))
        end += is_escape(end) ? 2 : 1;
    if (!*end || swallows_setting(start, end))
        return cursor_fault(cursor, cursor->location,
                            "the quote before `%s` is never closed; end the string with %s",
                            excerpt(start, strcspn(start, "\n")).text, quote->close[0]);
    for (const char *c = start; c < end; c++) {
        c += is_escape(c);
        if (escaped)
            print_escaped(stream, *c);
        else
            fputc(*c, stream);
    }
    move_to(cursor, end + closing_length(quote, end));
    return true;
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
    return cursor_fault(cursor, cursor->location,
                        "this /* comment is never closed; end it with */");
}

static char *read_included_path(struct cursor *cursor) {
    struct draft draft;
    if (!draft_open(&draft, cursor->error))
        return NULL;
    if (!cursor_string(cursor, draft.stream, false)) {
        draft_discard(&draft);
        return NULL;
    }
    char *name = draft_close(&draft, cursor->error);
    char *path = name ? source_relative_path(cursor->location.base, name, cursor->error) : NULL;
    free(name);
    return path;
}

static bool enter_file(struct cursor *cursor, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL_INPUT(cursor->error, "%s is a %s; name a .cfg file", path,
                          S_ISDIR(status.st_mode) ? "directory" : "device or a pipe");
    char *text = source_read(path, &cursor->budget, cursor->error);
    const char *kept = text ? names_keep(cursor->files, path, cursor->error) : NULL;
    if (!kept) {
        free(text);
        return false;
    }
    cursor->includes[cursor->depth].at = cursor->at;
    cursor->includes[cursor->depth].location = cursor->location;
    cursor->includes[cursor->depth++].text = text;
    cursor->at = text;
    cursor->location = (struct location){.place = kept, .base = kept, .line = 1};
    return true;
}

static bool include(struct cursor *cursor) {
    const struct origin origin = {true, cursor->location.place, cursor->location.line, "@include"};
    move_to(cursor, skip_spaces(cursor->at + strlen(origin.key)));
    if (!starts_string(cursor->at))
        return FAIL_SETTING(cursor->error, &origin, "no file is named; write @include \"a.cfg\"");
    if (cursor->depth == LIMIT_INCLUDE_DEPTH)
        return FAIL_SETTING(cursor->error, &origin,
                            "files nest deeper than the limit of %d; see that none includes itself",
                            LIMIT_INCLUDE_DEPTH);
    if (cursor->include_count++ == LIMIT_INCLUDES)
        return FAIL_SETTING(cursor->error, &origin,
                            "there are more than the limit of %d; merge some files",
                            LIMIT_INCLUDES);
    char *path = read_included_path(cursor);
    const bool entered = path && enter_file(cursor, path);
    if (path && !entered)
        origin_prefix(cursor->error, &origin);
    free(path);
    return entered;
}

static void leave_file(struct cursor *cursor) {
    cursor->depth--;
    cursor->at = cursor->includes[cursor->depth].at;
    cursor->location = cursor->includes[cursor->depth].location;
    free(cursor->includes[cursor->depth].text);
}

bool cursor_skip(struct cursor *cursor) {
    for (;;) {
        move_to(cursor, skip_spaces(cursor->at));
        if (starts_comment(cursor->at)) {
            if (!skip_comment(cursor))
                return false;
        } else if (prefix_length(cursor->at, "@include")) {
            if (!include(cursor))
                return false;
        } else if (!*cursor->at && cursor->depth > 0) {
            leave_file(cursor);
        } else {
            return true;
        }
    }
}
