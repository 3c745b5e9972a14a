/* Characters and words as people type them. Nothing here depends on the locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdio.h>

#include "base/error.h"

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_word_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

/* A character as words are compared: in lower case, with `_` for `-` and space. */
static inline char fold(char c) {
    if (c == '-' || c == ' ')
        return '_';
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Whether `length` bytes of `text` fold to `word`. */
bool same_word(const char *text, size_t length, const char *word);

/* The length of `prefix` if `text` starts with it, else 0. */
size_t prefix_length(const char *text, const char *prefix);

/* The bytes of the white space character at `text`, no-break and zero-width ones too; or 0. */
size_t space_length(const char *text);
const char *skip_spaces(const char *text);

/* The bytes of the UTF-8 character at `text`, or 0 if it is not well formed. */
size_t character_length(const char *text);
bool is_utf8(const char *text);
bool has_control_character(const char *text);

/* A piece of a message, returned by value so that it can be an argument. */
struct phrase {
    char text[96];
};

/* The start of a user's text, fit to print: one line of whole characters. */
struct phrase excerpt(const char *text, size_t length);

/* Finds, among the words offered, the one that a mistyped word most likely stands for. */
struct guess {
    const char *typed;
    size_t length;
    const char *best; /* NULL while none is close. */
    size_t distance;
};

void guess_offer(struct guess *guess, const char *word);

/* `length` bytes and a final NUL, to be freed with free(). */
char *text_copy(const char *text, size_t length, struct error *error);

/* Prints `length` bytes as a string of a .cfg file, with `line_break` in place of each. */
void print_quoted(FILE *stream, const char *text, size_t length, const char *line_break);

/* Text that grows as it is printed to. Failures are gathered, and reported at the end. */
struct draft {
    FILE *stream;
    char *text;
    size_t size;
};

bool draft_open(struct draft *draft, struct error *error);

/* Returns the text, to be freed with free(); or NULL. */
char *draft_close(struct draft *draft, struct error *error);
void draft_discard(struct draft *draft);

#endif
