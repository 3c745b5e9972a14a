/* A .cfg text as libconfig parses it: a tree of values that know their file and line. */
#ifndef SETTINGS_DOCUMENT_H
#define SETTINGS_DOCUMENT_H

#include <libconfig.h>

#include "base/names.h"
#include "base/origin.h"

/* Numbers in a file stay text until a key asks for them. Only setters make the last two kinds. */
enum value_kind { VALUE_TEXT, VALUE_LIST, VALUE_GROUP, VALUE_NUMBER, VALUE_ARRAY };

struct value {
    enum value_kind kind;
    const char *name; /* In a group: folded, and unique there. */
    const char *text;
    double number;
    const poisson_array *array;
    const struct value *items;
    int count;
    const char *place; /* As in `struct origin`. */
    int line;
};

/* What a text holds: a file's settings, one value, or the items of a list without its brackets. */
enum document_form { DOCUMENT_FILE, DOCUMENT_VALUE, DOCUMENT_ITEMS };

struct document {
    config_t config;
    struct value *values;
    const struct value *root;
};

/* Parses a text that starts at `origin`. Included files may hold `budget` bytes, and their paths go
 * into `files`. After a success, the document must be closed. */
bool document_open(struct document *document, enum document_form form, const char *text,
                   struct origin origin, size_t budget, struct names *files, struct error *error);
void document_close(struct document *document);

/* A group's member of that name; or NULL. */
const struct value *value_member(const struct value *group, const char *name);

#endif
