/* The scanner's place in a .cfg text. It steps over space and comments, and into included files. */
#ifndef SETTINGS_CURSOR_H
#define SETTINGS_CURSOR_H

#include "base/limits.h"
#include "base/origin.h"
#include "base/text.h"
#include "settings/document.h"

struct cursor {
    const char *at;
    struct location location;
    char key[sizeof((struct origin *)0)->key]; /* The one being read, for messages. */
    struct error *error;

    struct {
        const char *at; /* Where the including file goes on. */
        struct location location;
        char *text; /* Of the included file. */
    } includes[LIMIT_INCLUDE_DEPTH];
    int depth, include_count;
    size_t budget;
    struct names *files;
};

void cursor_open(struct cursor *cursor, const struct passage *passage, struct error *error);
void cursor_close(struct cursor *cursor);

/* Moves to the next character that means something, which is NUL only at the very end. */
bool cursor_skip(struct cursor *cursor);

bool starts_comment(const char *text);
bool starts_string(const char *text);

/* Moves past the quoted string that starts here, and prints what is between its quotes; with
 * `escaped`, as libconfig must see it. */
bool cursor_string(struct cursor *cursor, FILE *stream, bool escaped);

/* Prints one character of a string for libconfig. */
void print_escaped(FILE *stream, char character);

/* Words a fault at a location, and returns false. The format gives "cause; remedy". */
__attribute__((format(printf, 3, 4))) bool
cursor_fault(const struct cursor *cursor, struct location location, const char *format, ...);

#endif
