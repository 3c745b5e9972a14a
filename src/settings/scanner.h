/* The pass over the tokens in front of libconfig. It respells what the manual forgives in the part
 * of the language that all releases of libconfig read alike: groups, lists and strings. Numbers
 * become strings too, since libconfig wraps, rounds or takes as octal some of them. It also follows
 * @include and holds the limits. Whether the tokens form settings is left to libconfig. */
#ifndef SETTINGS_SCANNER_H
#define SETTINGS_SCANNER_H

#include "base/limits.h"
#include "base/names.h"
#include "base/origin.h"
#include "base/text.h"

/* The other kinds are the characters = ; , { } ( ) as libconfig gets them. */
enum { CFG_START = '^', CFG_KEY = 'k', CFG_STRING = '"', CFG_BARE = 'b', CFG_STRAY = '?' };

struct cfg_token {
    char kind;
    bool in_list;
    bool starts_item;     /* A group's member or a list's item. */
    const char *text;     /* Where it stands in the user's text. */
    struct origin origin; /* With the key that it belongs to, as that was typed. */
};

/* Start with zeros but for the first five, and end with scanner_free(). */
struct scanner {
    FILE *out;           /* Takes token i on line i + 1. */
    size_t budget;       /* The bytes left for included files. */
    struct names *files; /* Takes their paths. */
    bool is_value;       /* The text is the value of one key, and not a whole file. */
    struct error *error;

    struct cfg_token *tokens; /* None follows a stray one. */
    int count, capacity, items;
    struct {
        int token; /* The bracket; at depth 0, the start. */
        int keys;
    } open[LIMIT_NESTING + 1];
    int depth;
    char *included[LIMIT_INCLUDES]; /* Their texts. */
    int include_count, include_depth;
};

/* Adds the tokens of a text with \n line ends, which starts at `origin`. */
bool scanner_add(struct scanner *scanner, const char *text, struct origin origin);
void scanner_free(struct scanner *scanner);

bool starts_string(const char *text);

#endif
