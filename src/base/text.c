#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_GUESS = 40, EXCERPT_BYTES = 60 };

bool same_word(const char *text, size_t length, const char *word) {
    for (size_t i = 0; i < length; i++)
        if (!word[i] || fold(text[i]) != word[i])
            return false;
    return !word[length];
}

size_t prefix_length(const char *text, const char *prefix) {
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? length : 0;
}

size_t space_length(const char *text) {
    static const char *const wide[] = {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200a",
                                       "\u200b", "\u202f", "\u2060", "\u3000", "\ufeff"};
    if ((unsigned char)*text < 0x80) /* 0x1a ends a DOS file. */
        return *text && strchr(" \t\n\r\f\v\x1a", *text) ? 1 : 0;
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++)
        if (prefix_length(text, wide[i]))
            return strlen(wide[i]);
    return 0;
}

const char *skip_spaces(const char *text) {
    while (space_length(text))
        text += space_length(text);
    return text;
}

size_t character_length(const char *text) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned first = (unsigned char)*text;
    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first > 0xf4)
        return 0;
    const size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    unsigned code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((unsigned char)text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3f);
    }
    const bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

bool is_utf8(const char *text) {
    while (*text && character_length(text))
        text += character_length(text);
    return !*text;
}

static bool is_control(char c) {
    return (unsigned char)c < ' ' || c == 0x7f;
}

bool has_control_character(const char *text) {
    while (*text && !is_control(*text))
        text++;
    return *text != '\0';
}

struct phrase excerpt(const char *text, size_t length) {
    struct phrase phrase = {{0}};
    size_t used = 0;
    while (used < length && used < EXCERPT_BYTES && text[used]) {
        const size_t step = character_length(text + used);
        if (step == 0 || is_control(text[used])) {
            phrase.text[used] = step && space_length(text + used) ? ' ' : '?';
            used++;
        } else {
            memcpy(phrase.text + used, text + used, step);
            used += step;
        }
    }
    if (used < length && text[used])
        memcpy(phrase.text + used, "...", 4);
    return phrase;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Letters added, dropped, changed or swapped with the next. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (fold(a[i - 1]) != b[j - 1]));
            if (i > 1 && j > 1 && fold(a[i - 1]) == b[j - 2] && fold(a[i - 2]) == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_length][b_length];
}

void guess_offer(struct guess *guess, const char *word) {
    const size_t length = strlen(word);
    if (guess->length > LONGEST_GUESS || length > LONGEST_GUESS)
        return;
    const size_t distance = edit_distance(guess->typed, guess->length, word, length);
    const size_t shorter = least(length, guess->length);
    const size_t longer = length + guess->length - shorter;
    const bool is_part = shorter >= 3 && distance == longer - shorter; /* "tol", "max_iter" */
    if ((is_part || 3 * distance <= longer) && (!guess->best || distance < guess->distance)) {
        guess->best = word;
        guess->distance = distance;
    }
}

char *text_copy(const char *text, size_t length, struct error *error) {
    char *copy = allocate(length + 1, 1, error);
    if (copy)
        memcpy(copy, text, length);
    return copy;
}

void print_quoted(FILE *stream, const char *text, size_t length, const char *line_break) {
    fputc('"', stream);
    for (const char *end = text + length; text < end; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        if (*text == '\n' || *text == '\r')
            fputs(line_break, stream);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
}

bool draft_open(struct draft *draft, struct error *error) {
    *draft = (struct draft){0};
    draft->stream = open_memstream(&draft->text, &draft->size);
    return draft->stream || FAIL_MACHINE(error, "out of memory; free some");
}

char *draft_close(struct draft *draft, struct error *error) {
    const bool printed = !ferror(draft->stream);
    if (fclose(draft->stream) == 0 && printed && draft->text)
        return draft->text;
    free(draft->text);
    error_set(error, POISSON_ERROR_MACHINE, "out of memory; free some");
    return NULL;
}

void draft_discard(struct draft *draft) {
    struct error ignored;
    free(draft_close(draft, &ignored));
}
