/* The vocabulary of formulas. */
#ifndef FORMULA_TOKENS_H
#define FORMULA_TOKENS_H

#include "formula/scope.h"
#include "interpreter/program.h"

enum token_kind {
    TOKEN_END,
    TOKEN_VALUE, /* A number, a constant, a parameter or a variable. */
    TOKEN_FUNCTION,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA,
    TOKEN_SUPERSCRIPT,
    TOKEN_IF,
    TOKEN_ELSE,
    TOKEN_LOGIC,
    TOKEN_COMPARISON,
    TOKEN_SUM, /* Also a sign. */
    TOKEN_PRODUCT,
    TOKEN_POWER
};

/* A function of any count joins its arguments by its opcode, from the left. */
enum { ANY_COUNT = -1 };

/* A word or a symbol, and its meaning. */
struct lexeme {
    const char *text;
    enum token_kind kind;
    enum opcode opcode;
    int arguments;
    bool swaps;    /* The opcode takes the operands the other way round. */
    bool averages; /* The result is divided by the number of arguments. */
    unsigned variable;
    double number;
    double (*libm)(double); /* The C library's function of that name, if it may round otherwise. */
};

extern const struct lexeme formula_words[]; /* Ends with a NULL text. */

struct token {
    struct lexeme is;
    const char *at; /* In the user's text. */
    size_t length;
    bool is_named;                       /* It is a parameter or a table. */
    const struct definition *definition; /* Of that; NULL without a scope. */
};

/* Reads the token at or after `at`, which points into `text`. Without a scope, any new word passes
 * for a parameter or a table. */
bool formula_next_token(const char *text, const char *at, const struct formula_scope *scope,
                        struct token *token, struct error *error);

/* Whether a word in lower case means something already. */
bool is_reserved_word(const char *word);

/* Words a fault at a token, and returns false. The format gives "cause; remedy". */
__attribute__((format(printf, 4, 5))) bool formula_fault(struct error *error, const char *text,
                                                         const char *at, const char *format, ...);

#endif
