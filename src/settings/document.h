/* A parsed .cfg text: a tree of values that know their file and line. */
#ifndef SETTINGS_DOCUMENT_H
#define SETTINGS_DOCUMENT_H

#include <libconfig.h>

#include "base/names.h"

/* Numbers in a file stay text until a key asks for them. Only setters make the last two kinds. */
enum value_kind { VALUE_TEXT, VALUE_LIST, VALUE_GROUP, VALUE_NUMBER, VALUE_ARRAY };

struct location {
    const char *place; /* As in `struct origin`. */
    const char *base;  /* The file that inputs are relative to; NULL for the working directory. */
    int line;
};

struct value {
    enum value_kind kind;
    const char *name; /* In a group. */
    const char *text;
    double number;
    const poisson_array *array;
    const struct value *items;
    int count;
    struct location location;
};

/* What to parse. The text is UTF-8 with \n line ends. */
struct passage {
    const char *text;
    struct location location;
    const char *key;     /* If not NULL, the text is the value of this key and not a whole file. */
    size_t budget;       /* The bytes left for included files. */
    struct names *files; /* Takes their paths. */
};

struct document {
    config_t config;
    struct value *values;
    const struct value *root; /* The group of a whole file, or the value of one key. */
};

/* After a success, the document must be closed. */
bool document_open(struct document *document, const struct passage *passage, struct error *error);
void document_close(struct document *document);

#endif
